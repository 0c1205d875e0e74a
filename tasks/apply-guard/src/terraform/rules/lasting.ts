import { explainSignIn } from '../../identity/explain.ts';
import type { Reason } from '../../report/reasons.ts';
import { placeOf } from '../cli/diagnostic.ts';
import { describeLock, lockIn, RELEASE_FAILED } from '../state/lock.ts';
import { AWS_DENIED, AZURE_DENIED } from './propagation.ts';
import { defineRule, unwrapped, type Rule } from './rule.ts';

/** Text is evidence enough for stopping. */
function lasting(reason: Reason, pattern: RegExp, cure: string): Rule {
  return defineRule({
    reason,
    remedy: 'stop',
    match: (error) => (pattern.test(unwrapped(error)) ? error : undefined),
    evidence: (error) => error,
    advice: ({ summary, detail }) => ({ title: summary, cause: detail, cure }),
  });
}

const signIn: Rule = (error, { claims }) => {
  const finding = explainSignIn(unwrapped(error), claims);
  return finding && { finding: { ...finding, place: placeOf(error) }, remedy: 'stop' };
};

const heldLock = defineRule({
  reason: 'state-locked',
  remedy: 'stop',
  match: lockIn,
  evidence: (lock) => lock,
  advice: (lock) => ({
    title: 'Another run holds the state lock',
    cause: describeLock(lock, Date.now()),
    cure: 'Wait for that run, or raise the lock timeout. The step never breaks a lock. Only once you know that its holder has ended, run:',
    fix: { language: 'shell', code: `terraform force-unlock ${lock.id}` },
  }),
});

/** Errors that no retry may follow, whatever `retry-on` says. */
export const VETOES = [
  lasting(
    'state-not-saved',
    /^(Failed to (save|persist|serialize|create local) state|Error saving state)/,
    'Do not apply again yet, as that would fork the state. Keep errored.tfstate private, and push it with "terraform state push errored.tfstate".',
  ),
  lasting(
    'saved-plan-stale',
    /^Saved plan (is stale|does not match the given state)/,
    'Nothing of this plan was applied. Make a new plan, review it, and apply that.',
  ),
  heldLock,
  lasting(
    'state-locked',
    RELEASE_FAILED,
    'This run may have left its own lock behind. If the next run names it, release it with "terraform force-unlock" and the id shown there.',
  ),
  lasting(
    'state-locked',
    /^Error acquiring the state lock/,
    'Wait for the run that holds the lock, or raise the lock timeout. Use "terraform force-unlock" only once you know that run has ended.',
  ),
  lasting(
    'inconsistent-result',
    /^Provider produced inconsistent result after apply/,
    'The object may exist outside the state. Find it, and import or delete it, before you apply again.',
  ),
  signIn,
  lasting(
    'already-exists',
    /already ?exists?|(Resource|RoleAssignment)Exists|needs to be imported|AlreadyOwnedByYou|\.Duplicate\b/i,
    'Import the existing object into this state, or choose another name.',
  ),
];

/** Common errors that a person must fix. They come last, so evidence or `retry-on` can still make one passing. */
export const LASTING = [
  lasting(
    'secret-scheduled-for-deletion',
    /secret with this name is already scheduled for deletion/i,
    'A deleted secret keeps its name for 7 to 30 days. Restore it with "aws secretsmanager restore-secret" and import it, or choose another name.',
  ),
  lasting(
    'access-denied',
    new RegExp(`${AWS_DENIED.source}|${AZURE_DENIED.source}|ForbiddenByFirewall`),
    'Nothing that this run created explains it. Grant the identity the action that the message names, or let the agent through the firewall.',
  ),
  lasting(
    'sign-in-failed',
    /No valid credential sources found|unable to build authorizer|Please run 'az login'|\bAADSTS\d+|InvalidClientTokenId/,
    'Give the step an identity, or sign in to the cloud in an earlier step. Check its ids against the message.',
  ),
  lasting(
    'quota-exceeded',
    /Quota ?Exceeded|exceeding approved|(?<!Request|rate ?)LimitExceeded/i,
    'Ask the cloud for a higher quota, or free some of it.',
  ),
  lasting(
    'variable-missing',
    /^No value for required variable/,
    'Give it a value in the variables input, in a variable file, or as TF_VAR_<name>.',
  ),
  lasting(
    'init-needed',
    /^(Inconsistent dependency lock file|Backend (configuration changed|initialization required)|Module not installed|Required plugins are not installed)|does not match configured version constraint|(doesn't|does not) match any of the checksums/,
    'Let the step run init. For a changed backend, give it -reconfigure or -migrate-state. For the lock file, commit the result of "terraform init -upgrade" and "terraform providers lock" with every platform.',
  ),
];
