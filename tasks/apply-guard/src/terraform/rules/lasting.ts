import { explainSignIn } from '../../identity/explain.ts';
import type { Reason } from '../../report/reasons.ts';
import { placeOf, textOf } from '../cli/diagnostic.ts';
import { defineRule, type Rule } from './rule.ts';

/** Text is evidence enough for stopping. */
function lasting(reason: Reason, pattern: RegExp, cure: string): Rule {
  return defineRule({
    reason,
    remedy: 'stop',
    match: (error) => (pattern.test(textOf(error)) ? error : undefined),
    evidence: (error) => error,
    advice: ({ summary, detail }) => ({ title: summary, cause: detail, cure }),
  });
}

const signIn: Rule = (error, { claims }) => {
  const finding = explainSignIn(textOf(error), claims);
  return finding && { finding: { ...finding, place: placeOf(error) }, remedy: 'stop' };
};

/** Errors that no retry may follow, whatever `retry-on` says. */
export const VETOES = [
  lasting(
    'state-not-saved',
    /^(Failed to (save|persist|serialize) state|Error saving state)/,
    'Do not apply again yet, as that would fork the state. Keep errored.tfstate private, and push it with "terraform state push errored.tfstate".',
  ),
  lasting(
    'saved-plan-stale',
    /^Saved plan (is stale|does not match the given state)/,
    'Nothing of this plan was applied. Make a new plan, review it, and apply that.',
  ),
  lasting(
    'state-locked',
    /^Error (acquiring|releasing) the state lock/,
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
    /already exists|AlreadyExists|ResourceExistsException/i,
    'Import the existing object into this state, or choose another name.',
  ),
];
