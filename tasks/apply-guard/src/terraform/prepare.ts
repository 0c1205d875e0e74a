import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { badInput } from '../inputs/reader.ts';
import type { TerraformRequest } from '../inputs/terraform-request.ts';
import type { Run } from '../run.ts';
import { backendSettings } from './backend-identity.ts';
import { Terraform, withArguments, type Call } from './cli/terraform.ts';
import { isAtLeast, probeVersion, warnIfUnableToRefresh } from './cli/version.ts';
import { workspaceOfPlan } from './plan/saved-workspace.ts';
import { Session } from './session.ts';

/** These are already part of the request's options. */
const SORTED_ARGUMENTS = /^TF_CLI_ARGS(_plan|_apply|_destroy)?$/;

/** OpenTofu needs variables for these too, when a backend, a module's source or state encryption uses one. */
const EVALUATING_EARLY = ['init', 'workspace select', 'show', 'output', 'state push', 'force-unlock'];

/** Checks the version, runs `init` and selects the workspace. */
export async function prepare(request: TerraformRequest, run: Run): Promise<Session> {
  const { command, program, directory } = request;
  const inherited = Object.entries(run.environment).filter(
    ([name]) => command === 'custom' || !SORTED_ARGUMENTS.test(name),
  );
  const workspace = await chooseWorkspace(request, run);
  const details = await probeVersion(program, directory, run);
  const early =
    details.product === 'OpenTofu' && isAtLeast(details.version, '1.8') ? request.options.variables : [];
  const environment = EVALUATING_EARLY.reduce<NodeJS.ProcessEnv>(
    (env, subcommand) => withArguments(env, subcommand, early),
    {
      ...Object.fromEntries(inherited),
      TF_IN_AUTOMATION: '1',
      TF_INPUT: '0',
    },
  );
  run.record.terraform = {
    ...details,
    workspace: workspace ?? (await selectedWorkspace(directory, environment)),
  };
  run.record.attempts = 1;
  warnIfUnableToRefresh(details, run);

  const terraform = new Terraform(program, directory, environment, run);
  // With TF_WORKSPACE set, `init` fails on a workspace that is yet to be created, and `select` refuses to run.
  const setup = new Session(workspace ? terraform.inWorkspace(undefined) : terraform, request, run);
  const calls = [
    ...(request.init ? [initCall(await backendSettings(request, run), request.initArgs)] : []),
    ...(workspace ? [selectCall(request, workspace)] : []),
  ];
  if (!workspace && run.record.terraform.workspace)
    run.log.write(`Using the selected workspace, ${run.record.terraform.workspace}.`);
  await run.log.group(`Preparing ${details.product} ${details.version}`, async () => {
    for (const call of calls) {
      const { ok, errors } = await setup.terraform.stream(call);
      if (!ok) throw await setup.failure(errors, 'setup');
    }
  });
  return workspace ? new Session(terraform.inWorkspace(workspace), request, run) : setup;
}

async function chooseWorkspace(
  { command, planFile, workspace }: TerraformRequest,
  run: Run,
): Promise<string | undefined> {
  const planned = command === 'apply' && planFile ? await workspaceOfPlan(planFile) : undefined;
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

function initCall(backendConfig: string[], initArgs: string[]): Call {
  return {
    args: ['init', '-input=false', '-no-color'],
    privateArgs: [...backendConfig.map((setting) => `-backend-config=${setting}`), ...initArgs],
  };
}

function selectCall({ command }: TerraformRequest, workspace: string): Call {
  // A mistyped name must not make `destroy` succeed on a new, empty workspace.
  const create = command === 'plan' || command === 'apply';
  return { args: ['workspace', 'select', '-no-color', ...(create ? ['-or-create'] : []), workspace] };
}
