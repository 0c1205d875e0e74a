import { parseArn } from './arn.ts';
import { COMMANDS, SCRAM_COMMANDS } from './commands.ts';
import { optional, withDefault } from './input.ts';
import { atCommas, boolean, list, shaped } from './value-types.ts';

const clusterArn = shaped(
  'arn',
  'an ARN such as arn:aws:kafka:<region>:<account>:cluster/<name>/<id>',
  (text) => parseArn('cluster', text),
);

export const SCRAM_INPUTS = {
  clusterArn: optional(clusterArn, {
    label: 'Cluster ARN',
    help: 'The ARN of the MSK cluster, which also gives the region.',
    commands: SCRAM_COMMANDS,
    required: true,
  }),
  secretArns: withDefault(
    list('arn|name', (item) => item, atCommas),
    '',
    {
      label: 'Secrets',
      help: "Secrets Manager ARNs or names, one a line, or an earlier step's list output.",
      commands: SCRAM_COMMANDS,
      required: true,
    },
  ),
  dryRun: withDefault(boolean, 'false', {
    label: 'Dry run',
    help: 'Show which associations would change, and change none.',
    commands: SCRAM_COMMANDS,
    refusedWith: COMMANDS,
  }),
};
