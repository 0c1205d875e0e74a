import { chmod, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { isRecord, toJson } from '../../json.ts';
import { Patience } from '../../process/patience.ts';
import type { Finding } from '../../report/finding.ts';
import type { Run } from '../../run.ts';
import { textOf, type Diagnostic } from '../cli/diagnostic.ts';
import type { TerraformEvent } from '../cli/events.ts';
import type { Terraform } from '../cli/terraform.ts';
import type { Plan } from '../plan/plan.ts';
import { loadCustody, saveCustody, type Custody } from './custody.ts';
import { notSaved, pushedLate, type Obstacle } from './findings.ts';
import { isProvablyOurs, lockIn, RELEASE_FAILED } from './lock.ts';
import { objectsBefore, strangersIn } from './strangers.ts';

const UNSAVED = 'errored.tfstate';
/** About half a minute, since the first push usually meets the same outage that Terraform did. */
const MOST_WAITS = 6;

export type Keeping = Pick<Run, 'scratch' | 'log' | 'record' | 'deadline' | 'cancelled'>;

/** Watches one apply, and saves the state if Terraform could not. */
export class StateKeeper {
  private dump?: unknown;

  private constructor(
    private readonly custody: Custody,
    private readonly run: Keeping,
  ) {}

  static async begin(directory: string, plan: Plan, run: Keeping): Promise<StateKeeper> {
    const custody = {
      directory,
      earlier: await contentOf(join(directory, UNSAVED)),
      objectsBefore: objectsBefore(plan),
      releaseFailed: false,
    };
    saveCustody(run.scratch, custody);
    return new StateKeeper(custody, run);
  }

  /** Undefined when the step that died had not begun to apply. */
  static resume(run: Keeping): StateKeeper | undefined {
    const custody = loadCustody(run.scratch);
    return custody && new StateKeeper(custody, run);
  }

  observe({ type, '@timestamp': timestamp = '', state }: TerraformEvent): void {
    const time = Date.parse(timestamp) || undefined;
    if (type === 'version') this.custody.startedAt ??= time;
    if (type === 'apply_start') this.custody.heldAt ??= time;
    if (isRecord(state)) this.dump = state;
  }

  /** Undefined when the apply left no unsaved state. Without `terraform`, it can only say what to do. */
  async rescue(errors: Diagnostic[], terraform?: Terraform): Promise<Finding | undefined> {
    const { custody, run } = this;
    custody.releaseFailed ||= errors.some(({ summary }) => RELEASE_FAILED.test(summary));
    const file = (custody.file ??= await this.findUnsaved());
    if (!file || !(await contentOf(file))) return undefined;
    saveCustody(run.scratch, custody);

    run.log.write(`\nTerraform could not save the state, which is in ${file}.`);
    const obstacle = terraform ? await this.pushPatiently(file, terraform.uninterrupted()) : { errors: [] };
    if (obstacle) return notSaved(file, obstacle, custody, run.record.terraform);
    await rm(file, { force: true });
    return pushedLate();
  }

  private async pushPatiently(file: string, terraform: Terraform): Promise<Obstacle | undefined> {
    const patience = new Patience(this.run);
    for (let waits = 0; ; waits++) {
      const obstacle = await this.push(file, terraform);
      if (!obstacle || waits === MOST_WAITS || !mayPass(obstacle)) return obstacle;
      if (!(await patience.wait('The backend did not take the state.').catch(() => false))) return obstacle;
    }
  }

  private async push(file: string, terraform: Terraform, mayUnlock = true): Promise<Obstacle | undefined> {
    const stored = await terraform.capture({ args: ['state', 'pull', '-no-color'] });
    if (!stored.ok) return { errors: stored.errors };
    const strangers = strangersIn(stored.stdout, await readFile(file, 'utf8'), this.custody.objectsBefore);
    if (strangers.length > 0) return { errors: [], strangers };

    // Never with -force, so Terraform still checks the lineage and the serial.
    const { ok, errors } = await terraform.stream({ args: ['state', 'push', '-no-color', file] });
    if (ok) return undefined;
    const [lock] = errors.flatMap((error) => lockIn(error) ?? []);
    if (!lock || !mayUnlock || !isProvablyOurs(lock, { ...this.custody, host: hostname() }))
      return { errors, lock };

    this.run.log.write(`\nThe lock ${lock.id} is this run's own. Releasing it.`);
    const unlocked = await terraform.stream({ args: ['force-unlock', '-no-color', '-force', lock.id] });
    return unlocked.ok ? this.push(file, terraform, false) : { errors: unlocked.errors };
  }

  /** A file from an earlier run does not count. */
  private async findUnsaved(): Promise<string | undefined> {
    if (this.dump) {
      // Beside the private folder, so that it outlives the step.
      const file = join(await mkdtemp(join(dirname(this.run.scratch), 'unsaved-state-')), UNSAVED);
      await writeFile(file, toJson(this.dump, 2), { mode: 0o600 });
      return file;
    }
    const { directory, earlier } = this.custody;
    const file = join(directory, UNSAVED);
    if (['', earlier].includes(await contentOf(file))) return undefined;
    await chmod(file, 0o600);
    if (earlier) {
      const kept = `${file}.before-${Date.now()}`;
      await writeFile(kept, earlier, { encoding: 'base64', mode: 0o600 });
      this.run.log.write(`Terraform overwrote the ${UNSAVED} of an earlier run. That one is now ${kept}.`);
    }
    return file;
  }
}

function mayPass({ lock, strangers, errors }: Obstacle): boolean {
  return !lock && !strangers && !errors.some((error) => textOf(error).includes('cannot import state'));
}

function contentOf(path: string): Promise<string> {
  return readFile(path, 'base64').catch(() => '');
}
