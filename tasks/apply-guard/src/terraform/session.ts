import type { TerraformOptions } from '../inputs/terraform-options.ts';
import type { TerraformRequest } from '../inputs/terraform-request.ts';
import { Halt } from '../report/finding.ts';
import type { Run } from '../run.ts';
import type { Diagnostic } from './cli/diagnostic.ts';
import type { TerraformEvent } from './cli/events.ts';
import type { Outcome, Terraform } from './cli/terraform.ts';
import { isAtLeast } from './cli/version.ts';
import { needsSource, objectionsTo } from './guards/guards.ts';
import type { Plan } from './plan/plan.ts';
import { Planner } from './plan/planner.ts';
import { Progress } from './recovery/progress.ts';
import { diagnose } from './rules/diagnose.ts';
import type { Diagnosis, Phase } from './rules/rule.ts';
import { missingSecret } from './secrets/missing-secret.ts';
import { ephemeralVariables, loadSource, moduleFolders } from './source/load-source.ts';
import { withLocation } from './source/locate-block.ts';
import type { Source } from './source/module-source.ts';
import { withoutStateAdvice } from './state/findings.ts';
import { StateKeeper } from './state/state-keeper.ts';

/** One run in one working directory: it gathers the evidence, and puts it before the rules and the guards. */
export class Session {
  readonly progress = new Progress();
  readonly planner: Planner;
  /** As the latest apply announced them, which is without the sensitive values. */
  announcedOutputs: TerraformEvent['outputs'];
  private readonly applied: Plan[] = [];
  private source?: Source;

  constructor(
    readonly terraform: Terraform,
    readonly request: TerraformRequest,
    readonly run: Run,
  ) {
    this.planner = new Planner(terraform, run, request.lockTimeout);
  }

  async guard(plan: Plan): Promise<void> {
    const source = await this.sourceIf(needsSource(plan));
    const objections = objectionsTo(plan, { request: this.request, source, nameOf: this.run.nameOf });
    if (objections.length === 0) return;
    const folders = await moduleFolders(this.terraform);
    const located = objections.map(({ finding, blocks }) => ({
      finding: withLocation(finding, folders),
      blocks,
    }));
    for (const { finding, blocks } of located) if (!blocks) this.run.record.warn(finding);
    const refusals = located.filter(({ blocks }) => blocks).map(({ finding }) => finding);
    if (refusals.length > 0) throw Halt.blocked(...refusals);
  }

  async apply(path: string, plan: Plan, options: TerraformOptions): Promise<Outcome> {
    const needed = options.variables.length > 0 && (await this.applyNeedsVariables());
    this.applied.push(plan);
    this.announcedOutputs = undefined;
    const keeper = await StateKeeper.begin(this.terraform.directory, plan, this.run);
    const outcome = await this.planner.apply(
      path,
      { ...options, variables: needed ? options.variables : [] },
      (event) => {
        this.progress.observe(event);
        keeper.observe(event);
        if (event.type === 'outputs') this.announcedOutputs = event.outputs;
      },
    );
    const unsaved = outcome.ok ? undefined : await keeper.rescue(outcome.errors, this.terraform);
    if (!unsaved) return outcome;
    const { findings } = await this.failure(outcome.errors, 'apply', plan);
    throw Halt.failed(unsaved, ...findings.map(withoutStateAdvice));
  }

  /** The diagnoses of errors that a remedy cures. Halts unless that holds for every one of them. */
  async passingErrors(errors: Diagnostic[], phase: Phase, plan?: Plan): Promise<Diagnosis[]> {
    const diagnoses = await this.diagnose(errors, phase, plan);
    if (this.run.cancelled.aborted || diagnoses.some(({ remedy }) => remedy === 'stop'))
      throw failed(diagnoses);
    return diagnoses;
  }

  async failure(errors: Diagnostic[], phase: Phase, plan?: Plan): Promise<Halt> {
    return failed(await this.diagnose(errors, phase, plan));
  }

  /**
   * Older versions refuse any variable beside a saved plan. Newer ones need the ephemeral ones again, and OpenTofu
   * fails when terraform.tfvars holds a value that the plan overrode.
   */
  private async applyNeedsVariables(): Promise<boolean> {
    const details = this.run.record.terraform;
    if (details?.product === 'OpenTofu' && isAtLeast(details.version, '1.11')) return true;
    return (await ephemeralVariables(this.terraform.directory)).length > 0;
  }

  private async sourceIf(needed: boolean): Promise<Source> {
    if (needed) this.source ??= await loadSource(this.terraform);
    return this.source ?? new Map();
  }

  private async diagnose(errors: Diagnostic[], phase: Phase, plan?: Plan): Promise<Diagnosis[]> {
    const { request, applied, progress, terraform } = this;
    const source = await this.sourceIf(errors.some(missingSecret));
    return diagnose(errors, {
      phase,
      request,
      plan,
      applied,
      progress,
      source,
      environment: terraform.environment,
      claims: this.run.assertions.claims,
    });
  }
}

function failed(diagnoses: Diagnosis[]): Halt {
  return Halt.failed(...diagnoses.map(({ finding }) => finding));
}
