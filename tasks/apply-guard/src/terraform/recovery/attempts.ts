import { setTimeout as sleep } from 'node:timers/promises';
import { delayBefore, inSeconds } from '../../process/backoff.ts';
import { Halt, type Finding } from '../../report/finding.ts';
import type { Run } from '../../run.ts';
import type { Diagnosis } from '../rules/rule.ts';

const BACKOFF = { firstMs: 1000, longestMs: 30_000 };

/** The budget of tries that a run has, and the waits between them. */
export class Attempts {
  constructor(
    private readonly run: Run,
    private readonly most: number,
  ) {}

  /** Begins the next attempt, or halts when there may be none. */
  async next(diagnoses: Diagnosis[]): Promise<void> {
    const { record, log, deadline, cancelled, nameOf } = this.run;
    const findings = diagnoses.map(({ finding }) => finding);
    const waitedMs = diagnoses
      .filter(({ remedy }) => remedy === 'retry')
      .reduce(
        (longest, { backoff = BACKOFF }) => Math.max(longest, delayBefore(record.attempts, backoff)),
        0,
      );
    if (record.attempts >= this.most) throw givenUp(findings, `${nameOf('maxAttempts')} is ${this.most}`);
    if (Date.now() + waitedMs >= deadline) throw givenUp(findings, `${nameOf('timeout')} has run out`);

    const reasons = [...new Set(findings.map(({ reason }) => reason))];
    for (const finding of findings) record.warn(finding);
    log.write(`\nAttempt ${record.attempts} of ${this.most} stopped at ${reasons.join(', ')}:`);
    for (const { title } of findings) log.write(`  ${title}`);
    log.write(`Going on in ${inSeconds(waitedMs)}.\n`);
    await sleep(waitedMs, undefined, { signal: cancelled });
    record.retry(reasons, waitedMs);
  }
}

function givenUp(findings: Finding[], why: string): Halt {
  const note = `The step did not try again, because ${why}.`;
  return Halt.failed(...findings.map((finding) => ({ ...finding, cause: `${finding.cause}\n${note}` })));
}
