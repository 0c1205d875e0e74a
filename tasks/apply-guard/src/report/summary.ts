import { inSeconds } from '../process/backoff.ts';
import { code, codeBlock, collapsed, table, text } from './markdown.ts';
import type { PlanDetails, Report, ReportedFinding, Result } from './report.ts';

const ICONS: Record<Result, string> = {
  succeeded: '✅',
  recovered: '🩹',
  blocked: '🛑',
  failed: '❌',
  cancelled: '⏹️',
};
const MOST_ROWS = 50;
/** GitHub drops a summary of more than 1 MiB. */
const MOST_BYTES = 1_000_000;
const RISKIEST_FIRST = ['delete', 'replace', 'forget', 'update', 'create', 'import', 'move'];

export function verdict({ command, result, reason, attempts }: Report): string {
  const tries = attempts > 1 ? ` after ${attempts} attempts` : '';
  return `Apply Guard: ${command ?? 'the step'} ${result}${tries}${reason && reason !== result ? ` (${reason})` : ''}`;
}

export function renderSummary(report: Report): string {
  const sections = [
    `## ${ICONS[report.result]} ${verdict(report)}`,
    context(report),
    report.plan && counts(report.plan),
    ...report.findings.map(finding),
    report.retries.length > 0 && retries(report),
    ...(report.plan?.changes ? changes(report.plan) : []),
  ].filter((section) => typeof section === 'string');

  let bytes = 0;
  const kept = sections.filter((section) => (bytes += Buffer.byteLength(section) + 2) <= MOST_BYTES);
  if (kept.length < sections.length) kept.push('This summary was cut to fit. The JSON report has the rest.');
  return `${kept.join('\n\n')}\n`;
}

function context({ directory, terraform, durationMs }: Report): string {
  return [
    directory && code(directory),
    terraform?.workspace && `workspace ${code(terraform.workspace)}`,
    terraform && text(`${terraform.product} ${terraform.version}`),
    inSeconds(durationMs),
  ]
    .filter(Boolean)
    .join(' · ');
}

function counts(plan: PlanDetails): string {
  if (!plan.changes) return '**No changes.**';
  return `**Plan:** ${plan.toDestroy} to destroy, ${plan.toChange} to change, ${plan.toAdd} to add.`;
}

function finding({ severity, reason, title, cause, cure, fix, place }: ReportedFinding): string {
  const file = place?.file && `${place.file}:${place.line ?? 1}`;
  return [
    `### ${severity === 'error' ? '❌' : '⚠️'} ${text(title.replaceAll('\n', ' '))}`,
    [reason, place?.address, file].flatMap((each) => (each ? [code(each)] : [])).join(' · '),
    text(cause),
    cure && `**Fix:** ${text(cure)}`,
    fix && codeBlock(fix.code, fix.language),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function retries(report: Report): string {
  const rows = report.retries.map(({ attempt, reasons, waitedMs }) => [
    String(attempt),
    reasons.map(code).join(', '),
    inSeconds(waitedMs),
  ]);
  return table(['Attempt', 'Stopped by', 'Then waited'], rows);
}

function changes({ resources, diff }: PlanDetails): string[] {
  const rows = resources
    .toSorted((a, b) => RISKIEST_FIRST.indexOf(a.action) - RISKIEST_FIRST.indexOf(b.action))
    .slice(0, MOST_ROWS)
    .map(({ action, address }) => [text(action), code(address)]);
  if (resources.length > MOST_ROWS) rows.push(['', `and ${resources.length - MOST_ROWS} more`]);
  return [
    ...(rows.length > 0 ? [table(['Action', 'Resource'], rows)] : []),
    ...(diff ? [collapsed('Full plan', codeBlock(diff, 'hcl'))] : []),
  ];
}
