import { STACK_COMMANDS, TEMPLATE_COMMANDS } from './commands.ts';
import { optional, withDefault } from './input.ts';
import {
  atCommas,
  boolean,
  choice,
  guid,
  line,
  list,
  matching,
  refuseUnexpanded,
  yamlText,
} from './value-types.ts';

// A name of dots alone would change the path of a request.
const azureName = matching(
  'name',
  'up to 90 letters, digits and the characters -_.()',
  /^(?!\.+$)[\p{L}\p{N}_.()-]{1,90}$/u,
);

export const STACK_INPUTS = {
  stackName: optional(azureName, {
    label: 'Stack name',
    help: 'The name of the deployment stack.',
    commands: STACK_COMMANDS,
    required: true,
  }),
  scope: withDefault(choice(['resourceGroup', 'subscription', 'managementGroup'] as const), 'resourceGroup', {
    label: 'Scope',
    help: 'Where the stack lives.',
    commands: STACK_COMMANDS,
  }),
  resourceGroupName: optional(azureName, {
    label: 'Resource group',
    help: "The stack's resource group, for that scope.",
    commands: STACK_COMMANDS,
  }),
  managementGroupId: optional(azureName, {
    label: 'Management group',
    help: "The stack's management group, for that scope.",
    commands: STACK_COMMANDS,
  }),
  location: optional(line('region'), {
    label: 'Location',
    help: 'Where Azure keeps the stack itself. Needed at subscription and management group scope.',
    commands: STACK_COMMANDS,
  }),
  templateFile: optional(line('file'), {
    label: 'Template',
    help: 'An ARM JSON or `.bicep` file. A `.bicepparam` file brings its own.',
    commands: TEMPLATE_COMMANDS,
  }),
  parametersFile: optional(line('file'), {
    label: 'Parameters file',
    help: 'A JSON parameter file, or a `.bicepparam` file.',
    commands: TEMPLATE_COMMANDS,
  }),
  parameters: withDefault(yamlText, '', {
    label: 'Parameters',
    help: 'A map of parameters in JSON or YAML, typed by the template. They win over the file.',
    commands: TEMPLATE_COMMANDS,
  }),
  actionOnUnmanage: optional(choice(['detachAll', 'deleteResources', 'deleteAll'] as const), {
    label: 'Action on unmanage',
    help: 'What happens to what leaves the stack. `deleteAll` also deletes resource groups and management groups.',
    commands: STACK_COMMANDS,
    required: true,
  }),
  removedSecrets: withDefault(choice(['soft-delete', 'keep'] as const), 'soft-delete', {
    label: 'Removed secrets',
    help: 'What happens to a Key Vault secret that leaves a stack which deletes. It is never purged.',
    group: 'stack',
    commands: STACK_COMMANDS,
  }),
  denySettingsMode: withDefault(choice(['none', 'denyDelete', 'denyWriteAndDelete'] as const), 'none', {
    label: 'Deny settings',
    help: "What others may not do to the stack's resources.",
    group: 'stack',
    commands: TEMPLATE_COMMANDS,
  }),
  denySettingsExcludedPrincipals: withDefault(
    list('id', (item) => guid.parse(item), atCommas),
    '',
    {
      label: 'Excluded principals',
      help: 'The object ids of principals that the deny settings leave out.',
      group: 'stack',
      commands: TEMPLATE_COMMANDS,
    },
  ),
  denySettingsExcludedActions: withDefault(list('action', refuseUnexpanded, atCommas), '', {
    label: 'Excluded actions',
    help: 'Management actions that the deny settings leave out.',
    group: 'stack',
    commands: TEMPLATE_COMMANDS,
  }),
  denySettingsApplyToChildScopes: withDefault(boolean, 'false', {
    label: 'Deny in child scopes',
    help: 'Whether the deny settings also cover child resources.',
    group: 'stack',
    commands: TEMPLATE_COMMANDS,
  }),
  tags: withDefault(yamlText, '', {
    label: 'Tags',
    help: 'Tags for the stack itself: a map in JSON or YAML, or one `name=value` a line.',
    group: 'stack',
    commands: TEMPLATE_COMMANDS,
  }),
  description: optional(
    { ...yamlText, placeholder: 'text' },
    {
      label: 'Description',
      help: 'A description of the stack.',
      group: 'stack',
      commands: TEMPLATE_COMMANDS,
    },
  ),
  bypassStackOutOfSyncError: withDefault(boolean, 'false', {
    label: 'Bypass out-of-sync error',
    help: "Go on although Azure doubts the stack's list of resources. Check that list first.",
    group: 'stack',
    commands: STACK_COMMANDS,
  }),
};
