import { bulleted, type Finding } from '../report/finding.ts';
import type { Claims } from './jwt.ts';

const AZURE_MISMATCH = /\bAADSTS(70021[123]?|70025|7002138)\b/;
const AWS_MISMATCH =
  /Not authorized to perform:? sts:AssumeRoleWithWebIdentity|InvalidIdentityToken(?!.*verification key)/;
const EXPIRED =
  /\bExpired(Authentication)?Token|token (included in the request )?is expired|\bRequestExpired\b|\bAADSTS(700082|70043)\b/;

/** The cause and cure of a cloud's refusal to sign in. `claims` are those of the step's own tokens, by label. */
export function explainSignIn(text: string, claims: ReadonlyMap<string, Claims>): Finding | undefined {
  const said = text.trim();
  if (AZURE_MISMATCH.test(text) || AWS_MISMATCH.test(text)) {
    const tokens = [...claims].map(
      ([label, { issuer = '?', subject = '?', audience = '?' }]) =>
        `${label}: issuer ${issuer}, subject ${subject}, audience ${audience}`,
    );
    return {
      reason: 'federation-mismatch',
      title: "The cloud does not trust this job's OIDC token",
      cause: tokens.length > 0 ? `${said}\nThe tokens that this step holds:\n${bulleted(tokens)}` : said,
      cure: `Give the identity a ${AZURE_MISMATCH.test(text) ? 'federated credential' : 'trust policy and an OIDC provider'} with exactly that issuer, subject and audience. Letter case counts, and on GitHub the subject differs for each branch and environment, and for pull requests.`,
    };
  }
  if (/\bAADSTS700024\b/.test(text)) {
    return {
      reason: 'credentials-expired',
      title: 'Azure was given an OIDC token that had expired',
      cause: `${said}\nAn OIDC token lasts minutes, and this one was fetched once and used again later.`,
      cure:
        claims.size > 0
          ? 'The step keeps its own tokens fresh. Remove oidc_token and oidc_token_file_path from backend and provider blocks, use no "az login" session there, and avoid OpenTofu 1.11.0 to 1.11.2.'
          : 'Give this step the identity, as a client id or a service connection, so that it keeps the token fresh.',
    };
  }
  if (EXPIRED.test(text)) {
    return {
      reason: 'credentials-expired',
      title: 'The credentials expired during the run',
      cause: `${said}\nTemporary credentials that an earlier step put in the environment cannot be renewed.`,
      cure: 'Give this step the identity, as a role ARN, a client id or a service connection, so that it keeps renewing them.',
    };
  }
  return undefined;
}
