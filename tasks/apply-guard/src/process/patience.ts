import { setTimeout as sleep } from 'node:timers/promises';
import type { Reason } from '../report/reasons.ts';
import type { Run } from '../run.ts';
import { delayBefore, inSeconds, type Backoff } from './backoff.ts';

const BACKOFF: Backoff = { firstMs: 500, longestMs: 20_000 };

/** The growing waits for one thing, which end at the run's deadline or when it is cancelled. */
export class Patience {
  private waits = 0;

  constructor(private readonly run: Pick<Run, 'deadline' | 'log' | 'record' | 'cancelled'>) {}

  /**
   * Says what it waits for, and tells whether there was time left to do so.
   * With `retrying`, what follows the wait is recorded as a new attempt.
   */
  async wait(
    what: string,
    { retrying, atLeastMs = 0 }: { retrying?: Reason; atLeastMs?: number } = {},
  ): Promise<boolean> {
    const { deadline, log, record, cancelled } = this.run;
    const left = deadline - Date.now();
    if (left <= atLeastMs) return false;
    const waitedMs = Math.min(left, Math.max(atLeastMs, delayBefore(++this.waits, BACKOFF)));
    log.write(`${what} Asking again in ${inSeconds(waitedMs)}.`);
    await sleep(waitedMs, undefined, { signal: cancelled });
    if (retrying) record.retry([retrying], waitedMs);
    return true;
  }
}
