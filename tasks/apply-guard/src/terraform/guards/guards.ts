import type { Plan } from '../plan/plan.ts';
import type { Guarded, Objection } from './objection.ts';
import { scramObjections, storedStrangers } from './scram-guard.ts';
import { exclusiveChanges } from './scram-removals.ts';
import { staleReads } from './stale-reads.ts';

/** Every plan passes through here before it is saved or applied, first or later. */
export function objectionsTo(plan: Plan, guarded: Guarded): Objection[] {
  return [
    ...(needsSource(plan) ? scramObjections(plan, guarded) : []),
    ...storedStrangers(plan, guarded),
    ...staleReads(plan).map((finding) => ({ finding, blocks: guarded.request.staleSecretReads === 'fail' })),
  ];
}

/** Parsing the configuration takes time, and most plans are judged without it. */
export function needsSource(plan: Plan): boolean {
  return exclusiveChanges(plan).length > 0;
}
