import type { OutputName } from '../inputs/definitions.ts';
import { changesAssociations, type Report, type SecretOutcome } from './report.ts';

/** The outputs that the manifests declare. One that the command does not have is undefined. */
export function fixedOutputs(report: Report): Record<Exclude<OutputName, 'reportFile'>, unknown> {
  const { result, reason, attempts, plan, scram, stack } = report;
  const arns = (wanted: SecretOutcome): string[] | undefined =>
    scram?.secrets.filter(({ outcome }) => outcome === wanted).map(({ arn }) => arn);
  return {
    result,
    reason: reason ?? '',
    attempts,
    changes: scram ? changesAssociations(scram) : plan?.changes,
    toAdd: plan?.toAdd,
    toChange: plan?.toChange,
    toDestroy: plan?.toDestroy,
    planFile: plan?.file,
    addedArns: arns('added'),
    removedArns: arns('removed'),
    unchangedArns: arns('unchanged'),
    failedArns: arns('failed'),
    detachedIds: stack?.detached,
    deletedIds: stack?.deleted,
    softDeletedIds: stack?.softDeleted,
    stillLiveIds: stack?.stillLive,
  };
}
