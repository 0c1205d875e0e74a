import { mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Host } from './hosts/host.ts';
import { Assertions } from './identity/assertions.ts';
import { readRequest, type Request } from './inputs/request.ts';
import { listenForCancel } from './process/cancellation.ts';
import { Halt, messageOf } from './report/finding.ts';
import { Log } from './report/log.ts';
import { publish } from './report/publish.ts';
import { RunRecord } from './report/record.ts';
import type { Run } from './run.ts';

/** One whole step: the host's inputs, one command, the report, and back to the host. */
export async function runStep(host: Host): Promise<void> {
  const log = new Log(host);
  const record = new RunRecord();
  const cancelled = listenForCancel(() => log.write('Cancelling: waiting for the work under way to stop.'));
  try {
    await runCommand(await readRequest(host, record), host, { log, record, cancelled });
  } catch (error) {
    record.halt(cancelled.aborted ? cancellation(error) : asHalt(error));
  }
  await publish(record, host, log);
}

async function runCommand(
  request: Request,
  host: Host,
  shared: Pick<Run, 'log' | 'record' | 'cancelled'>,
): Promise<void> {
  const run: Run = {
    ...shared,
    deadline: Date.now() + request.timeout,
    scratch: await mkdtemp(join(host.tempDirectory, 'apply-guard-')),
    environment: host.environment,
    nameOf: host.nameOf,
    assertions: new Assertions(request.identities, shared.log),
    publishEarly: (name, value) => host.setOutput({ name, value, sensitive: false }),
  };
  try {
    await dispatch(request, run);
  } finally {
    await rm(run.scratch, { recursive: true, force: true, maxRetries: 3 }).catch((error: unknown) =>
      run.log.write(`Could not remove ${run.scratch}: ${messageOf(error)}`),
    );
  }
}

/** Each command is loaded only when it runs, and its cloud's libraries with it. */
async function dispatch(request: Request, run: Run): Promise<void> {
  switch (request.kind) {
    case 'terraform':
      return (await import('./terraform/commands.ts')).runTerraform(request, run);
    case 'scram':
      return (await import('./scram/commands.ts')).runScram(request, run);
    case 'stack':
      return (await import('./stack/commands.ts')).runStack(request, run);
  }
}

function cancellation(error: unknown): Halt {
  const finding = {
    reason: 'cancelled',
    title: 'The run was cancelled',
    cause: 'The step was asked to stop, and started nothing more after that.',
    cure: 'Run the step again to finish what is left. A saved plan that was partly applied must be made again.',
  } as const;
  return new Halt('cancelled', [finding, ...(error instanceof Halt ? error.findings : [])]);
}

function asHalt(error: unknown): Halt {
  if (error instanceof Halt) return error;
  return Halt.failed({
    reason: 'unexpected-error',
    title: 'Apply Guard met an error that it did not expect',
    cause: messageOf(error),
    cure: 'If the message does not point at the machine (a full disk, a missing permission), report it as a bug.',
  });
}
