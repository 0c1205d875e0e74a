import { execa, type Options } from 'execa';
import { randomUUID } from 'node:crypto';
import { closeSync, openSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { follow } from './follow.ts';

type LineReader = (lines: string[]) => Promise<void> | void;

export interface Supervision {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** A private folder for the program's output. */
  scratch: string;
  cancelled: AbortSignal;
  onStdout: LineReader;
  onStderr: LineReader;
}

/**
 * Runs a program that must never be cut short, and returns how it ended.
 *
 * It writes to files, because a pipe would kill it with SIGPIPE if this process died. It has a process group
 * of its own, so the one SIGINT sent from here is the only signal that it gets: a second would end it at once.
 * Windows differs: the console delivers Ctrl+C itself, and `kill()` there is a hard kill.
 */
export async function supervise(program: string, args: string[], options: Supervision): Promise<Exit> {
  const { cwd, env, scratch, cancelled } = options;
  cancelled.throwIfAborted();
  const posix = process.platform !== 'win32';
  const stdout = join(scratch, `${randomUUID()}.out`);
  const stderr = join(scratch, `${randomUUID()}.err`);
  const descriptors = [stdout, stderr].map((path) => openSync(path, 'ax', 0o600));
  const child = execa(program, args, {
    cwd,
    env,
    extendEnv: false,
    // execa takes any open descriptor, though its types list only the standard ones.
    stdio: ['ignore', ...descriptors] as unknown as Options['stdio'],
    detached: posix,
    cleanup: false,
    forceKillAfterDelay: false,
    reject: false,
  });
  for (const descriptor of descriptors) closeSync(descriptor);

  const interrupt = (): void => {
    if (posix) child.kill('SIGINT');
  };
  cancelled.addEventListener('abort', interrupt);
  let ended = false;
  const exit = child.finally(() => (ended = true));
  const read = async (path: string, onLines: LineReader): Promise<void> => {
    for await (const lines of follow(path, () => ended)) await onLines(lines);
    await rm(path, { force: true });
  };
  // A fault in a reader must not let the step move on while the program still runs.
  const readers = await Promise.allSettled([read(stdout, options.onStdout), read(stderr, options.onStderr)]);
  const { exitCode, signal, code } = await exit;
  cancelled.removeEventListener('abort', interrupt);
  for (const reader of readers) if (reader.status === 'rejected') throw reader.reason;

  if (exitCode !== undefined) return { code: exitCode, description: `exited with code ${exitCode}` };
  return {
    description: signal ? `was ended by ${signal}` : `could not be started (${code ?? 'no reason given'})`,
  };
}

export interface Exit {
  /** Absent when the program did not exit by itself. */
  code?: number;
  description: string;
}
