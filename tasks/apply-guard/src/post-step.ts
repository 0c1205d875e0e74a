import { existsSync } from 'node:fs';
import type { Host } from './hosts/host.ts';
import { readRequest } from './inputs/request.ts';
import { listenForCancel } from './process/cancellation.ts';
import { isScratch, removeScratch } from './process/scratch.ts';
import { Trail } from './process/trail.ts';
import { drawReport } from './report/draw-report.ts';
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
  const windDown = new WindDown(Trail.leftIn(scratch), { scratch, log, record });
  try {
    const request = await readRequest(host, record);
    const cancelled = new AbortController().signal;
    if (request.kind === 'terraform')
      await windDown.finish(request, runOf(request, host, { log, record, scratch, cancelled }));
  } catch (error) {
    const halt = asHalt(error);
    // Cleaning up only warns. Unsaved state is the one thing worth a red job.
    if (halt.findings[0]?.reason === 'state-not-saved') record.halt(halt);
    else for (const finding of halt.findings) record.warn(finding);
  }
  await windDown.wait().catch(() => undefined);
  await removeScratch(scratch, log);

  const report = drawReport(record, host.sourceRoot, (text) => log.redact(text));
  annotate(report, host);
  host.finish(report, '');
}
