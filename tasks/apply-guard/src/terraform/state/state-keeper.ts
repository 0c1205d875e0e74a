import { chmod, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { isRecord, toJson } from '../../json.ts';
import type { Finding } from '../../report/finding.ts';
import type { Run } from '../../run.ts';
import type { Diagnostic } from '../cli/diagnostic.ts';
import type { TerraformEvent } from '../cli/events.ts';
import type { Terraform } from '../cli/terraform.ts';
import { notSaved, pushedLate } from './findings.ts';
import { isProvablyOurs, lockIn, type Tenure } from './lock.ts';

const UNSAVED = 'errored.tfstate';
/** What that file held before the apply. It is kept in the private folder, where the post step finds it too. */
const EARLIER = 'errored-before-apply';

/** Watches one apply, and saves the state if Terraform could not. */
export class StateKeeper {
  private readonly tenure: Tenure = { host: hostname(), releaseFailed: false };
  private dump?: unknown;

  constructor(private readonly run: Pick<Run, 'scratch' | 'log' | 'record'>) {}

  async begin(directory: string): Promise<void> {
    await writeFile(join(this.run.scratch, EARLIER), (await contentOf(join(directory, UNSAVED))) ?? '', {
      mode: 0o600,
    });
  }

  observe({ type, '@timestamp': timestamp = '', state }: TerraformEvent): void {
    if (type === 'version') this.tenure.startedAt ??= Date.parse(timestamp);
    if (type === 'apply_start') this.tenure.heldAt ??= Date.parse(timestamp);
    if (isRecord(state)) this.dump = state;
  }

  /** Undefined when the apply left no unsaved state. A file from an earlier run is never pushed. */
  async rescue(terraform: Terraform, errors: Diagnostic[]): Promise<Finding | undefined> {
    this.tenure.releaseFailed = errors.some(({ summary }) =>
      summary.startsWith('Error releasing the state lock'),
    );
    const file = await this.unsavedFile(terraform.directory);
    if (!file) return undefined;
    this.run.log.write(`\nTerraform could not save the state. Pushing ${file}.`);
    const steady = terraform.uninterrupted();
    // Never with -force: Terraform's check of the lineage and the serial is what keeps a newer state safe.
    const push = { args: ['state', 'push', '-no-color', file] };
    let outcome = await steady.stream(push);
    let [lock] = outcome.errors.flatMap((error) => lockIn(error) ?? []);
    if (lock && isProvablyOurs(lock, this.tenure)) {
      this.run.log.write(`\nThe lock ${lock.id} is this run's own. Releasing it.`);
      if ((await steady.stream({ args: ['force-unlock', '-no-color', '-force', lock.id] })).ok) {
        outcome = await steady.stream(push);
        [lock] = outcome.errors.flatMap((error) => lockIn(error) ?? []);
      }
    }
    if (!outcome.ok)
      return notSaved(
        { file, lock, errors: outcome.errors, ...this.tenure },
        terraform.directory,
        this.run.record.terraform,
      );
    await rm(file, { force: true });
    return pushedLate();
  }

  private async unsavedFile(directory: string): Promise<string | undefined> {
    if (this.dump) {
      // Beside the private folder, so that it outlives the step.
      const file = join(await mkdtemp(join(dirname(this.run.scratch), 'unsaved-state-')), UNSAVED);
      await writeFile(file, toJson(this.dump, 2), { mode: 0o600 });
      return file;
    }
    const file = join(directory, UNSAVED);
    const [earlier, current] = await Promise.all([
      contentOf(join(this.run.scratch, EARLIER)),
      contentOf(file),
    ]);
    if (!earlier || !current?.length || current.equals(earlier)) return undefined;
    await chmod(file, 0o600);
    if (earlier.length > 0) {
      const kept = `${file}.before-${Date.now()}`;
      await writeFile(kept, earlier, { mode: 0o600 });
      this.run.log.write(`Terraform overwrote the ${UNSAVED} of an earlier run. That one is now ${kept}.`);
    }
    return file;
  }
}

function contentOf(path: string): Promise<Buffer | undefined> {
  return readFile(path).catch(() => undefined);
}
