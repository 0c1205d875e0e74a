import type { AwsIdentity, AzureIdentity, Connection } from '../identity/identities.ts';
import type { Entry } from './identity-entries.ts';
import { InvalidValue } from './input.ts';

/** An entry's `connection` is an id by now. `settings` are there only if an input of this step names it. */
export function azureIdentityOf(
  entry: Entry,
  settings: Connection | undefined,
  defaultTenant?: string,
): AzureIdentity {
  const { parameters = {}, data = {} } = settings ?? {};
  const { serviceprincipalid: own } = parameters;
  if (own && entry.clientId && own.toLowerCase() !== entry.clientId.toLowerCase()) {
    throw new InvalidValue(
      `is a connection for client ${own}, but the client id given is ${entry.clientId}.`,
    );
  }
  const proof = azureProof(entry, settings);
  const clientId = proof.kind === 'managed' ? (entry.clientId ?? '') : (own ?? entry.clientId);
  const tenantId = entry.tenantId ?? parameters.tenantid ?? defaultTenant;
  if (clientId === undefined) throw new InvalidValue('needs a client-id or a role-arn.');
  if (!tenantId) throw new InvalidValue('needs a tenant id as well.');
  const subscriptionId = entry.subscriptionId ?? data.subscriptionid;
  return { cloud: 'azure', label: entry.label, clientId, tenantId, subscriptionId, proof };
}

function azureProof({ connection }: Entry, settings: Connection | undefined): AzureIdentity['proof'] {
  const scheme = settings?.scheme.toLowerCase() ?? 'workloadidentityfederation';
  const {
    serviceprincipalkey: secret,
    serviceprincipalcertificate: pem,
    authenticationtype,
  } = settings?.parameters ?? {};
  if (scheme === 'workloadidentityfederation') return { kind: 'federated', connectionId: connection };
  if (scheme === 'managedserviceidentity') return { kind: 'managed' };
  if (pem && (!secret || authenticationtype === 'spnCertificate')) return { kind: 'certificate', pem };
  if (secret) return { kind: 'secret', secret };
  throw new InvalidValue(
    `is a connection of the kind ${settings?.scheme ?? ''}, with nothing that the step can sign in with.`,
  );
}

export function awsIdentityOf(
  { label, roleArn, connection }: Entry,
  settings: Connection | undefined,
): AwsIdentity {
  const { username, password, sessiontoken, assumerolearn, rolesessionname, externalid } =
    settings?.parameters ?? {};
  const arn = roleArn ?? assumerolearn;
  const role = arn
    ? { arn, sessionName: rolesessionname ?? 'apply-guard', externalId: externalid }
    : undefined;
  // As in the AWS Toolkit, keys win over useOIDC.
  if (username && password) {
    const proof = {
      kind: 'keys',
      accessKeyId: username,
      secretAccessKey: password,
      sessionToken: sessiontoken,
    } as const;
    return { cloud: 'aws', label, role, proof };
  }
  if (settings && settings.parameters.useoidc?.toLowerCase() !== 'true') {
    throw new InvalidValue(
      'is a connection with neither keys nor "Use OIDC". To use the agent\'s own credentials, leave it out.',
    );
  }
  if (!role) throw new InvalidValue('is an OIDC connection without a role to assume.');
  return { cloud: 'aws', label, role, proof: { kind: 'federated', connectionId: connection } };
}
