import {
  AzureCliCredential,
  AzurePowerShellCredential,
  ChainedTokenCredential,
  ClientAssertionCredential,
  ClientSecretCredential,
  EnvironmentCredential,
  ManagedIdentityCredential,
  WorkloadIdentityCredential,
  type TokenCredential,
} from '@azure/identity';
import { Halt, messageOf } from '../report/finding.ts';
import type { Run } from '../run.ts';
import { explainSignIn } from './explain.ts';
import { azureIdentity, DEFAULT_LABEL } from './identities.ts';

/** The step's own sign-in to Azure. It masks each token, and explains each failure. */
export function azureCredential(run: Run): TokenCredential {
  const { assertions, log } = run;
  // The library wraps whatever a callback throws, so the step's own finding is kept aside.
  let halt: Halt | undefined;
  const inner = credentialFor(run, (error) => (halt = error instanceof Halt ? error : undefined));
  return {
    async getToken(scopes, options) {
      try {
        // The tenant is the identity's own, whatever a vault's challenge asks for.
        const token = await inner.getToken(scopes, { ...options, tenantId: undefined });
        log.mask([token?.token ?? '']);
        return token;
      } catch (error) {
        throw (
          halt ??
          Halt.failed(
            explainSignIn(messageOf(error), assertions.claims) ?? {
              reason: 'sign-in-failed',
              title: 'The step could not sign in to Azure',
              cause: messageOf(error),
              cure: 'Check the client id, the tenant and the cloud. Without a client id or a service connection, sign in with azure/login or "az login" first.',
            },
          )
        );
      }
    },
  };
}

function credentialFor(
  { assertions, cancelled, environment }: Run,
  onError: (error: unknown) => void,
): TokenCredential {
  const options = { authorityHost: assertions.cloud.login, disableInstanceDiscovery: true };
  const identity = azureIdentity(assertions.identities, DEFAULT_LABEL);
  if (!identity) {
    const { tenantId } = assertions.identities.azure;
    // Not DefaultAzureCredential, which would prefer the machine's managed identity to the login of an earlier step.
    return new ChainedTokenCredential(
      new EnvironmentCredential(options),
      ...(environment.AZURE_FEDERATED_TOKEN_FILE ? [new WorkloadIdentityCredential(options)] : []),
      new AzureCliCredential({ tenantId }),
      new AzurePowerShellCredential({ tenantId }),
    );
  }
  const { tenantId, clientId, proof } = identity;
  if (proof.kind === 'managed') return new ManagedIdentityCredential(clientId ? { clientId } : {});
  if (proof.kind === 'secret') return new ClientSecretCredential(tenantId, clientId, proof.secret, options);
  const assertion = (): Promise<string> =>
    assertions.fresh(identity, cancelled).catch((error: unknown) => {
      onError(error);
      throw error;
    });
  return new ClientAssertionCredential(tenantId, clientId, assertion, options);
}
