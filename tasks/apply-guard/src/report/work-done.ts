import {
  changesAssociations,
  type PlanDetails,
  type Report,
  type ScramDetails,
  type StackDetails,
} from './report.ts';

/** What a command did or would do, in the one shape that the summary draws. All of it is plain text. */
export interface WorkDone {
  /** Riskiest first. */
  counts: string;
  note?: string;
  rows: { action: string; subject: string }[];
  diff?: string;
}

const RISKIEST_FIRST = [
  'failed',
  'still live',
  'delete',
  'deleted',
  'soft-delete',
  'soft-deleted',
  'removed',
  'replace',
  'forget',
  'detach',
  'detached',
  'update',
  'review',
  'create',
  'added',
  'import',
  'move',
  'unchanged',
];

export function workDone({ plan, scram, stack }: Report): WorkDone | undefined {
  const work = (plan && planned(plan)) ?? (scram && associations(scram)) ?? (stack && departures(stack));
  const risk = ({ action }: WorkDone['rows'][number]): number => RISKIEST_FIRST.indexOf(action);
  // The summary names the stack, so its resources need not repeat its scope.
  const scope = stack?.id.replace(/Microsoft\.Resources\/deploymentStacks\/[^/]+$/, '').toLowerCase() ?? '';
  const rows = work?.rows.map(({ action, subject }) => ({
    action,
    subject: subject.toLowerCase().startsWith(scope) ? subject.slice(scope.length) : subject,
  }));
  return work && rows && { ...work, rows: rows.sort((a, b) => risk(a) - risk(b)) };
}

/** Whether something is lost by it. */
export function isRisky(action: string): boolean {
  return RISKIEST_FIRST.slice(0, RISKIEST_FIRST.indexOf('replace') + 1).includes(action);
}

function planned({ changes, resources, diff }: PlanDetails): WorkDone {
  if (!changes) return { counts: 'No changes.', rows: [] };
  const rows = resources.map(({ action, address }) => ({ action, subject: address }));
  return {
    counts:
      rows.length > 0
        ? `Plan: ${tally(rows, 'to ')}.`
        : 'Plan: no resource changes, but the diff has others.',
    rows,
    diff,
  };
}

function associations(scram: ScramDetails): WorkDone {
  const rows = scram.secrets.map(({ outcome, arn }) => ({ action: outcome, subject: arn }));
  const changed = changesAssociations(scram) && !scram.dryRun;
  return {
    counts: `${scram.dryRun ? 'Dry run, so nothing was changed. It would have' : 'Secrets'}: ${tally(rows)}.`,
    note: changed ? 'Brokers can take up to 10 minutes to see a change.' : undefined,
    rows,
  };
}

function departures({ deleted, detached, softDeleted, stillLive }: StackDetails): WorkDone | undefined {
  const secrets = new Set([...softDeleted, ...stillLive]);
  const rows = Object.entries({
    deleted,
    'soft-deleted': softDeleted,
    'still live': stillLive,
    detached: detached.filter((id) => !secrets.has(id)),
  }).flatMap(([action, ids]) => ids.map((subject) => ({ action, subject })));
  return rows.length > 0 ? { counts: `Left the stack: ${tally(rows)}.`, rows } : undefined;
}

function tally(rows: WorkDone['rows'], before = ''): string {
  const counts = RISKIEST_FIRST.flatMap((kind) => {
    const count = rows.filter(({ action }) => action === kind).length;
    return count > 0 ? `${count} ${before}${kind}` : [];
  });
  return counts.join(', ') || 'none';
}
