import { Halt, messageOf } from '../report/finding.ts';
import type { Log } from '../report/log.ts';
import { CLOUDS, type Cloud } from './clouds.ts';
import type { AzureIdentity, Identities, Identity } from './identities.ts';
import { certificateAssertion, claimsOf, type Claims } from './jwt.ts';

/** Long enough for a hiccup, and short enough that a wrong set-up fails in seconds. */
export const USUAL_PATIENCE_MS = 10_000;

/** Makes the short-lived tokens with which the declared identities sign in, and masks each one. */
export class Assertions {
  /** What the OIDC tokens so far have claimed, by label. */
  readonly claims = new Map<string, Claims>();
  readonly cloud: Cloud;

  constructor(
    readonly identities: Identities,
    private readonly log: Log,
  ) {
    this.cloud = CLOUDS[identities.azure.cloud ?? 'public'];
    // Hosts mask these already, so it is enough to keep them out of reports.
    log.hide(identities.declared.flatMap(lastingSecretsOf));
  }

  audienceOf(identity: Identity): string {
    if (identity.cloud === 'azure') return this.cloud.audience;
    return identity.role?.arn.startsWith('arn:aws-cn:') ? 'sts.amazonaws.com.cn' : 'sts.amazonaws.com';
  }

  async fresh(identity: Identity, stopped: AbortSignal, patienceMs = USUAL_PATIENCE_MS): Promise<string> {
    const { label, proof } = identity;
    let token: string;
    if (identity.cloud === 'azure' && proof.kind === 'certificate') {
      token = this.signed(proof.pem, identity);
    } else {
      const { fetchIdToken } = await import('./issuer.ts');
      const connectionId = proof.kind === 'federated' ? proof.connectionId : undefined;
      const order = { label, connectionId, patienceMs, audience: this.audienceOf(identity) };
      token = await fetchIdToken(this.identities.issuer, order, stopped);
      this.claims.set(label, claimsOf(token));
    }
    this.log.mask([token]);
    return token;
  }

  private signed(pem: string, { label, clientId, tenantId }: AzureIdentity): string {
    try {
      return certificateAssertion(pem, clientId, `${this.cloud.login}/${tenantId}/oauth2/v2.0/token`);
    } catch (error) {
      throw Halt.failed({
        reason: 'sign-in-failed',
        title: `The certificate of the identity "${label}" cannot be used`,
        cause: messageOf(error),
        cure: 'The service connection must hold both the certificate and its unencrypted RSA key, in PEM.',
      });
    }
  }
}

function lastingSecretsOf({ proof }: Identity): string[] {
  if (proof.kind === 'keys') return [proof.secretAccessKey, proof.sessionToken ?? ''];
  if (proof.kind === 'secret') return [proof.secret];
  return proof.kind === 'certificate' ? [proof.pem] : [];
}
