import type { PlanDetails } from '../../report/report.ts';
import type { Run } from '../../run.ts';
import { creates, destroys, effectiveChanges, verbFor } from './plan.ts';
import type { PlanFile } from './planner.ts';

export function logPlan(file: PlanFile, { log }: Run): PlanFile {
  log.write(`\n${file.contents?.diff ?? 'No changes. Your infrastructure matches the configuration.'}\n`);
  return file;
}

/** Adds a plan to the run's totals. There is more than one only when a secret's first value is written ahead. */
export function recordPlan({ contents }: PlanFile, { record }: Run): PlanDetails {
  const changes = contents ? effectiveChanges(contents.plan) : [];
  const total = (record.plan ??= {
    changes: false,
    toAdd: 0,
    toChange: 0,
    toDestroy: 0,
    resources: [],
    diff: '',
  });
  if (!contents?.plan.applyable) return total;
  total.changes = true;
  total.toAdd += changes.filter(creates).length;
  total.toChange += changes.filter(({ action }) => action === 'update').length;
  total.toDestroy += changes.filter(destroys).length;
  total.resources = [
    ...total.resources,
    ...changes.map((change) => ({ address: change.address, action: verbFor(change) })),
  ];
  total.diff = `${total.diff}\n\n${contents.diff}`.trim();
  return total;
}
