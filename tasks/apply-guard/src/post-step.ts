import { existsSync } from 'node:fs';
import type { Host } from './hosts/host.ts';
import { readRequest } from './inputs/request.ts';
import { listenForCancel } from './process/cancellation.ts';
import { isScratch, removeScratch } from './process/scratch.ts';
import { drawReport } from './report/draw-report.ts';
import { Halt } from './report/finding.ts';
import { Log } from './report/log.ts';
import { annotate } from './report/publish.ts';
import { RunRecord } from './report/record.ts';
import { asHalt, runOf } from './step.ts';

/** Runs at the end of the job. It has work only if the step was killed, which leaves its private folder behind. */
export async function runPostStep(host: Host): Promise<void> {
  const scratch = host.postStep?.recall();
  if (!scratch || !isScratch(scratch, host.tempDirectory) || !existsSync(scratch)) return;
  const log = new Log(host);
  const record = new RunRecord();
  listenForCancel(() => log.write('Still waiting: stopping Terraform now could lose its state.'));
  log.takeOver(scratch);
  log.write('The step was killed. Waiting for whatever it started, and cleaning up.');

  const { WindDown } = await import('./terraform/wind-down.ts');
  const remains = { scratch, log, record, deadline: Infinity, cancelled: new AbortController().signal };
  const windDown = new WindDown(remains);
  const unsaved = await readRequest(host, record, { filesMayBeGone: true })
    .then((request) =>
      request.kind === 'terraform' ? windDown.finish(request, runOf(request, host, remains)) : undefined,
    )
    .catch((error: unknown) => {
      // Cleaning up only warns. Unsaved state is the one thing worth a red job.
      for (const finding of asHalt(error).findings) record.warn(finding);
      return windDown.finishUnaided();
    })
    .finally(() => removeScratch(scratch, log));
  if (unsaved) record.halt(Halt.failed(unsaved));

  const report = drawReport(record, host.sourceRoot, (text) => log.redact(text));
  annotate(report, host);
  host.finish(report, '');
}
