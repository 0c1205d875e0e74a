import { createPrivateKey, randomUUID, sign, X509Certificate } from 'node:crypto';
import { member, stringsIn, tryParseJson } from '../json.ts';

const ASSERTION_SECONDS = 600;

export interface Claims {
  issuer?: string;
  subject?: string;
  audience?: string;
  /** In milliseconds since the epoch. */
  expiresAt?: number;
}

/** Unverified: the step only schedules by these, and quotes them in advice. */
export function claimsOf(token: string): Claims {
  const payload = tryParseJson(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString());
  const [issuer, subject, audience] = ['iss', 'sub', 'aud'].map(
    (name) => stringsIn(member(payload, name))[0],
  );
  const exp = member(payload, 'exp');
  return { issuer, subject, audience, expiresAt: typeof exp === 'number' ? exp * 1000 : undefined };
}

/**
 * The client assertion with which Entra signs in a certificate's owner. It takes the place of an OIDC token,
 * so the private key stays in this process.
 */
export function certificateAssertion(pem: string, clientId: string, tokenEndpoint: string): string {
  const thumbprint = Buffer.from(new X509Certificate(pem).fingerprint.replaceAll(':', ''), 'hex');
  const now = Math.floor(Date.now() / 1000);
  const header = { alg: 'RS256', typ: 'JWT', x5t: thumbprint.toString('base64url') };
  const payload = {
    aud: tokenEndpoint,
    iss: clientId,
    sub: clientId,
    jti: randomUUID(),
    nbf: now,
    exp: now + ASSERTION_SECONDS,
  };
  const signed = [header, payload]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  return `${signed}.${sign('sha256', Buffer.from(signed), createPrivateKey(pem)).toString('base64url')}`;
}
