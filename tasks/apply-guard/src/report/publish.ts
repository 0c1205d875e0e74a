import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Annotation, Host, StepOutput } from '../hosts/host.ts';
import { stringsIn, toJson } from '../json.ts';
import { drawReport } from './draw-report.ts';
import { messageOf, type Finding } from './finding.ts';
import { fixedOutputs } from './fixed-outputs.ts';
import { inert, visible } from './inert.ts';
import type { Log } from './log.ts';
import type { NamedOutput, RunRecord } from './record.ts';
import { tracesOf } from './redactor.ts';
import type { Report, ReportedFinding } from './report.ts';
import { asText, fitted } from './step-outputs.ts';
import { renderSummary, verdict } from './summary.ts';

/** Hands the finished run to the host: masks first, then the comment, annotations, files, outputs and the result. */
export async function publish(record: RunRecord, host: Host, log: Log): Promise<void> {
  for (const output of record.outputs.filter(({ sensitive }) => sensitive)) {
    for (const line of masksFor(output)) host.mask(line);
  }
  const draw = (): Report => drawReport(record, host.sourceRoot, (text) => log.redact(text));
  const draft = draw();
  const { outputs, warning } = fitted(stepOutputs(draft, record), host.outputRoom);
  for (const finding of [warning, await commentIfWanted(draft, record, host, log)])
    if (finding) record.warn(finding);
  // Drawing redacts the whole diff, so it is repeated only if something may have been added.
  const report = warning || record.comment ? draw() : draft;
  annotate(report, host);

  let folder: string | undefined;
  const save = async (wanted: string | undefined, name: string, content: string): Promise<string> => {
    try {
      if (wanted) await mkdir(dirname(wanted), { recursive: true });
      const path =
        wanted ?? join((folder ??= await mkdtemp(join(host.tempDirectory, 'apply-guard-report-'))), name);
      await writeFile(path, content);
      return path;
    } catch (error) {
      // The work is done by now, and its result must still reach the host.
      log.write(`Could not write ${name}: ${messageOf(error)}`);
      return wanted ? save(undefined, name, content) : '';
    }
  };
  const summary = renderSummary(report);
  const reportFile = await save(record.reportFile, 'report.json', `${toJson(report, 2)}\n`);
  host.publishSummary(summary, await save(record.summaryFile, 'apply-guard.md', summary));

  for (const output of outputs) host.setOutput(output);
  host.setOutput({ name: 'reportFile', value: reportFile, sensitive: false });
  log.write(`\n${verdict(report)}`);
  host.finish(report, reportFile);
}

export function annotate({ findings }: Report, host: Host): void {
  for (const finding of findings) host.annotate(annotation(finding));
}

async function commentIfWanted(
  report: Report,
  record: RunRecord,
  host: Host,
  log: Log,
): Promise<Finding | undefined> {
  // A cancelled step has only seconds left.
  if (!record.comment || report.result === 'cancelled') return undefined;
  // Without its id, there is no telling which comment is the stack's.
  if (report.command === 'stack-what-if' && !report.stack) return undefined;
  const pullRequest = host.pullRequest();
  log.write(
    pullRequest
      ? `Commenting on pull request ${pullRequest.number}.`
      : 'No comment is written, as this run is not for a pull request.',
  );
  if (!pullRequest) return undefined;
  log.hide([pullRequest.token]);
  const { comment } = await import('./comments/comment.ts');
  return comment(report, report.terraform?.workspace ?? record.comment.workspace ?? 'default', pullRequest);
}

function stepOutputs(report: Report, { outputs }: RunRecord): StepOutput[] {
  const fixed = Object.entries(fixedOutputs(report)).filter(([, value]) => value !== undefined);
  return [
    ...fixed.map(([name, value]) => ({ name, value: asText(value), sensitive: false })),
    ...outputs.map(({ name, value, sensitive }) => ({
      name: `out_${name}`,
      value: asText(value),
      sensitive,
    })),
  ];
}

/** The whole value is masked however short it is. Hosts take one line at a time. */
function masksFor({ value }: NamedOutput): Set<string> {
  const whole = asText(value);
  const traces = [whole, ...stringsIn(value)].flatMap((secret) => tracesOf(secret));
  return new Set(whole.trim() && !/[\r\n]/.test(whole) ? [whole, ...traces] : traces);
}

function annotation({ severity, title, cause, cure, fix, place }: ReportedFinding): Annotation {
  const message = [cause, cure, fix?.code].filter(Boolean).join('\n\n');
  return {
    severity,
    title: inert(title),
    message: inert(message),
    file: place?.file && inert(visible(place.file)),
    line: place?.line,
  };
}
