import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { TerraformRequest } from '../inputs/terraform-request.ts';
import type { TerraformDetails } from '../report/report.ts';
import type { Run } from '../run.ts';
import { runCustom } from './custom.ts';
import { refuseOtherIdentities } from './identities.ts';
import { collectOutputs } from './outputs.ts';
import { logPlan, recordPlan } from './plan/present.ts';
import { prepare } from './prepare.ts';
import { GuardedApply } from './recovery/guarded-apply.ts';
import { Attempts } from './recovery/attempts.ts';
import { optionsOfSavedPlan } from './recovery/retry-options.ts';
import type { Session } from './session.ts';
import { ephemeralVariables } from './source/load-source.ts';

export async function runWorkflow(
  request: TerraformRequest,
  version: TerraformDetails,
  run: Run,
): Promise<void> {
  const { command, planFile, options } = request;
  const session = await prepare(request, version, run);
  if (command === 'custom') return runCustom(session);
  if (command === 'plan') return plan(session);

  if (planFile) await applySaved(session, planFile);
  else await new GuardedApply(session).planAndApply(options);
  await collectOutputs(session);
}

async function plan(session: Session): Promise<void> {
  const { planner, request, run } = session;
  const attempts = new Attempts(run, request.maxAttempts);
  let made = await planner.make(request.options);
  while ('errors' in made) {
    const diagnoses = await session.passingErrors(made.errors, 'plan', made.partial);
    if (diagnoses.some(({ remedy }) => remedy !== 'retry'))
      throw await session.failure(made.errors, 'plan', made.partial);
    await attempts.next(diagnoses);
    made = await planner.make(request.options);
  }
  logPlan(made, run);
  const details = recordPlan(made, run);
  if (made.contents) await session.guard(made.contents.plan);
  if (!request.planFile) return;
  await mkdir(dirname(request.planFile), { recursive: true });
  await writeFile(request.planFile, await readFile(made.path), { mode: 0o600, flag: 'wx' });
  details.file = request.planFile;
}

async function applySaved(session: Session, path: string): Promise<void> {
  const { planner, request, run } = session;
  const file = await planner.open(path);
  await refuseOtherIdentities(path, file.contents.plan, run);
  const ephemeral = await ephemeralVariables(request.directory);
  if (request.options.variables.length > 0 && ephemeral.length === 0) {
    run.record.warn({
      reason: 'unused-input',
      title: 'Variables have no effect on a saved plan',
      cause: 'The plan holds the values that it was made with, and a retry uses those too.',
      cure: 'Give the variables to the plan step only.',
    });
  }
  const options = await optionsOfSavedPlan(request.options, file.contents.plan, {
    ephemeral,
    scratch: run.scratch,
  });
  logPlan(file, run);
  recordPlan(file, run).file = path;
  await new GuardedApply(session).applyApproved(file, options);
}
