import { explainSignIn } from '../identity/explain.ts';
import { Patience } from '../process/patience.ts';
import { Halt, type Finding } from '../report/finding.ts';
import type { Run } from '../run.ts';
import { asFault, describeFault, isBusy, type AwsFault } from './aws-fault.ts';
import { callFailed } from './refusals.ts';

export class CallFailed extends Halt {
  readonly finding: Finding;

  constructor(
    action: string,
    readonly fault: AwsFault,
    { assertions }: Run,
  ) {
    const finding = explainSignIn(describeFault(fault), assertions.claims) ?? callFailed(action, fault);
    super('failed', [finding]);
    this.finding = finding;
  }
}

/** Makes one AWS call, and repeats it for as long as the service is busy and the run has time. */
export async function callAws<Answer>(
  run: Run,
  action: string,
  send: (options: { abortSignal: AbortSignal }) => Promise<Answer>,
): Promise<Answer> {
  const patience = new Patience(run);
  for (;;) {
    try {
      return await send({ abortSignal: run.cancelled });
    } catch (error) {
      run.cancelled.throwIfAborted();
      if (error instanceof Halt) throw error;
      const fault = asFault(error);
      const again =
        isBusy(fault) &&
        (await patience.wait(`${action}: ${describeFault(fault)}`, { retrying: 'service-busy' }));
      if (!again) throw new CallFailed(action, fault, run);
    }
  }
}
