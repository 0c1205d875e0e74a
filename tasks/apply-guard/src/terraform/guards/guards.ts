import type { TerraformRequest } from '../../inputs/terraform-request.ts';
import type { Finding } from '../../report/finding.ts';
import type { Plan } from '../plan/plan.ts';
import { staleReads } from './stale-reads.ts';

export interface Objection {
  finding: Finding;
  blocks: boolean;
}

/** Every plan passes through here before it is saved or applied, first or later. */
export function objectionsTo(plan: Plan, request: TerraformRequest): Objection[] {
  return staleReads(plan).map((finding) => ({ finding, blocks: request.staleSecretReads === 'fail' }));
}
