import { resolve } from 'node:path';
import type { RunRecord } from '../report/record.ts';
import { isOneOf, SCRAM_COMMANDS } from './commands.ts';
import { COMMON_INPUTS } from './common.ts';
import { InputReader, kindOf, type InputSource } from './reader.ts';
import { readScramRequest, type ScramRequest } from './scram-request.ts';
import { readTerraformRequest, type TerraformRequest } from './terraform-request.ts';
import { duration } from './value-types.ts';

type CommandRequest = TerraformRequest | ScramRequest;

export type Request = { timeout: number } & CommandRequest;

const DEFAULT_TIMEOUT = { terraform: Infinity, scram: duration.parse('10m') };

/** Turns a host's inputs into one checked request, or throws with everything that is wrong with them. */
export async function readRequest(source: InputSource, record: RunRecord): Promise<Request> {
  const reader = new InputReader(source);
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
  const request = isOneOf(SCRAM_COMMANDS, command)
    ? readScramRequest(reader, command)
    : await readTerraformRequest(reader, { command, directory, environment: source.environment });
  if (!request || reader.refused) throw reader.refusal();
  return { ...request, timeout: timeout ?? DEFAULT_TIMEOUT[request.kind] };
}
