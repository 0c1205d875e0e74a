import type { CloudId } from './clouds.ts';

export const DEFAULT_LABEL = 'default';
export const BACKEND_LABEL = 'backend';
/** The profile of the default AWS identity. It is not `default`, which the user's own files may define. */
export const DEFAULT_AWS_LABEL = 'apply-guard';

/** Where the job gets its ID tokens. The address and the bearer are missing when the job may not have any. */
export interface Issuer {
  protocol: 'github' | 'azure-pipelines';
  url?: string;
  bearer?: string;
}

/** A service connection's settings, by their names in lower case. */
export interface Connection {
  scheme: string;
  parameters: Record<string, string | undefined>;
  data: Record<string, string | undefined>;
}

export interface Federated {
  kind: 'federated';
  /** On Azure Pipelines, the service connection that the ID token is for. */
  connectionId?: string;
}

export interface AzureIdentity {
  cloud: 'azure';
  label: string;
  /** Empty for a managed identity, which is the machine's own. */
  clientId: string;
  tenantId: string;
  subscriptionId?: string;
  proof:
    | Federated
    | { kind: 'certificate'; pem: string }
    | { kind: 'secret'; secret: string }
    | { kind: 'managed' };
}

export interface AwsKeys {
  kind: 'keys';
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

export interface AwsIdentity {
  cloud: 'aws';
  label: string;
  /** Always set for a federated identity. */
  role?: { arn: string; sessionName: string; externalId?: string };
  proof: Federated | AwsKeys;
}

export type Identity = AzureIdentity | AwsIdentity;

/** All that the identity inputs say. */
export interface Identities {
  issuer: Issuer;
  declared: Identity[];
  azure: { cloud?: CloudId; tenantId?: string; subscriptionId?: string };
  awsRegion?: string;
}

/** Whether it signs in with short-lived assertions, which the step must keep making. */
export function usesAssertions({ proof }: Identity): boolean {
  return proof.kind === 'federated' || proof.kind === 'certificate';
}

export function azureIdentities({ declared }: Identities): AzureIdentity[] {
  return declared.filter((each) => each.cloud === 'azure');
}

export function azureIdentity(identities: Identities, label: string): AzureIdentity | undefined {
  return azureIdentities(identities).find((each) => each.label === label);
}

export function awsIdentities({ declared }: Identities): AwsIdentity[] {
  return declared.filter((each) => each.cloud === 'aws');
}
