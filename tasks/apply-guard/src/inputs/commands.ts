export const COMMAND_HELP = {
  plan: 'Show what Terraform would change, and run the plan guards.',
  apply: 'Plan and apply, or apply a saved plan, recovering from known races.',
  destroy: 'Plan and apply the removal of everything in the state.',
  custom: 'Run any other Terraform command, supervised but never retried.',
} as const;

export type Command = keyof typeof COMMAND_HELP;

export const COMMANDS = Object.keys(COMMAND_HELP) as Command[];
export const PLANNING_COMMANDS = ['plan', 'apply', 'destroy'] as const;
export const TERRAFORM_COMMANDS = [...PLANNING_COMMANDS, 'custom'] as const;

export type TerraformCommand = (typeof TERRAFORM_COMMANDS)[number];
