import type { Finding } from '../../report/finding.ts';
import { placeOf, type Diagnostic } from '../cli/diagnostic.ts';
import { LASTING, VETOES } from './lasting.ts';
import { inconsistentPlan, networkFault, operationConflict, throttled } from './passing.ts';
import { entraPropagation, grantPropagation, iamPropagation } from './propagation.ts';
import { retryOn } from './retry-on.ts';
import type { Diagnosis, Rule, Situation } from './rule.ts';
import { createRace, deadlock, secretNotFound, versionRace, wrongRegion } from './secrets.ts';

/** The first rule that applies decides. */
const RULES: Rule[] = [
  ...VETOES,
  ...[wrongRegion, deadlock, createRace, versionRace],
  ...[inconsistentPlan, throttled, networkFault, operationConflict],
  ...[iamPropagation, entraPropagation, grantPropagation],
  retryOn,
  secretNotFound,
  ...LASTING,
];

/** One diagnosis for each error, with those that stop the run first, and unsaved state ahead of all. */
export function diagnose(errors: Diagnostic[], situation: Situation): Diagnosis[] {
  const urgency = ({ finding, remedy }: Diagnosis): number =>
    Number(remedy === 'stop') + Number(finding.reason === 'state-not-saved');
  return errors.map((error) => diagnoseOne(error, situation)).sort((a, b) => urgency(b) - urgency(a));
}

function diagnoseOne(error: Diagnostic, situation: Situation): Diagnosis {
  for (const rule of RULES) {
    const diagnosis = rule(error, situation);
    if (diagnosis) return diagnosis;
  }
  return { finding: unexplained(error), remedy: 'stop' };
}

export function unexplained(error: Diagnostic): Finding {
  return { reason: 'terraform-error', title: error.summary, cause: error.detail, place: placeOf(error) };
}
