import { COMMON_INPUTS } from './common.ts';
import { IDENTITY_INPUTS } from './identity.ts';
import type { HostName, Input } from './input.ts';
import { SCRAM_INPUTS } from './scram.ts';
import { STACK_INPUTS } from './stack.ts';
import { TERRAFORM_INPUTS } from './terraform.ts';

const DEFINITIONS = {
  ...COMMON_INPUTS,
  ...TERRAFORM_INPUTS,
  ...SCRAM_INPUTS,
  ...STACK_INPUTS,
  ...IDENTITY_INPUTS,
};

export type InputName = keyof typeof DEFINITIONS;
export type InputNamer = (name: InputName) => string;

/** Every input. The manifests, the CLI's help and the reference page are generated from this list. */
export const INPUTS = Object.entries(DEFINITIONS) as [InputName, Input<unknown>][];

export function inputsOf(host: HostName): typeof INPUTS {
  return INPUTS.filter(([, { only = host }]) => only === host);
}

export const OUTPUTS = {
  result:
    '`succeeded`, `recovered` (a guardrail had to act), `blocked` (a guardrail refused), `failed` or `cancelled`. The first two are green.',
  reason:
    'The id of the deciding diagnosis, such as `secret-version-race`. Empty when the result is `succeeded`.',
  attempts: 'Tries made, counting the first.',
  changes:
    '`true` when the plan or the what-if changes anything, outputs included, or when an association changes.',
  toAdd: 'How many resources the plan creates. A replacement counts here and as a destroy.',
  toChange: 'How many resources the plan updates.',
  toDestroy: 'How many resources the plan destroys.',
  planFile: 'The full path of the plan that was saved or applied.',
  addedArns: 'The secrets that were associated, or that a dry run would associate, as a JSON array.',
  removedArns: 'The secrets that were disassociated, or that a dry run would disassociate, as a JSON array.',
  unchangedArns: 'The secrets that needed no change, as a JSON array.',
  failedArns: 'The secrets that could not be changed, as a JSON array.',
  detachedIds: 'The resources that left the stack without Azure deleting them, as a JSON array.',
  deletedIds: 'The resources that left the stack and that Azure deleted, as a JSON array.',
  softDeletedIds: 'The detached Key Vault secrets that the step soft-deleted, as a JSON array.',
  stillLiveIds: 'The detached Key Vault secrets that are still in their vaults, as a JSON array.',
  reportFile: 'The full path of the JSON report.',
} as const;

export type OutputName = keyof typeof OUTPUTS;
