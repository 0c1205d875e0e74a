import { defineRule, explained, saying } from './rule.ts';

const NETWORK_FAULT =
  /Client\.Timeout|i\/o timeout|TLS handshake timeout|deadline exceeded|timed out|connection (was )?(reset|refused)|\bEOF\b|server misbehaving|temporary failure in name resolution|could not resolve host|no such host|network is unreachable|hung up unexpectedly|RPC failed|stream error|GOAWAY|Bad Gateway|Service Unavailable|Gateway Time-?out|Internal Server Error|(response code|returned error|StatusCode)[:=] ?50[0234]\b|request failed after \d+ attempts/i;
const LASTING_DOWNLOAD_FAULT =
  /\bx509:|certificate signed|incorrect checksum|checksum list has|any of the checksums|\b40[134] (Unauthorized|Forbidden|Not Found)|Authentication failed|Permission denied/i;
// The codes keep their letter case, so that a resource named after throttling is not taken for it.
const THROTTLED =
  /\bThrottl(ing|ed)(Exception\b|"?:)|Requests?Throttled|Rate exceeded|RequestLimitExceeded|Too ?Many ?Requests|\bSlowDown\b|[rR]ate ?[lL]imit ?[eE]xceeded|(StatusCode[:=] ?|unexpected status |Error )429\b/;
const AZURE_CONFLICT =
  /AnotherOperationInProgress|CanceledAndSupersededDueToAnotherOperation|OperationPreempted|ReferencedResourceNotProvisioned|\bRetryableError\b|ConflictingServerOperation|ConflictingConcurrentWriteNotAllowed|StorageAccountOperationInProgress|another operation .{0,40}is (already )?(in progress|pending)|there'?s an in.progress .{0,40}operation|conflicted with an ongoing operation|while in provisioning state/i;

export const networkFault = defineRule({
  reason: 'init-network-fault',
  remedy: 'retry',
  backoff: { firstMs: 2000, longestMs: 30_000 },
  match: saying(NETWORK_FAULT, LASTING_DOWNLOAD_FAULT),
  // In an apply, a call that timed out may have created something.
  evidence: (text, { phase }) => (phase === 'init' ? text : undefined),
  advice: (_text, error) =>
    explained(
      error,
      "A registry, a module's source or the backend could not be reached.",
      'Cache or mirror providers and modules. If every try fails, check the proxy and the firewall.',
    ),
});

export const throttled = defineRule({
  reason: 'throttled',
  remedy: 'retry',
  backoff: { firstMs: 10_000, longestMs: 120_000 },
  // Azure answers 429 for a spent quota too.
  match: saying(THROTTLED, /QuotaExceeded|additional quota|exceeding approved|reached the maximum/i),
  evidence: (text, { phase }) => (phase === 'setup' ? undefined : text),
  advice: (_text, error) =>
    explained(
      error,
      'The service turned the call away because of its rate limit.',
      'Lower -parallelism, or run fewer pipelines against this account at once.',
    ),
});

export const operationConflict = defineRule({
  reason: 'operation-conflict',
  remedy: 'retry',
  backoff: { firstMs: 15_000, longestMs: 120_000 },
  match: saying(AZURE_CONFLICT),
  evidence: (text, { phase }) => (phase === 'apply' ? text : undefined),
  advice: (_text, error) =>
    explained(
      error,
      'Azure was still busy with another change to the same resource, or to its parent.',
      'Order the changes that share a parent, such as the subnets of one network, with depends_on.',
    ),
});

export const inconsistentPlan = defineRule({
  reason: 'inconsistent-final-plan',
  remedy: 'retry',
  match: saying(/^Provider produced inconsistent final plan/),
  evidence: (text, { phase }) => (phase === 'apply' ? text : undefined),
  advice: (_text, error) =>
    explained(
      error,
      'Terraform stopped before it touched that resource.',
      'Upgrade the provider, or keep values that are unknown until apply out of the attribute that it names.',
    ),
});
