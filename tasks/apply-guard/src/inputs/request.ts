import { resolve } from 'node:path';
import type { Identities } from '../identity/identities.ts';
import type { RunRecord } from '../report/record.ts';
import { isOneOf, SCRAM_COMMANDS, TERRAFORM_COMMANDS, type Command } from './commands.ts';
import { COMMON_INPUTS } from './common.ts';
import { readIdentities } from './identity-request.ts';
import { InputReader, kindOf, type InputSource } from './reader.ts';
import { readScramRequest, type ScramRequest } from './scram-request.ts';
import type { StackRequest } from './stack-request.ts';
import { readTerraformRequest, type Context, type TerraformRequest } from './terraform-request.ts';
import { duration } from './value-types.ts';

type CommandRequest = TerraformRequest | ScramRequest | StackRequest;

export type Request = { timeout: number; identities: Identities } & CommandRequest;

const DEFAULT_TIMEOUT = { terraform: Infinity, scram: duration.parse('10m'), stack: duration.parse('2h') };

/** Turns a host's inputs into one checked request, or throws with everything that is wrong with them. */
export async function readRequest(
  source: InputSource,
  record: RunRecord,
  { filesMayBeGone = false } = {},
): Promise<Request> {
  const reader = new InputReader(source, filesMayBeGone);
  const { command, timeout, ...common } = reader.read(COMMON_INPUTS);
  const directory = resolve(common.workingDirectory);
  reader.expect('workingDirectory', 'folder', directory);
  for (const name of ['reportFile', 'summaryFile'] as const) {
    const path = common[name] && resolve(directory, common[name]);
    if (path && kindOf(path) === 'folder') reader.refuse(name, `names ${path}, which is a folder.`);
    else record[name] = path;
  }
  if (!command) throw reader.refusal();

  record.command = command;
  record.directory = directory;
  for (const finding of reader.unused(command)) record.warn(finding);
  const identities = await readIdentities(reader, command, source);
  const labels = identities.declared.map(({ label }) => label);
  const request = await readForCommand(reader, command, {
    directory,
    labels,
    environment: source.environment,
  });
  // Also for bad input, or the pull request would keep the comment of an earlier, green run.
  if (common.comment && COMMON_INPUTS.comment.commands.includes(command)) {
    record.comment = {
      workspace:
        request?.kind === 'terraform' ? (request.workspace ?? source.environment.TF_WORKSPACE) : undefined,
    };
  }
  if (!request || reader.refused) throw reader.refusal();
  return { ...request, identities, timeout: timeout ?? DEFAULT_TIMEOUT[request.kind] };
}

async function readForCommand(
  reader: InputReader,
  command: Command,
  context: Omit<Context, 'command'>,
): Promise<CommandRequest | undefined> {
  if (isOneOf(TERRAFORM_COMMANDS, command)) return readTerraformRequest(reader, { ...context, command });
  if (isOneOf(SCRAM_COMMANDS, command)) return readScramRequest(reader, command);
  return (await import('./stack-request.ts')).readStackRequest(reader, command, context.directory);
}
