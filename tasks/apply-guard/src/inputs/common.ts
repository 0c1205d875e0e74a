import { COMMANDS, PLANNING_COMMANDS } from './commands.ts';
import { optional, withDefault } from './input.ts';
import { boolean, choice, duration, line } from './value-types.ts';

export const COMMON_INPUTS = {
  command: optional(choice(COMMANDS), {
    label: 'Command',
    help: 'What to run.',
    commands: COMMANDS,
    required: true,
  }),
  workingDirectory: withDefault(line('folder'), '.', {
    label: 'Working directory',
    help: 'The folder to run in. Files named in other inputs are relative to it.',
    commands: COMMANDS,
  }),
  timeout: optional(duration, {
    label: 'Timeout',
    help: 'How long after its start the step may still wait or retry, such as `90s` or `10m`. It never stops Terraform. By default, no limit for Terraform, `10m` for SCRAM and `2h` for stacks.',
    group: 'advanced',
    commands: COMMANDS,
  }),
  comment: withDefault(boolean, 'false', {
    label: 'Comment on the pull request',
    help: 'Keep the summary in one pull-request comment for each directory and workspace, or for each stack.',
    commands: [...PLANNING_COMMANDS, 'stack-what-if'],
  }),
  githubToken: optional(line('token'), {
    label: 'GitHub token',
    help: "The token for `comment`. By default, the job's own.",
    commands: COMMANDS,
    only: 'github',
  }),
  reportFile: optional(line('file'), {
    label: 'Report file',
    help: 'Where to write the JSON report. By default, a temporary folder.',
    group: 'advanced',
    commands: COMMANDS,
  }),
  summaryFile: optional(line('file'), {
    label: 'Summary file',
    help: 'Where to write the Markdown summary. By default, a temporary folder.',
    group: 'advanced',
    commands: COMMANDS,
  }),
};
