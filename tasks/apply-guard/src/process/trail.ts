import { randomUUID } from 'node:crypto';
import { openSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import { tryParseJson } from '../json.ts';
import { follow } from './follow.ts';

/** `seen` lines were already given to a reader in a step that has died. */
type LineReader = (lines: string[], seen: boolean) => Promise<void> | void;

export interface Readers {
  onStdout: LineReader;
  onStderr: LineReader;
}

const ownerSchema = z.object({
  pid: z.number().int().positive(),
  birth: z.string().optional(),
  printable: z.boolean(),
});

/** What a running program leaves in the private folder: its output, how much of that was read, and who it is. */
export class Trail {
  private readonly base: string;

  constructor(scratch: string, id: string = randomUUID()) {
    this.base = join(scratch, id);
  }

  /** The trails that a step left behind when it died. */
  static leftIn(scratch: string): Trail[] {
    return readdirSync(scratch)
      .filter((name) => name.endsWith('.owner'))
      .map((name) => new Trail(scratch, name.replace(/\.owner$/, '')));
  }

  /** Descriptors for stdout and stderr. */
  open(): number[] {
    return ['out', 'err'].map((stream) => openSync(`${this.base}.${stream}`, 'ax', 0o600));
  }

  /** Output that is not `printable` is data, and may hold secrets. */
  sign(pid: number, printable: boolean): void {
    writeFileSync(`${this.base}.owner`, JSON.stringify({ pid, birth: statusOf(pid)?.birth, printable }));
  }

  get owner(): z.infer<typeof ownerSchema> | undefined {
    return ownerSchema.safeParse(tryParseJson(textOf(`${this.base}.owner`))).data;
  }

  /** For a program that is not this process's child. A zombie has ended, and a reused id is another program. */
  isRunning(): boolean {
    const { owner } = this;
    if (!owner) return false;
    if (owner.birth) {
      const status = statusOf(owner.pid);
      return status?.birth === owner.birth && status.state !== 'Z';
    }
    try {
      return process.kill(owner.pid, 0);
    } catch {
      return false;
    }
  }

  /** Reads both streams to their end, and then removes the trail. */
  async read({ onStdout, onStderr }: Readers, ended: () => boolean): Promise<void> {
    const results = await Promise.allSettled([
      this.readStream('out', onStdout, ended),
      this.readStream('err', onStderr, ended),
    ]);
    for (const result of results) if (result.status === 'rejected') throw result.reason;
    for (const suffix of ['owner', 'out', 'err', 'out.read', 'err.read'])
      await rm(`${this.base}.${suffix}`, { force: true });
  }

  private async readStream(stream: string, onLines: LineReader, ended: () => boolean): Promise<void> {
    const path = `${this.base}.${stream}`;
    const seenBefore = Number(textOf(`${path}.read`));
    let count = 0;
    for await (const lines of follow(path, ended)) {
      const seen = lines.splice(0, Math.max(0, seenBefore - count));
      if (seen.length > 0) await onLines(seen, true);
      await onLines(lines, false);
      count += seen.length + lines.length;
      writeFileSync(`${path}.read`, String(count));
    }
  }
}

/** Only Linux tells these. */
function statusOf(pid: number): { state: string; birth: string } | undefined {
  const fields = textOf(`/proc/${pid}/stat`)
    .replace(/^.*\) /s, '')
    .split(' ');
  const [state, birth] = [fields[0], fields[19]];
  return state && birth ? { state, birth } : undefined;
}

function textOf(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}
