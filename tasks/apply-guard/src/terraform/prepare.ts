import { badInput } from '../inputs/reader.ts';
import type { TerraformRequest } from '../inputs/terraform-request.ts';
import type { Run } from '../run.ts';
import { Terraform, type Call } from './cli/terraform.ts';
import { probeVersion } from './cli/version.ts';
import { workspaceOfPlan } from './plan/saved-workspace.ts';
import { Session } from './session.ts';

/** These are already part of the request's options. */
const SORTED_ARGUMENTS = /^TF_CLI_ARGS(_plan|_apply|_destroy)?$/;

/** Checks the version, runs `init` and selects the workspace. */
export async function prepare(request: TerraformRequest, run: Run): Promise<Session> {
  const { command, program, directory } = request;
  const inherited = Object.entries(run.environment).filter(
    ([name]) => command === 'custom' || !SORTED_ARGUMENTS.test(name),
  );
  const environment = { ...Object.fromEntries(inherited), TF_IN_AUTOMATION: '1', TF_INPUT: '0' };
  const workspace = await chooseWorkspace(request, run);
  const details = await probeVersion(program, directory, run);
  run.record.terraform = { ...details, workspace };
  run.record.attempts = 1;

  const terraform = new Terraform(program, directory, environment, run);
  // With TF_WORKSPACE set, `init` fails on a workspace that is yet to be created, and `select` refuses to run.
  const setup = new Session(workspace ? terraform.inWorkspace(undefined) : terraform, request, run);
  const calls = [
    ...(request.init ? [initCall(request)] : []),
    ...(workspace ? [selectCall(request, workspace)] : []),
  ];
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

function initCall({ backendConfig, initArgs }: TerraformRequest): Call {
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
