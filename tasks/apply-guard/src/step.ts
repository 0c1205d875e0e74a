import type { Host } from './hosts/host.ts';
import { Assertions } from './identity/assertions.ts';
import { readRequest, type Request } from './inputs/request.ts';
import { listenForCancel } from './process/cancellation.ts';
import { makeScratch, removeScratch } from './process/scratch.ts';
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
    const request = await readRequest(host, record);
    const scratch = await makeScratch(host.tempDirectory);
    host.postStep?.remember(scratch);
    await dispatch(request, runOf(request, host, { log, record, cancelled, scratch })).finally(() =>
      removeScratch(scratch, log),
    );
  } catch (error) {
    record.halt(cancelled.aborted ? cancellation(error) : asHalt(error));
  }
  await publish(record, host, log);
}

export function runOf(
  request: Request,
  host: Host,
  shared: Pick<Run, 'log' | 'record' | 'cancelled' | 'scratch'>,
): Run {
  return {
    ...shared,
    deadline: Date.now() + request.timeout,
    environment: host.environment,
    nameOf: host.nameOf,
    assertions: new Assertions(request.identities, shared.log),
    publishEarly: (name, value) => host.setOutput({ name, value, sensitive: false }),
  };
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
  const findings = error instanceof Halt ? error.findings : [];
  // Running the step again is the wrong advice then.
  if (findings[0]?.reason === 'state-not-saved') return new Halt('cancelled', findings);
  const finding = {
    reason: 'cancelled',
    title: 'The run was cancelled',
    cause: 'The step was asked to stop, and started nothing more after that.',
    cure: 'Run the step again to finish what is left. A saved plan that was partly applied must be made again.',
  } as const;
  return new Halt('cancelled', [finding, ...findings]);
}

export function asHalt(error: unknown): Halt {
  if (error instanceof Halt) return error;
  return Halt.failed({
    reason: 'unexpected-error',
    title: 'Apply Guard met an error that it did not expect',
    cause: messageOf(error),
    cure: 'If the message does not point at the machine (a full disk, a missing permission), report it as a bug.',
  });
}
