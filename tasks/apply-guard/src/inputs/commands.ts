export const COMMAND_HELP = {
  plan: 'Show what Terraform would change, and run the plan guards.',
  apply: 'Plan and apply, or apply a saved plan, recovering from known races.',
  destroy: 'Plan and apply the removal of everything in the state.',
  custom: 'Run any other Terraform command, supervised but never retried.',
  'scram-associate': 'Add secrets to an MSK cluster, and leave all others alone.',
  'scram-disassociate': 'Remove the named secrets from an MSK cluster.',
  'stack-deploy':
    'Create or update an Azure deployment stack, and soft-delete the Key Vault secrets that leave it.',
  'stack-delete': 'Delete a deployment stack, and soft-delete its Key Vault secrets.',
  'stack-validate': 'Have Azure check a deployment stack, and change nothing.',
  'stack-what-if': 'Show what deploying a stack would change.',
} as const;

export type Command = keyof typeof COMMAND_HELP;

export const COMMANDS = Object.keys(COMMAND_HELP) as Command[];
export const PLANNING_COMMANDS = ['plan', 'apply', 'destroy'] as const;
export const TERRAFORM_COMMANDS = [...PLANNING_COMMANDS, 'custom'] as const;
export const SCRAM_COMMANDS = ['scram-associate', 'scram-disassociate'] as const;
export const TEMPLATE_COMMANDS = ['stack-deploy', 'stack-validate', 'stack-what-if'] as const;
export const STACK_COMMANDS = [...TEMPLATE_COMMANDS, 'stack-delete'] as const;

export type StackCommand = (typeof STACK_COMMANDS)[number];
export type TerraformCommand = (typeof TERRAFORM_COMMANDS)[number];
export type ScramCommand = (typeof SCRAM_COMMANDS)[number];

export function isOneOf<Some extends Command>(commands: readonly Some[], command: Command): command is Some {
  return commands.some((each) => each === command);
}
