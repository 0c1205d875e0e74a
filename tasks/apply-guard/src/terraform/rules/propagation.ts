import type { Diagnostic } from '../cli/diagnostic.ts';
import type { Change } from '../plan/plan.ts';
import { newGrant, newInEntra, newInIam } from './newcomers.ts';
import { defineRule, explained, saying, type Advice } from './rule.ts';

const IAM_UNSEEN =
  /cannot be assumed|sts:AssumeRole on service role|(unable|not able|failed) to assume|could not (be )?assumed?|Invalid principals? in policy|(provided principal was|principals? (is|are)) invalid|invalid principals|MalformedPolicyDocumentException: ?(status code|$)|Invalid IAM Instance Profile|execution role does not have permissions|role .{0,200}(is invalid|does not exist|cannot be found)/i;
export const AWS_DENIED = /\bAccessDenied|UnauthorizedOperation|is not authorized to perform/;
const ENTRA_UNSEEN =
  /PrincipalNotFound|Service ?principal .{0,100}not found in Active Directory|Principal \S+ does not exist in the directory|Request_ResourceNotFound|does not reference a valid application object/i;
export const AZURE_DENIED =
  /ForbiddenByRbac|AuthorizationFailed|AuthorizationPermissionMismatch|does not have (secrets|keys|certificates) \w+ permission|Caller is not authorized to perform action/i;

function tooNew(service: string, wait: string): (created: Change, error: Diagnostic) => Advice {
  return ({ address }, error) =>
    explained(
      error,
      `This run has just written ${address}, and ${service} takes a while to show that everywhere.`,
      `Put a time_sleep of ${wait} between ${address} and what uses it.`,
    );
}

export const iamPropagation = defineRule({
  reason: 'iam-propagation',
  remedy: 'retry',
  backoff: { firstMs: 15_000, longestMs: 60_000 },
  match(error) {
    const text =
      saying(IAM_UNSEEN, /"SERVICE":|:root"/)(error) ??
      saying(AWS_DENIED, /explicit deny|service control policy/i)(error);
    return text === undefined ? undefined : { error, text };
  },
  evidence: ({ error, text }, situation) => newInIam(error, text, situation, !IAM_UNSEEN.test(text)),
  advice: tooNew('IAM', '15s'),
});

export const entraPropagation = defineRule({
  reason: 'entra-propagation',
  remedy: 'retry',
  backoff: { firstMs: 40_000, longestMs: 120_000 },
  match: (error) => (saying(ENTRA_UNSEEN)(error) ? error : undefined),
  evidence: newInEntra,
  advice: tooNew('Entra', '60s'),
});

export const grantPropagation = defineRule({
  reason: 'role-assignment-propagation',
  remedy: 'retry',
  backoff: { firstMs: 60_000, longestMs: 300_000 },
  match: saying(AZURE_DENIED),
  evidence: newGrant,
  advice: tooNew('Azure', '120s'),
});
