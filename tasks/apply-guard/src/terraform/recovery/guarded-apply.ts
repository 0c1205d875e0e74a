import type { TerraformOptions } from '../../inputs/terraform-options.ts';
import { bulleted, Halt } from '../../report/finding.ts';
import { effectiveChanges, destroys, verbFor, type Plan } from '../plan/plan.ts';
import type { FailedPlan, PlanFile } from '../plan/planner.ts';
import { logPlan, recordPlan } from '../plan/present.ts';
import type { Diagnosis } from '../rules/rule.ts';
import type { Session } from '../session.ts';
import { Attempts } from './attempts.ts';
import { narrowedTo, withUnfinishedReplaces } from './retry-options.ts';
import { settleOutputs } from './settle-outputs.ts';
import { excess, otherState, repeats, shortfall, type Difference } from './within-approved.ts';

/** What a plan is made with, and, once there is one, the approved plan that it must stay within. */
interface Brief {
  options: TerraformOptions;
  approved?: Plan;
}

/** Applies a plan, and recovers from the errors that the rules show to be passing. */
export class GuardedApply {
  private readonly attempts: Attempts;
  private narrowed = false;

  constructor(private readonly session: Session) {
    this.attempts = new Attempts(session.run, session.request.maxAttempts);
  }

  async planAndApply(options: TerraformOptions): Promise<void> {
    const file = await this.plan({ options });
    recordPlan(file, this.session.run);
    await this.applyApproved(file, options);
  }

  async applyApproved(file: PlanFile, options: TerraformOptions): Promise<void> {
    await this.apply(file, options);
    if (this.narrowed && options.mode === 'normal') await settleOutputs(this.session, options);
  }

  private async apply(first: PlanFile, options: TerraformOptions): Promise<void> {
    const { session } = this;
    const approved = first.contents?.plan;
    for (let file = first; ; file = await this.plan({ options, approved })) {
      if (!file.contents?.plan.applyable) return;
      const { plan } = file.contents;
      await session.guard(plan);
      const { ok, errors } = await session.apply(file.path, plan, options);
      if (ok) return;
      await this.attempts.next(await session.passingErrors(errors, 'apply', plan));
    }
  }

  /** Plans until that works, and returns a plan that is within bounds. */
  private async plan(brief: Brief): Promise<PlanFile> {
    for (;;) {
      const made = await this.make(brief);
      if (!('errors' in made)) return this.keepWithinBounds(made, brief);
      const diagnoses = await this.session.passingErrors(made.errors, 'plan', made.partial);
      const deadlocks = diagnoses.filter(({ remedy }) => remedy === 'write-first');
      // In a retry, a pending first value is only more unfinished work, and needs no attempt of its own.
      if (!brief.approved || deadlocks.length === 0) await this.attempts.next(diagnoses);
      if (deadlocks.length > 0) await this.writeFirst(deadlocks, brief);
    }
  }

  private make({ options, approved }: Brief): Promise<PlanFile | FailedPlan> {
    const { planner, progress } = this.session;
    if (!approved) return planner.make(options);
    return planner.make(withUnfinishedReplaces(options, approved, progress), { readEvenIfEmpty: true });
  }

  /** A targeted plan also takes in what its targets depend on, so it is checked again. */
  private async makeNarrowed(brief: Brief, addresses: string[]): Promise<PlanFile> {
    const made = await this.make({ ...brief, options: narrowedTo(brief.options, addresses) });
    if ('errors' in made) throw await this.session.failure(made.errors, 'plan', made.partial);
    const beyond = this.beyond(brief, made);
    if (beyond.length > 0) throw exceeded(beyond);
    return logPlan(made, this.session.run);
  }

  private beyond({ approved }: Brief, { contents }: PlanFile): Difference[] {
    const { progress } = this.session;
    if (!contents) return [];
    return approved ? excess(approved, progress, contents.plan) : repeats(progress, contents.plan);
  }

  private async keepWithinBounds(file: PlanFile, brief: Brief): Promise<PlanFile> {
    const { progress, run } = this.session;
    const plan = file.contents?.plan;
    if (!plan) return logPlan(file, run);
    const beyond = this.beyond(brief, file);
    const { approved } = brief;
    const gaps = approved
      ? [...otherState(approved, progress, plan), ...shortfall(approved, progress, plan)]
      : [];
    const differences = [...gaps, ...beyond];
    if (differences.length === 0) return logPlan(file, run);
    if (differences.some(({ avoidable }) => !avoidable)) throw exceeded(differences);

    run.log.write(
      `\nThe new plan holds more than the unfinished changes. Narrowing it to leave out:\n${listed(beyond)}\n`,
    );
    this.narrowed = true;
    const unwanted = new Set(beyond.map(({ address }) => address));
    const wanted = effectiveChanges(plan)
      .map(({ address }) => address)
      .filter((address) => !unwanted.has(address));
    return wanted.length > 0 ? this.makeNarrowed(brief, wanted) : { path: file.path };
  }

  private async writeFirst(deadlocks: Diagnosis[], brief: Brief): Promise<void> {
    const { run, progress } = this.session;
    const targets = [...new Set(deadlocks.flatMap((deadlock) => deadlock.targets ?? []))];
    for (const { finding } of deadlocks) run.record.warn(finding);
    run.log.write(`Writing ${targets.join(', ')} ahead of the rest.\n`);
    const file = await this.makeNarrowed(brief, targets);
    if (!brief.approved) {
      refuseDestruction(file, deadlocks);
      recordPlan(file, run);
    }
    await this.apply(file, narrowedTo(brief.options, targets));
    // Without this, planning and writing could take turns for ever.
    if (!targets.every((address) => progress.touched(address)))
      throw Halt.failed(...deadlocks.map(({ finding }) => finding));
  }
}

function refuseDestruction({ contents }: PlanFile, deadlocks: Diagnosis[]): void {
  const destroyed = contents ? effectiveChanges(contents.plan).filter(destroys) : [];
  const finding = deadlocks[0]?.finding;
  if (destroyed.length === 0 || !finding) return;
  const list = bulleted(destroyed.map((change) => `${change.address}: ${verbFor(change)}`));
  throw Halt.blocked({
    ...finding,
    reason: 'deadlock-needs-destroy',
    title: "Writing the secret's first value ahead would delete or replace something",
    cause: `${finding.title}. Writing it first would also do this, before anyone has seen the whole plan:\n${list}`,
  });
}

function listed(differences: Difference[]): string {
  return bulleted(differences.map(({ address, problem }) => `${address}: ${problem}`));
}

function exceeded(differences: Difference[]): Halt {
  return Halt.blocked({
    reason: 'retry-exceeds-plan',
    title: 'A retry would not stay within the approved plan',
    cause: `What had finished is in the state, and nothing more was applied. The new plan differs:\n${listed(differences)}`,
    cure: 'Make a new plan, review it, and apply that.',
  });
}
