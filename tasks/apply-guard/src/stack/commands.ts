import { isOk } from '../http.ts';
import { azureCredential } from '../identity/azure-credential.ts';
import type { StackRequest } from '../inputs/stack-request.ts';
import { stringsIn, toJson } from '../json.ts';
import { Halt } from '../report/finding.ts';
import { recordOutputs } from '../report/record-outputs.ts';
import type { NamedOutput } from '../report/record.ts';
import type { Run } from '../run.ts';
import { Arm, errorOf, Refusal } from './arm/client.ts';
import type { Stack } from './arm/model.ts';
import { refuseOversized, STABLE_API, stackBody } from './arm/stack-body.ts';
import { StackWriter, type Target } from './arm/stack-writer.ts';
import { converge } from './converge.ts';
import { stillManaged } from './decisions.ts';
import { carriesOn, invalid, mayHaveLeft } from './findings.ts';
import { isSecret, without } from './resource-id.ts';
import { stackId } from './scope.ts';
import { loadDeployment, type Deployment } from './templates/load.ts';
import { named, type Template } from './templates/template.ts';
import { Vaults } from './vault/vaults.ts';
import { whatIf } from './what-if.ts';

export async function runStack(request: StackRequest, run: Run): Promise<void> {
  const { command } = request;
  const id = await stackId(request, run);
  const details = (run.record.stack = { id, detached: [], deleted: [], softDeleted: [], stillLive: [] });
  const deployment = command === 'stack-delete' ? undefined : await loadDeployment(request, run);
  if (deployment) refuseOversized(stackBody(request, deployment, { action: 'deleteAll', native: true }));
  const target: Target = { path: encodeURI(id), request, details, deployment };
  const credential = azureCredential(run);
  const arm = new Arm(credential, run);
  run.record.attempts = 1;
  run.log.write(`Stack ${id}`);
  if (deployment && command === 'stack-validate') return validate(arm, target, deployment, run);
  if (deployment && command === 'stack-what-if') return whatIf(arm, target, deployment, run);

  const writer = new StackWriter(arm, target, run);
  try {
    const stack = await converge({ request, writer, vaults: new Vaults(credential, arm, run), details, run });
    if (stack && deployment) recordOutputs(outputsOf(stack, deployment.template, run), run);
    else run.log.write('The stack is gone.');
  } catch (error) {
    const secrets = request.actionOnUnmanage === 'detachAll' ? [] : writer.held.filter(isSecret);
    const untraced = without(secrets, details.detached, stillManaged(writer.latest));
    if (writer.inFlight) run.record.warn(carriesOn(secrets));
    else if (writer.written && untraced.length > 0) run.record.warn(mayHaveLeft(untraced));
    throw error;
  }
}

async function validate(
  arm: Arm,
  { path, request }: Target,
  deployment: Deployment,
  run: Run,
): Promise<void> {
  const body = stackBody(request, deployment, { action: request.actionOnUnmanage, native: false });
  const accepted = await arm.ask('POST', `${path}/validate?api-version=${STABLE_API}`, body);
  if (!isOk(accepted))
    throw accepted.status === 400 ? Halt.failed(invalid(errorOf(accepted))) : new Refusal(accepted, run);
  const { succeeded, error } = await arm.follow(accepted);
  if (!succeeded) throw Halt.failed(invalid(error));
  run.log.write('Azure found the stack valid.');
}

/** Azure mangles the letter case of an output's name, and gives a null output no value. */
function outputsOf({ outputs }: Stack, template: Template, { log }: Run): NamedOutput[] {
  return Object.entries(outputs ?? {}).map(([mangled, { type, value = null }]) => {
    const declared = named(template.outputs, mangled);
    const secrets = template.secureStrings(declared?.definition, value);
    const sensitive =
      type.startsWith('secure') ||
      secrets.length > 0 ||
      [toJson(value), ...stringsIn(value)].some((text) => log.holdsSecret(text));
    return { name: declared?.name ?? mangled, value, sensitive: sensitive && value !== null };
  });
}
