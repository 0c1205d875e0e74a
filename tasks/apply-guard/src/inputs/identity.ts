import { CLOUD_IDS, cloudNamed } from '../identity/clouds.ts';
import { parseArn } from './arn.ts';
import { SCRAM_COMMANDS, STACK_COMMANDS, TERRAFORM_COMMANDS, type Command } from './commands.ts';
import { optional, type Input } from './input.ts';
import { guid, line, matching, shaped, yamlText } from './value-types.ts';

const ON_AZURE = [...TERRAFORM_COMMANDS, ...STACK_COMMANDS];
const ON_AWS = [...TERRAFORM_COMMANDS, ...SCRAM_COMMANDS];

export const tenant = matching('id', "a tenant's GUID or domain name", /^[a-z\d][a-z\d.-]*$/i);
export const roleArn = shaped(
  'arn',
  'an ARN such as arn:aws:iam::<account>:role/<name>',
  (text) => parseArn('role', text)?.text,
);
const cloud = {
  ...shaped(CLOUD_IDS.join('|'), `one of ${CLOUD_IDS.join(', ')}`, cloudNamed),
  choices: CLOUD_IDS,
  widget: 'choice' as const,
};

function picker(
  widget: 'azure-connection' | 'aws-connection',
  label: string,
  help: string,
  commands: readonly Command[],
): Input<string | undefined> {
  return optional(
    { ...line('connection'), widget },
    { label, help, group: 'identity', commands, only: 'azure-pipelines' },
  );
}

function numbered(cloudName: 'Azure' | 'AWS', number: number): Input<string | undefined> {
  const widget = cloudName === 'Azure' ? 'azure-connection' : 'aws-connection';
  const help = 'A service connection for an entry of `identities` to name.';
  return {
    ...picker(widget, `${cloudName} connection ${number}`, help, TERRAFORM_COMMANDS),
    group: 'identities',
  };
}

export const NUMBERED_CONNECTIONS = {
  azureServiceConnection1: numbered('Azure', 1),
  azureServiceConnection2: numbered('Azure', 2),
  azureServiceConnection3: numbered('Azure', 3),
  azureServiceConnection4: numbered('Azure', 4),
  awsServiceConnection1: numbered('AWS', 1),
  awsServiceConnection2: numbered('AWS', 2),
  awsServiceConnection3: numbered('AWS', 3),
};

export const IDENTITY_INPUTS = {
  azureServiceConnection: picker(
    'azure-connection',
    'Azure connection',
    'The default Azure identity: federated, secret, certificate or managed.',
    ON_AZURE,
  ),
  backendServiceConnection: picker(
    'azure-connection',
    'Backend connection',
    'The identity for the `azurerm` backend, if it differs from the default one.',
    TERRAFORM_COMMANDS,
  ),
  awsServiceConnection: picker(
    'aws-connection',
    'AWS connection',
    'The default AWS identity: an AWS Toolkit connection with keys, an assumed role or OIDC.',
    ON_AWS,
  ),
  azureClientId: optional(guid, {
    label: 'Azure client id',
    help: "The default Azure identity, which signs in with the job's OIDC token. With no identity inputs, the credentials in the environment are used.",
    group: 'identity',
    commands: ON_AZURE,
  }),
  azureTenantId: optional(tenant, {
    label: 'Azure tenant id',
    help: 'The tenant of every Azure identity that does not give its own.',
    group: 'identity',
    commands: ON_AZURE,
  }),
  azureSubscriptionId: optional(guid, {
    label: 'Azure subscription id',
    help: "The default subscription. It wins over a service connection's.",
    group: 'identity',
    commands: ON_AZURE,
  }),
  azureCloud: optional(cloud, {
    label: 'Azure cloud',
    help: "The Azure cloud, also by its own name, such as `AzureUSGovernment`. By default a service connection's, else `public`.",
    group: 'identity',
    commands: ON_AZURE,
  }),
  backendClientId: optional(guid, {
    label: 'Backend client id',
    help: 'The identity for the `azurerm` backend, if it differs from the default one.',
    group: 'identity',
    commands: TERRAFORM_COMMANDS,
  }),
  backendTenantId: optional(tenant, {
    label: 'Backend tenant id',
    help: "The tenant of the backend's identity, if it differs.",
    group: 'identity',
    commands: TERRAFORM_COMMANDS,
  }),
  awsRoleArn: optional(roleArn, {
    label: 'AWS role ARN',
    help: "The default AWS identity: a role to assume with the job's OIDC token, or through the AWS service connection.",
    group: 'identity',
    commands: ON_AWS,
  }),
  awsRegion: optional(matching('region', 'a region such as eu-west-1', /^[a-z]+(-[a-z]+)+-\d+$/), {
    label: 'AWS region',
    help: "The default AWS region. SCRAM commands use the cluster's.",
    group: 'identity',
    commands: ON_AWS,
  }),
  identities: optional(yamlText, {
    label: 'Identities',
    help: 'More identities, as a YAML map from a label to `client-id` (with optional `tenant-id` and `subscription-id`) or to `role-arn`. On Azure Pipelines each also has a `connection`.',
    group: 'identities',
    commands: TERRAFORM_COMMANDS,
  }),
  ...NUMBERED_CONNECTIONS,
};
