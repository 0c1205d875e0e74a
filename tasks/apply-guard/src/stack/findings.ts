import { isPassing, type HttpAnswer } from '../http.ts';
import type { InputNamer } from '../inputs/definitions.ts';
import { bulleted, type Finding } from '../report/finding.ts';
import type { Ending } from './arm/client.ts';
import { correlationIdIn, describeError, innermost, isOutOfSync, type ArmError } from './arm/errors.ts';
import type { Entry, Stack } from './arm/model.ts';
import {
  isDeletionFailure,
  namesSoftDeletedSecret,
  pendingIn,
  type Intent,
  type PassResult,
} from './decisions.ts';

function causeOf(errors: string[], correlationId?: string): string {
  const list = errors.length > 0 ? bulleted([...new Set(errors)]) : 'Azure gave no error.';
  return correlationId ? `${list}\nCorrelation id: ${correlationId}` : list;
}

const linesOf = (error: ArmError | undefined): string[] => innermost(error).map(describeError);

function linesOfEntry({ id = 'a resource without an id', status, error }: Entry): string[] {
  const errors = innermost(error).map((each) => describeError({ ...each, target: id }));
  return errors.length > 0 ? errors : [`${id}: ${status || 'failed'}, with no error of its own`];
}

export function refused(answer: HttpAnswer, error: ArmError | undefined, nameOf: InputNamer): Finding {
  const { status, body } = answer;
  const cause =
    status === 0 ? String(body) : causeOf(linesOf(error), answer.header('x-ms-correlation-request-id'));
  if (isOutOfSync(error)) return outOfSync(cause, nameOf);
  if (isPassing(answer)) {
    return {
      reason: 'service-busy',
      title: status === 0 ? 'Azure could not be reached' : `Azure kept answering ${status}`,
      cause,
      cure: `Check the agent's route to Azure. Then run the step again, or raise ${nameOf('timeout')}.`,
    };
  }
  const denied = status === 401 || status === 403;
  return {
    reason: 'cloud-error',
    title: `Azure refused the request (${status})`,
    cause,
    cure: denied
      ? 'Give the identity Azure Deployment Stack Contributor on the scope (Azure Deployment Stack Owner for deny settings), and a role that can write the resources.'
      : undefined,
  };
}

export function failure(result: PassResult, intent: Intent, nameOf: InputNamer): Finding {
  const { error, stack } = result;
  const correlationId = correlationIdIn(error) ?? stack?.correlationId;
  if (isOutOfSync(error)) return outOfSync(causeOf(linesOf(error), correlationId), nameOf);
  if (intent.deletesStack || isDeletionFailure(result)) {
    const pending = stack ? pendingIn(stack, intent) : [];
    return {
      reason: 'stack-deletion-failed',
      title: 'Azure could not delete all that left the stack',
      cause: `${causeOf([...pending.flatMap(linesOfEntry), ...linesOf(error)], correlationId)}\nThe step detaches only when Key Vault secrets are shown to be all that is left, since a detach drops everything.`,
      cure: 'Remove what keeps the other resources from being deleted, such as a lock, and run the step again.',
    };
  }
  const cause = causeOf(
    [...linesOf(error), ...(stack?.failedResources.flatMap(linesOfEntry) ?? [])],
    correlationId,
  );
  return {
    reason: 'stack-deployment-failed',
    title:
      stack?.provisioningState === 'canceled'
        ? 'The deployment was cancelled in Azure'
        : 'The deployment failed',
    cause,
    cure: namesSoftDeletedSecret(error)
      ? 'Fix any other error, recover the soft-deleted secret with "az keyvault secret recover", and deploy again.'
      : "Fix these errors and deploy again. The scope's activity log has more, under the correlation id.",
  };
}

export function invalid(error: ArmError | undefined): Finding {
  return {
    reason: 'template-invalid',
    title: 'Azure found the stack invalid',
    cause: causeOf(linesOf(error), correlationIdIn(error)),
  };
}

function outOfSync(cause: string, nameOf: InputNamer): Finding {
  return {
    reason: 'stack-out-of-sync',
    title: "Azure doubts the stack's list of resources",
    cause,
    cure: `Check that the list is right. Then run once with ${nameOf('bypassStackOutOfSyncError')} set to true.`,
  };
}

export function stillBusy(state: string, nameOf: InputNamer): Finding {
  return {
    reason: 'stack-busy',
    title: `The stack was still busy when ${nameOf('timeout')} ran out`,
    cause: `Its last state was "${state}". Azure carries on with that operation.`,
    cure: `Run the step again once it has ended, or raise ${nameOf('timeout')}.`,
  };
}

export function overtaken(stack: Stack | undefined, ending?: Ending): Finding {
  const own = ending?.succeeded ? "This run's own operation succeeded." : bulleted(linesOf(ending?.error));
  const shown = stack
    ? `It shows the run with correlation id ${stack.correlationId ?? 'unknown'}`
    : 'It no longer exists';
  return {
    reason: 'stack-overtaken',
    title: 'Another run wrote to the stack during this one',
    cause: `${shown}, so the step detached nothing more and deleted no secret.\n${own}`.trim(),
    cure: "Run one stack's deployments one at a time, with a concurrency group or an exclusive lock. Then run the step again, and check the vault for secrets that left the template.",
  };
}

export function mismatch(extra: string[], missing: string[]): Finding {
  return {
    reason: 'stack-detach-mismatch',
    title: 'The detach pass did not drop exactly the pending secrets',
    cause: bulleted([
      ...extra.map((id) => `detached as well: ${id}`),
      ...missing.map((id) => `not detached: ${id}`),
    ]),
    cure: 'No secret was deleted. Check each of these, and delete by hand what should go.',
  };
}

export function detachedOthers(ids: string[]): Finding {
  return {
    reason: 'stack-resource-detached',
    title: 'Azure cannot delete some resources that left the stack, and detached them',
    cause: bulleted(ids),
    cure: 'They still exist, outside any stack. Remove or reset them by hand if they should go.',
  };
}

/** `secrets` are those that the stack held before, since Azure will forget which of them left. */
export function carriesOn(secrets: string[]): Finding {
  const held = `\nThe step will not be there to soft-delete a secret that leaves. The stack held:\n${bulleted(secrets)}`;
  return {
    reason: 'stack-busy',
    title: 'Azure carries on with the operation',
    cause: `An operation on a stack cannot be cancelled.${secrets.length > 0 ? held : ''}`,
    cure: 'Once it has ended, and before the next run, see what it detached in the portal or with "az stack <scope> show".',
  };
}

export function mayHaveLeft(secrets: string[]): Finding {
  return {
    reason: 'secret-still-live',
    title: 'Secrets may have left the stack, and are still live',
    cause: `The stack held these before, and Azure does not show what became of them, so the step deleted none:\n${bulleted(secrets)}`,
    cure: 'For each one that is no longer in the template, run "az keyvault secret delete".',
  };
}
