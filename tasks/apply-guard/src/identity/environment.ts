import { toJson } from '../json.ts';
import {
  awsIdentities,
  azureIdentities,
  azureIdentity,
  BACKEND_LABEL,
  DEFAULT_AWS_LABEL,
  DEFAULT_LABEL,
  usesAssertions,
  type Identities,
} from './identities.ts';

/** Each of these beats the request URL, with no fallback, and so turns refresh off. */
const AZURE_CREDENTIALS =
  /^(ARM_OIDC_TOKEN(_FILE_PATH)?|ARM_CLIENT_(SECRET|CERTIFICATE)\w*|ARM_USE_AKS_WORKLOAD_IDENTITY)$/i;
/** Each of these beats every label, or contradicts the client id that the step sets. */
const AZURE_CHOICES = /^(ARM_ADO_PIPELINE_|ARM_OIDC_AZURE_|AZURESUBSCRIPTION_)SERVICE_CONNECTION_ID$/i;
const AZURE_DEFAULTS = /^(ARM_(CLIENT|TENANT)_ID_FILE_PATH|AZURE_CLIENT_ID|AZURE_FEDERATED_TOKEN_FILE)$/i;
/** The backend prefers these to any identity. */
const STORAGE_KEYS = /^ARM_(ACCESS_KEY|SAS_TOKEN)$/i;
const AWS_CREDENTIALS =
  /^AWS_(ACCESS_KEY(_ID)?|SECRET_(ACCESS_)?KEY|(SESSION|SECURITY)_TOKEN|WEB_IDENTITY_TOKEN_FILE|ROLE_ARN|DEFAULT_PROFILE)$/i;
/** With these, a program could get a token for any identity that trusts the job. */
const HOST_SECRETS = /^(ACTIONS_ID_TOKEN_REQUEST_(URL|TOKEN)|SYSTEM_(ACCESSTOKEN|OIDCREQUESTURI))$/i;

export interface Supplies {
  brokerUrl?: string;
  awsConfigFile?: string;
}

/** The names of the variables that would take the place of a declared identity. */
export function leftoversIn(environment: NodeJS.ProcessEnv, identities: Identities): string[] {
  const patterns = [
    ...(azureIdentities(identities).length > 0 ? [AZURE_CHOICES] : []),
    ...(azureIdentity(identities, DEFAULT_LABEL) ? [AZURE_CREDENTIALS, AZURE_DEFAULTS] : []),
    ...(azureIdentity(identities, BACKEND_LABEL) ? [STORAGE_KEYS] : []),
    ...(hasDefaultAws(identities) ? [AWS_CREDENTIALS] : []),
  ];
  return Object.keys(environment).filter(
    (name) => environment[name] && patterns.some((pattern) => pattern.test(name)),
  );
}

/** A variable through which the default Azure identity comes from the environment, and that cannot work beside the declared ones. */
export function clashIn(environment: NodeJS.ProcessEnv, identities: Identities): string | undefined {
  if (identities.declared.length === 0 || azureIdentity(identities, DEFAULT_LABEL)) return undefined;
  const credential = Object.keys(environment).find(
    (name) => environment[name] && AZURE_CREDENTIALS.test(name),
  );
  if (credential) return azureIdentities(identities).length > 0 ? credential : undefined;
  return /^(true|1)$/i.test(environment.ARM_USE_OIDC ?? '') && environment.ARM_CLIENT_ID
    ? 'ARM_USE_OIDC'
    : undefined;
}

/** Terraform's environment. Nothing in it is frozen into a plan, so addresses and secrets go here and nowhere else. */
export function environmentFor(
  inherited: NodeJS.ProcessEnv,
  identities: Identities,
  supplies: Supplies,
): NodeJS.ProcessEnv {
  const { azure, awsRegion, declared } = identities;
  const leftovers = leftoversIn(inherited, identities);
  const kept = Object.entries(inherited).filter(
    ([name]) => !leftovers.includes(name) && !(declared.length > 0 && HOST_SECRETS.test(name)),
  );
  const own = Object.entries({
    ARM_TENANT_ID: azure.tenantId,
    ARM_SUBSCRIPTION_ID: azure.subscriptionId,
    ARM_ENVIRONMENT: azure.cloud,
    ...defaultAzure(identities),
    ...(supplies.brokerUrl && brokerAt(supplies.brokerUrl)),
    TF_VAR_apply_guard_identities: idsByLabel(identities),
    AWS_CONFIG_FILE: supplies.awsConfigFile,
    AWS_SDK_LOAD_CONFIG: supplies.awsConfigFile && '1',
    AWS_PROFILE: hasDefaultAws(identities) ? DEFAULT_AWS_LABEL : undefined,
    AWS_REGION: awsRegion,
    AWS_DEFAULT_REGION: awsRegion,
  }).filter(([, value]) => value !== undefined);
  return Object.fromEntries([...kept, ...own]);
}

function defaultAzure(identities: Identities): NodeJS.ProcessEnv {
  const identity = azureIdentity(identities, DEFAULT_LABEL);
  if (!identity) return {};
  const { clientId, proof } = identity;
  return {
    ARM_CLIENT_ID: clientId,
    ARM_CLIENT_SECRET: proof.kind === 'secret' ? proof.secret : undefined,
    ARM_USE_OIDC: String(usesAssertions(identity)),
    ARM_USE_MSI: String(proof.kind === 'managed'),
  };
}

function brokerAt(url: string): NodeJS.ProcessEnv {
  return {
    ARM_OIDC_REQUEST_URL: url,
    ARM_OIDC_REQUEST_TOKEN: DEFAULT_LABEL,
    // Clients of this one append "&audience=", and clients of the next append "?".
    ACTIONS_ID_TOKEN_REQUEST_URL: `${url}?api-version=2.0`,
    SYSTEM_OIDCREQUESTURI: url,
    ACTIONS_ID_TOKEN_REQUEST_TOKEN: DEFAULT_LABEL,
  };
}

/** So that HCL need not repeat what a service connection knows. Terraform ignores it unless the variable is declared. */
function idsByLabel(identities: Identities): string | undefined {
  const { azure } = identities;
  const ids = azureIdentities(identities).map(
    ({ label, clientId, tenantId, subscriptionId = azure.subscriptionId ?? null }) => [
      label,
      { client_id: clientId, tenant_id: tenantId, subscription_id: subscriptionId },
    ],
  );
  return ids.length > 0 ? toJson(Object.fromEntries(ids)) : undefined;
}

function hasDefaultAws(identities: Identities): boolean {
  return awsIdentities(identities).some(({ label }) => label === DEFAULT_AWS_LABEL);
}
