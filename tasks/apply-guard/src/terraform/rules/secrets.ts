import { bulleted } from '../../report/finding.ts';
import { missingSecret, type MissingSecret } from '../secrets/missing-secret.ts';
import { orderingFix } from '../secrets/ordering-fix.ts';
import { SecretEvidence, type Lookup, type Write } from '../secrets/secret-evidence.ts';
import { defineRule, type Situation } from './rule.ts';

interface Overtaken {
  lookup: Lookup;
  write: Write;
}

/** The lookup came before a write of this run that would have satisfied it. */
function overtaken(missing: MissingSecret, situation: Situation): Overtaken | undefined {
  const evidence = SecretEvidence.of(situation);
  const lookup = evidence.lookup(missing);
  // While planning, only a finished write can be late: one that is still pending would never come.
  const write = evidence.writesFor(lookup).find(({ finished }) => finished || situation.phase === 'apply');
  return write && { lookup, write };
}

function needing(needs: MissingSecret['needs']): typeof missingSecret {
  return (error) => {
    const missing = missingSecret(error);
    return missing?.needs === needs ? missing : undefined;
  };
}

export const wrongRegion = defineRule({
  reason: 'secret-wrong-region',
  remedy: 'stop',
  match: missingSecret,
  evidence(missing, situation) {
    const evidence = SecretEvidence.of(situation);
    const lookup = evidence.lookup(missing);
    const home = evidence.otherRegionOf(lookup);
    return home === undefined ? undefined : { lookup, home };
  },
  advice: ({ lookup: { address, id = '', region = '' }, home }) => ({
    title: `${address} looks in ${region} for a secret that is in ${home}`,
    cause: `The secret ${id} is in ${home}, but this block's provider is set to ${region}. A retry cannot help.`,
    cure: `Give the block a provider for ${home}, or use a replica of the secret in ${region}.`,
    fix: { language: 'hcl', code: providerFor(home) },
  }),
});

function providerFor(region: string): string {
  const alias = region.replaceAll('-', '_');
  return `provider "aws" {\n  alias  = "${alias}"\n  region = "${region}"\n}\n\n# In the block: provider = aws.${alias}`;
}

export const deadlock = defineRule({
  reason: 'secret-version-deadlock',
  remedy: 'write-first',
  match: missingSecret,
  evidence(missing, situation) {
    if (situation.phase !== 'plan' || situation.request.options.mode !== 'normal') return undefined;
    const evidence = SecretEvidence.of(situation);
    const lookup = evidence.lookup(missing);
    const write = evidence.writesFor(lookup).find(({ finished }) => !finished);
    // A version that names its secret with a literal does not bring the secret along as a dependency.
    const secrets = evidence.writesFor({ ...lookup, needs: 'secret' }).filter(({ finished }) => !finished);
    return write && { lookup, write, targets: [write, ...secrets].map(({ address }) => address) };
  },
  advice({ lookup, write, targets }, _error, { request }) {
    const ordering = orderingFix(lookup.address, write.address);
    const wayOut = `A plan changes nothing, so it cannot get past this. Run the apply command once without a plan file, which writes ${write.address} first, or fix it for good. `;
    return {
      title: `${lookup.address} cannot be read until ${write.address} is applied`,
      cause: `Terraform reads the secret while it plans, but its first value is pending in that same plan. So every plan fails in the same way.`,
      ...ordering,
      cure: (request.command === 'plan' ? wayOut : '') + ordering.cure,
      targets,
    };
  },
});

export const createRace = defineRule({
  reason: 'secret-create-race',
  remedy: 'retry',
  match: needing('secret'),
  evidence: overtaken,
  advice: ({ lookup, write }) => ({
    title: `${lookup.address} ran before ${write.address} was created`,
    cause:
      'This run creates the secret, but nothing makes this block wait for it, so Terraform ran both at once.',
    ...orderingFix(lookup.address, write.address),
  }),
});

export const versionRace = defineRule({
  reason: 'secret-version-race',
  remedy: 'retry',
  match: needing('value'),
  evidence: overtaken,
  advice: ({ lookup, write }) => ({
    title: `${lookup.address} was read before ${write.address} had written the value`,
    cause:
      "This run writes the secret's value, but nothing makes this block wait for it, so Terraform ran both at once.",
    ...orderingFix(lookup.address, write.address),
  }),
});

export const secretNotFound = defineRule({
  reason: 'secret-not-found',
  remedy: 'stop',
  match: missingSecret,
  evidence: (missing, situation) => SecretEvidence.of(situation).lookup(missing),
  advice({ address, id, region, stage, needs }, { summary }) {
    const causes = [
      `the name is wrong, or the secret is in another account or in a region other than ${region ?? "the provider's"}`,
      ...(needs === 'value'
        ? [`the secret has no ${stage} value yet, because something outside this run writes it`]
        : []),
      'the secret is scheduled for deletion',
    ];
    const unproven = id
      ? 'Nothing in this plan is shown to write it'
      : 'The error does not name the secret, and the expression for its id is not a plain reference or template';
    return {
      title: `${address} cannot find ${id ? `the secret ${id}` : 'its secret'}`,
      cause: `${summary}\n${unproven}, so there is no ground for a retry. The likely causes:\n${bulleted(causes)}`,
      cure: 'Check with "aws secretsmanager describe-secret". If this configuration writes the secret, make this block depend on that resource.',
    };
  },
});
