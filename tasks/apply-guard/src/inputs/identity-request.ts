import type { Host } from '../hosts/host.ts';
import { cloudNamed } from '../identity/clouds.ts';
import {
  BACKEND_LABEL,
  DEFAULT_AWS_LABEL,
  DEFAULT_LABEL,
  usesAssertions,
  type Connection,
  type Identities,
  type Identity,
} from '../identity/identities.ts';
import type { Command } from './commands.ts';
import type { InputName } from './definitions.ts';
import type { Entry } from './identity-entries.ts';
import { awsIdentityOf, azureIdentityOf } from './identity-of.ts';
import { IDENTITY_INPUTS, NUMBERED_CONNECTIONS } from './identity.ts';
import { InvalidValue, type ValuesOf } from './input.ts';
import type { InputReader } from './reader.ts';
import { GUID } from './value-types.ts';

type Values = ValuesOf<typeof IDENTITY_INPUTS>;
export type IdentitySource = Pick<Host, 'issuer' | 'connection'>;

/** An entry, with the input that it came from. */
interface Declaration {
  input: InputName;
  cloud: Identity['cloud'];
  entry: Entry;
}

export async function readIdentities(
  reader: InputReader,
  command: Command,
  source: IdentitySource,
): Promise<Identities> {
  const values = reader.read(IDENTITY_INPUTS, command);
  const settingsOf = (id?: string): Connection | undefined => (id ? source.connection?.(id) : undefined);
  const main = settingsOf(values.azureServiceConnection);
  const tenantId = values.azureTenantId ?? main?.parameters.tenantid;
  const cloudName = (main ?? settingsOf(values.backendServiceConnection))?.data.environment;
  const cloud = values.azureCloud ?? (cloudName ? cloudNamed(cloudName) : undefined);
  if (cloudName && !cloud)
    reader.refuse('azureServiceConnection', `is for ${cloudName}, which the step does not support.`);
  if (values.backendTenantId && !values.backendClientId && !values.backendServiceConnection) {
    reader.refuse('backendTenantId', `needs ${reader.nameOf('backendClientId')} as well.`);
  }

  const declarations = [...fromOwnInputs(values), ...(await fromEntries(reader, values, source))];
  const declared = declarations.flatMap(({ input, cloud: kind, entry }) => {
    const build = (): Identity => {
      const settings = settingsOf(entry.connection);
      if (source.connection && !entry.connection)
        throw new InvalidValue(
          'needs a service connection on Azure Pipelines, which gives OIDC tokens for nothing else.',
        );
      if (entry.connection && !settings && input !== 'identities')
        throw new InvalidValue(
          'names a service connection that the agent did not pass on. Check its name and its type.',
        );
      const identity =
        kind === 'aws' ? awsIdentityOf(entry, settings) : azureIdentityOf(entry, settings, tenantId);
      if (kind === 'azure' && entry.label !== DEFAULT_LABEL && !usesAssertions(identity)) {
        throw new InvalidValue(
          'must be a federated or certificate connection. Terraform takes a secret or a managed identity for the default identity only, short of writing it into the plan.',
        );
      }
      return identity;
    };
    return reader.attempt(input, build, input === 'identities' ? `entry "${entry.label}"` : undefined) ?? [];
  });

  const onAzure = declared.filter((each) => each.cloud === 'azure');
  if (onAzure.length > 1 && onAzure.some(({ proof }) => proof.kind === 'secret')) {
    reader.refuse(
      'azureServiceConnection',
      'has a client secret, which Terraform would use for the other Azure identities too. Convert it to workload identity federation.',
    );
  }
  const subscriptionId = values.azureSubscriptionId ?? main?.data.subscriptionid;
  return {
    issuer: source.issuer,
    declared,
    azure: { cloud, tenantId, subscriptionId },
    awsRegion: values.awsRegion,
  };
}

function fromOwnInputs(values: Values): Declaration[] {
  const {
    azureServiceConnection: main,
    backendServiceConnection: backend,
    awsServiceConnection: aws,
  } = values;
  const declarations: Declaration[] = [
    {
      input: main ? 'azureServiceConnection' : 'azureClientId',
      cloud: 'azure',
      entry: {
        label: DEFAULT_LABEL,
        connection: main,
        clientId: values.azureClientId,
        tenantId: values.azureTenantId,
        subscriptionId: values.azureSubscriptionId,
      },
    },
    {
      input: backend ? 'backendServiceConnection' : 'backendClientId',
      cloud: 'azure',
      // The default identity serves the backend too, unless that has one of its own.
      entry: {
        label: BACKEND_LABEL,
        connection: backend === main ? undefined : backend,
        clientId: values.backendClientId,
        tenantId: values.backendTenantId,
      },
    },
    {
      input: aws ? 'awsServiceConnection' : 'awsRoleArn',
      cloud: 'aws',
      entry: { label: DEFAULT_AWS_LABEL, connection: aws, roleArn: values.awsRoleArn },
    },
  ];
  return declarations.filter(({ entry }) => entry.connection ?? entry.clientId ?? entry.roleArn);
}

async function fromEntries(
  reader: InputReader,
  values: Values,
  source: IdentitySource,
): Promise<Declaration[]> {
  if (!values.identities) return [];
  const { readEntries } = await import('./identity-entries.ts');
  const pickers = Object.keys(NUMBERED_CONNECTIONS) as (keyof typeof NUMBERED_CONNECTIONS)[];
  const declare = (entry: Entry): Declaration => {
    const picker = pickers.find((name) => name.toLowerCase() === entry.connection?.toLowerCase());
    const cloud = (entry.roleArn ?? picker?.startsWith('aws')) ? 'aws' : 'azure';
    if (entry.connection && !source.connection)
      throw new InvalidValue(
        'names a service connection, which only Azure Pipelines has. Give it a client-id or a role-arn.',
      );
    if (picker && !values[picker]) throw new InvalidValue(`names ${picker}, which is not set.`);
    if (entry.connection && !picker && !GUID.test(entry.connection)) {
      throw new InvalidValue(
        `names "${entry.connection}", but a task is given connections by id. Set ${pickers[0] ?? ''} to that name, and name that input here.`,
      );
    }
    return {
      input: 'identities',
      cloud,
      entry: { ...entry, connection: picker ? values[picker] : entry.connection },
    };
  };
  return readEntries(reader, values.identities).flatMap(
    (entry) => reader.attempt('identities', () => declare(entry), `entry "${entry.label}"`) ?? [],
  );
}
