import manifest from '../../package.json' with { type: 'json' };
import { COMMANDS, type Command } from '../../tasks/apply-guard/src/inputs/commands.ts';
import { inputsOf, OUTPUTS } from '../../tasks/apply-guard/src/inputs/definitions.ts';

const INPUTS = inputsOf('azure-pipelines');
const WIDGETS = {
  line: 'string',
  lines: 'multiLine',
  checkbox: 'boolean',
  choice: 'pickList',
  'azure-connection': 'connectedService:AzureRM',
  'aws-connection': 'connectedService:AWS',
};
const GROUPS = {
  terraform: 'Terraform',
  guardrails: 'Guardrails',
  stack: 'Stack settings',
  identity: 'Identity',
  identities: 'More identities',
  advanced: 'Advanced',
};

function visibleFor(commands: readonly Command[]): string | undefined {
  const shown = COMMANDS.filter((command) => commands.includes(command));
  return shown.length === COMMANDS.length
    ? undefined
    : shown.map((command) => `command = ${command}`).join(' || ');
}

export function taskManifest(): string {
  const [Major, Minor, Patch] = manifest.version.split('.').map(Number);
  const handlers = (target: string): object => ({ Node20_1: { target }, Node24: { target } });
  const task = {
    id: 'a3033bd2-27e6-4a62-8664-86edfea8bbcf',
    name: 'ApplyGuard',
    friendlyName: 'Apply Guard',
    description: manifest.description,
    helpMarkDown:
      'Each recovery and refusal names its cause and its cure, in the log and in the run summary.',
    category: 'Deploy',
    visibility: ['Build', 'Release'],
    runsOn: ['Agent', 'DeploymentGroup'],
    author: 'Apply Guard',
    version: { Major, Minor, Patch },
    minimumAgentVersion: '3.232.1',
    instanceNameFormat: 'Apply Guard: $(command)',
    groups: Object.entries(GROUPS).map(([name, displayName]) => ({
      name,
      displayName,
      isExpanded: name !== 'advanced' && name !== 'identities',
      visibleRule: visibleFor(INPUTS.flatMap(([, input]) => (input.group === name ? input.commands : []))),
    })),
    inputs: INPUTS.map(([name, input]) => ({
      name,
      // Files are strings, because an empty filePath arrives as the sources directory.
      type: name === 'workingDirectory' ? 'filePath' : WIDGETS[input.type.widget],
      label: input.label,
      helpMarkDown: input.help,
      required: input.required ?? false,
      defaultValue: input.default ?? '',
      groupName: input.group,
      visibleRule: visibleFor(input.commands),
      options: input.type.choices && Object.fromEntries(input.type.choices.map((choice) => [choice, choice])),
    })),
    outputVariables: Object.entries(OUTPUTS).map(([name, description]) => ({ name, description })),
    execution: handlers('dist/azure-pipelines.mjs'),
    postjobexecution: handlers('dist/azure-pipelines-post.mjs'),
  };
  return `${JSON.stringify(task, null, 2)}\n`;
}
