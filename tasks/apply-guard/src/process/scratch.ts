import { mkdtemp, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { messageOf } from '../report/finding.ts';
import type { Log } from '../report/log.ts';

const PREFIX = 'apply-guard-';

/** A folder that only this user can enter. */
export function makeScratch(tempDirectory: string): Promise<string> {
  return mkdtemp(resolve(join(tempDirectory, PREFIX)));
}

export function isScratch(path: string, tempDirectory: string): boolean {
  return dirname(path) === resolve(tempDirectory) && basename(path).startsWith(PREFIX);
}

export async function removeScratch(scratch: string, log: Log): Promise<void> {
  await rm(scratch, { recursive: true, force: true, maxRetries: 3 }).catch((error: unknown) =>
    log.write(`Could not remove ${scratch}: ${messageOf(error)}`),
  );
}
