import { azureIdentity, BACKEND_LABEL } from '../identity/identities.ts';
import { badInput } from '../inputs/reader.ts';
import type { TerraformRequest } from '../inputs/terraform-request.ts';
import type { Run } from '../run.ts';
import { backendsIn } from './source/load-source.ts';

/** The user's backend settings, with those that choose the backend's own identity. None is secret or short-lived. */
export async function backendSettings(
  { backendConfig, directory }: TerraformRequest,
  run: Run,
): Promise<string[]> {
  const identity = azureIdentity(run.assertions.identities, BACKEND_LABEL);
  if (!identity) return backendConfig;
  const block = (await backendsIn(directory)).get('azurerm');
  if (!block) {
    throw badInput(
      'The step has a backend identity, but the configuration has no azurerm backend. For an s3 backend, set its "profile" to the label of an identity.',
    );
  }
  const { clientId, tenantId, subscriptionId } = identity;
  return [
    // Later settings win, so this is only a default.
    ...(subscriptionId && !block.subscription_id ? [`subscription_id=${subscriptionId}`] : []),
    ...backendConfig,
    ...[
      `client_id=${clientId}`,
      `tenant_id=${tenantId}`,
      'use_oidc=true',
      `oidc_request_token=${BACKEND_LABEL}`,
    ],
  ];
}
