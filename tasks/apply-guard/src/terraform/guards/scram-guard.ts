import { bulleted, type Finding } from '../../report/finding.ts';
import { destroys, type Change, type Plan } from '../plan/plan.ts';
import type { Guarded, Objection } from './objection.ts';
import { blockIn, migrationOf } from './scram-migration.ts';
import { arrivalsAt, exclusiveChanges, isAllowed, removalsIn, type Removal } from './scram-removals.ts';

/** Keeps a plan from taking other teams' users off a shared MSK cluster. */
export function scramObjections(plan: Plan, { request, source, nameOf }: Guarded): Objection[] {
  const allow = nameOf('allowScramRemoval');
  const removals = removalsIn(plan, source, request.allowScramRemoval);
  const blocks = new Set(removals.filter(({ strangers }) => strangers.length > 0).map(blockIn));
  const blind = !request.allowScramRemoval.includes('*') && request.options.planning.some(turnsRefreshOff);
  const refusals = [
    ...[...blocks].map((block) =>
      wouldRemove(
        block,
        removals.filter((each) => blockIn(each) === block),
        allow,
      ),
    ),
    ...removals.filter(({ change }) => blind && destroys(change)).map(({ change }) => unseen(change, allow)),
  ];
  const warnings = [
    ...removals.filter(({ onceStored }) => onceStored.length > 0).map(mayGo),
    ...exclusiveChanges(plan)
      .filter(({ action }) => action === 'create')
      .map(firstCreated),
  ];
  return [
    ...refusals.map((finding) => ({ finding, blocks: true })),
    ...warnings.map((finding) => ({ finding, blocks: false })),
  ];
}

/** Once a refresh has stored them, the next update would take them for ours. */
export function storedStrangers(plan: Plan, { request, nameOf }: Guarded): Objection[] {
  const refreshOnly = plan.changes.every(({ mode }) => mode !== 'managed');
  const strangers = (refreshOnly ? arrivalsAt(plan) : []).filter(
    (arn) => !isAllowed(arn, request.allowScramRemoval),
  );
  if (strangers.length === 0) return [];
  const finding: Finding = {
    reason: 'scram-removal',
    title: "A refresh would save other teams' MSK users in this state",
    cause: `The next apply would then remove them with no more than a warning:\n${bulleted(strangers)}`,
    cure: `Run a normal plan, which prints the migration to aws_msk_single_scram_secret_association. If they are yours, name them in ${nameOf('allowScramRemoval')}.`,
  };
  return [{ finding, blocks: true }];
}

function turnsRefreshOff(option: string): boolean {
  return /^-refresh=(false|f|0)$/i.test(option);
}

function wouldRemove(block: string, instances: Removal[], allow: string): Finding {
  const harmful = instances.filter(({ strangers }) => strangers.length > 0);
  const causes = harmful.map(({ change, cluster, strangers, listIsUnknown }) => {
    const how =
      change.action === 'update'
        ? `updates ${change.address}${listIsUnknown ? ' to a list that is not known yet' : ''}, which removes every association that it does not list`
        : `${change.action}s ${change.address}, which removes every association on the cluster`;
    return `The plan ${how}. These would lose access to ${cluster}:\n${bulleted(strangers)}`;
  });
  return {
    reason: 'scram-removal',
    title: `${block} would remove MSK users that are not shown to be yours`,
    cause: causes.join('\n'),
    cure: `If they should go, name them in ${allow}. Otherwise delete that resource block, paste these blocks into the root module, and apply: the cluster stays untouched. After that, each association can be changed or destroyed alone. It needs AWS provider 5.81 and Terraform 1.7 or OpenTofu 1.10.`,
    fix: { language: 'hcl', code: migrationOf(block, instances) },
    place: { address: harmful[0]?.change.address },
  };
}

/** Older providers list the cluster again when they delete, so a stale list in the plan proves nothing. */
function unseen({ address, action }: Change, allow: string): Finding {
  return {
    reason: 'scram-removal',
    title: `A plan without a refresh cannot show whom ${address} would remove`,
    cause: `The plan ${action}s it, which can remove every association on the cluster.`,
    cure: `Plan without -refresh=false, or set ${allow} to *.`,
    place: { address },
  };
}

function mayGo({ change: { address }, onceStored, listIsUnknown }: Removal): Finding {
  return {
    reason: 'scram-stored-removal',
    title: `${address} ${listIsUnknown ? 'may remove' : 'removes'} MSK users that its state held`,
    cause: `The state is the only sign that these are yours:\n${bulleted(onceStored)}`,
    cure: 'If one belongs to another team, associate it again, and move to aws_msk_single_scram_secret_association.',
    place: { address },
  };
}

function firstCreated({ address }: Change): Finding {
  return {
    reason: 'scram-exclusive-resource',
    title: `${address} takes over every association on its cluster`,
    cause:
      'Creating it only adds. From the next plan on, it removes all that it does not list, and destroying it removes them all.',
    cure: 'On a shared cluster, use aws_msk_single_scram_secret_association, or the scram-associate command.',
    place: { address },
  };
}
