import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { badInput } from '../report/finding.ts';
import type { TerraformRequest } from '../inputs/terraform-request.ts';
import type { TerraformDetails } from '../report/report.ts';
import type { Run } from '../run.ts';
import { backendSettings } from './identities.ts';
import { Terraform, withArguments, type Call } from './cli/terraform.ts';
import { isAtLeast, warnIfUnableToRefresh } from './cli/version.ts';
import { backendOfPlan } from './plan/saved-backend.ts';
import { Attempts } from './recovery/attempts.ts';
import { Session } from './session.ts';

/** These are already part of the request's options. */
const SORTED_ARGUMENTS = /^TF_CLI_ARGS(_plan|_apply|_destroy)?$/;

/** OpenTofu needs variables for these too, when a backend, a module's source or state encryption uses one. */
const EVALUATING_EARLY = [
  'init',
  'workspace select',
  'show',
  'output',
  'state pull',
  'state push',
  'force-unlock',
];

/** Runs `init` and selects the workspace. */
export async function prepare(
  request: TerraformRequest,
  version: TerraformDetails,
  run: Run,
): Promise<Session> {
  const { terraform, details, chosen } = await setUpTerraform(request, version, run);
  run.record.attempts = 1;
  warnIfUnableToRefresh(details, run);
  if (!chosen && details.workspace) run.log.write(`Using the selected workspace, ${details.workspace}.`);
  // With TF_WORKSPACE set, `init` fails on a workspace that is yet to be created, and `select` refuses to run.
  const setup = new Session(chosen ? terraform.inWorkspace(undefined) : terraform, request, run);
  await run.log.group(`Preparing ${details.product} ${details.version}`, async () => {
    if (request.init) await init(setup);
    const selected = (await selectedWorkspace(request.directory, setup.terraform.environment)) ?? 'default';
    // A backend without workspaces refuses to select even the default one.
    if (!chosen || (chosen === 'default' && selected === chosen)) return;
    const { ok, errors } = await setup.terraform.stream(selectCall(request, chosen));
    if (!ok) throw await setup.failure(errors, 'setup');
  });
  return new Session(terraform, request, run);
}

/** Settles the environment. `chosen` is the workspace that the step is to select. */
export async function setUpTerraform(
  request: TerraformRequest,
  version: TerraformDetails,
  run: Run,
): Promise<{ terraform: Terraform; details: TerraformDetails; chosen?: string }> {
  const { program, directory } = request;
  const chosen = await chooseWorkspace(request, run);
  const environment = environmentOf(request, version, run);
  const details = { ...version, workspace: chosen ?? (await selectedWorkspace(directory, environment)) };
  run.record.terraform = details;
  const terraform = new Terraform(program, directory, environment, run);
  return { terraform: chosen ? terraform.inWorkspace(chosen) : terraform, details, chosen };
}

function environmentOf(
  { command, options }: TerraformRequest,
  { product, version }: TerraformDetails,
  run: Run,
): NodeJS.ProcessEnv {
  const inherited = Object.entries(run.environment).filter(
    ([name]) => command === 'custom' || !SORTED_ARGUMENTS.test(name),
  );
  const early = product === 'OpenTofu' && isAtLeast(version, '1.8') ? options.variables : [];
  return EVALUATING_EARLY.reduce<NodeJS.ProcessEnv>(
    (environment, subcommand) => withArguments(environment, subcommand, early),
    {
      ...Object.fromEntries(inherited),
      TF_IN_AUTOMATION: '1',
      TF_INPUT: '0',
    },
  );
}

async function init(session: Session): Promise<void> {
  const { request, run, terraform } = session;
  const settings = (await backendSettings(request, run)).map((setting) => `-backend-config=${setting}`);
  const call = {
    args: ['init', '-input=false', '-no-color'],
    privateArgs: [...settings, ...request.initArgs],
  };
  const attempts = new Attempts(run, request.maxAttempts);
  for (;;) {
    const { ok, errors } = await terraform.stream(call);
    if (ok) return;
    await attempts.next(await session.passingErrors(errors, 'init'));
  }
}

async function chooseWorkspace(
  { command, planFile, workspace }: TerraformRequest,
  run: Run,
): Promise<string | undefined> {
  const planned = command === 'apply' && planFile ? (await backendOfPlan(planFile)).workspace : undefined;
  if (planned && workspace && planned !== workspace) {
    throw badInput(
      `${run.nameOf('workspace')} is "${workspace}", but the saved plan was made in workspace "${planned}".`,
    );
  }
  return planned ?? workspace;
}

/** A selection outlives the step that made it, so the report names it. */
async function selectedWorkspace(
  directory: string,
  { TF_WORKSPACE, TF_DATA_DIR }: NodeJS.ProcessEnv,
): Promise<string | undefined> {
  const file = resolve(directory, TF_DATA_DIR ?? '.terraform', 'environment');
  return [TF_WORKSPACE, (await readFile(file, 'utf8').catch(() => '')).trim()].find(Boolean);
}

function selectCall({ command }: TerraformRequest, workspace: string): Call {
  // A mistyped name must not make `destroy` succeed on a new, empty workspace.
  const create = command === 'plan' || command === 'apply';
  return { args: ['workspace', 'select', '-no-color', ...(create ? ['-or-create'] : []), workspace] };
}
