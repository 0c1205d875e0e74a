import type { TerraformOptions } from '../../inputs/terraform-options.ts';
import { Halt } from '../../report/finding.ts';
import { textOf, type Diagnostic } from '../cli/diagnostic.ts';
import { arrivalsAt } from '../guards/scram-removals.ts';
import type { Session } from '../session.ts';

/** A targeted apply skips the outputs that also depend on other resources. A refresh computes them all. */
export async function settleOutputs(session: Session, options: TerraformOptions): Promise<void> {
  session.run.log.write('\nRefreshing the state, to settle the outputs.\n');
  const planning = options.planning.filter((option) => !option.startsWith('-refresh'));
  const errors = await refresh(session, { ...options, mode: 'refresh-only', replace: [], planning });
  if (errors.length === 0) return;
  throw Halt.failed({
    reason: 'outputs-not-settled',
    title: 'Every change was applied, but the outputs could not be brought up to date',
    cause: errors.map(textOf).join('\n').trim(),
    cure: 'Run this step again.',
  });
}

async function refresh(session: Session, options: TerraformOptions): Promise<Diagnostic[]> {
  const made = await session.planner.make(options);
  if ('errors' in made) return made.errors;
  if (!made.contents?.plan.applyable) return [];
  // Once stored, they would look like ours to the next plan's guard.
  if (arrivalsAt(made.contents.plan).length > 0) {
    const summary = "A refresh would save other teams' MSK associations in this state, so it was left out.";
    return [{ severity: 'error', summary, detail: '' }];
  }
  return (await session.apply(made.path, made.contents.plan, options)).errors;
}
