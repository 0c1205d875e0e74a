import { setTimeout as sleep } from 'node:timers/promises';
import { Http, isOk, isPassing, type HttpAnswer, type HttpRequest } from '../http.ts';
import { member, stringsIn } from '../json.ts';
import { delayBefore } from '../process/backoff.ts';
import { Halt } from '../report/finding.ts';
import type { Issuer } from './identities.ts';

const BACKOFF = { firstMs: 250, longestMs: 4000 };
const GITHUB_CURE =
  'Add "permissions: id-token: write" to the job. GitHub gives no OIDC tokens to pull requests from forks, and none exist outside a job.';
const PIPELINES_CURE =
  'The job must reference the service connection in an input of one of its steps, the pipeline must be authorised to use it, and it must use workload identity federation.';

export interface TokenOrder {
  label: string;
  audience: string;
  connectionId?: string;
  /** How long to keep trying while the issuer is down. */
  patienceMs: number;
}

/** Asks the CI system for a new ID token. */
export async function fetchIdToken(issuer: Issuer, order: TokenOrder, stopped: AbortSignal): Promise<string> {
  const onGithub = issuer.protocol === 'github';
  const failure = (cause: string, cure = onGithub ? GITHUB_CURE : PIPELINES_CURE): Halt =>
    Halt.failed({
      reason: 'oidc-token-unavailable',
      title: `There is no OIDC token for the identity "${order.label}"`,
      cause,
      cure,
    });
  if (!issuer.url || !issuer.bearer) throw failure('The job was given no address at which to ask for one.');

  const request = requestFor(issuer, new URL(issuer.url), order);
  const http = new Http(stopped);
  const giveUpAt = Date.now() + order.patienceMs;
  for (let retry = 1; ; retry++) {
    const answer = await http.send(request);
    // An error body of Azure Pipelines has a `value` too, which is no token.
    const token = isOk(answer) ? member(answer.body, onGithub ? 'value' : 'oidcToken') : undefined;
    if (typeof token === 'string' && token) return token;
    if (!isPassing(answer)) throw failure(describe(answer));
    if (Date.now() >= giveUpAt)
      throw failure(
        describe(answer),
        "The CI system's token service seems to be down. Run the step again later.",
      );
    await sleep(delayBefore(retry, BACKOFF), undefined, { signal: stopped });
  }
}

function requestFor(
  { protocol, bearer = '' }: Issuer,
  url: URL,
  { audience, connectionId = '' }: TokenOrder,
): HttpRequest {
  const query =
    protocol === 'github' ? { audience } : { 'api-version': '7.1', serviceConnectionId: connectionId };
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value as string);
  return {
    method: protocol === 'github' ? 'GET' : 'POST',
    url: url.href,
    // Without the second header, Azure Pipelines answers a refusal with a sign-in page.
    headers: { authorization: `Bearer ${bearer}`, 'x-tfs-fedauthredirect': 'Suppress' },
    timeoutMs: 10_000,
  };
}

function describe({ status, body }: HttpAnswer): string {
  if (status === 0) return `The CI system did not answer: ${String(body)}`;
  return `The CI system answered ${status}, and no token. ${stringsIn(member(body, 'message')).join(' ')}`.trim();
}
