import { inSeconds } from '../process/backoff.ts';
import { code, codeBlock, collapsed, table, text } from './markdown.ts';
import type { Report, ReportedFinding, Result } from './report.ts';
import { workDone, type WorkDone } from './work-done.ts';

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

export function verdict({ command, result, reason, attempts }: Report): string {
  const tries = attempts > 1 ? ` after ${attempts} attempts` : '';
  return `Apply Guard: ${command ?? 'the step'} ${result}${tries}${reason && reason !== result ? ` (${reason})` : ''}`;
}

export function renderSummary(report: Report): string {
  const work = workDone(report);
  const sections = [
    `## ${ICONS[report.result]} ${verdict(report)}`,
    context(report),
    work && `**${text(work.counts)}** ${text(work.note ?? '')}`.trim(),
    ...report.findings.map(finding),
    report.retries.length > 0 && retries(report),
    ...(work ? details(work) : []),
  ].filter((section) => typeof section === 'string');

  let bytes = 0;
  const kept = sections.filter((section) => (bytes += Buffer.byteLength(section) + 2) <= MOST_BYTES);
  if (kept.length < sections.length) kept.push('This summary was cut to fit. The JSON report has the rest.');
  return `${kept.join('\n\n')}\n`;
}

function context({ directory, terraform, scram, stack, durationMs }: Report): string {
  const subject = scram?.clusterArn ?? stack?.id ?? directory;
  return [
    subject && code(subject),
    terraform?.workspace && `workspace ${code(terraform.workspace)}`,
    terraform && text(`${terraform.product} ${terraform.version}`),
    inSeconds(durationMs),
  ]
    .filter(Boolean)
    .join(' · ');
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

function details({ rows, diff }: WorkDone): string[] {
  const shown = rows.slice(0, MOST_ROWS).map(({ action, subject }) => [text(action), code(subject)]);
  if (rows.length > MOST_ROWS) shown.push(['', `and ${rows.length - MOST_ROWS} more`]);
  return [
    ...(shown.length > 0 ? [table(['Action', 'Resource'], shown)] : []),
    ...(diff ? [collapsed('Full plan', codeBlock(diff, 'hcl'))] : []),
  ];
}
