import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { badInput, Halt } from '../report/finding.ts';
import type { Run } from '../run.ts';
import { USUAL_PATIENCE_MS } from './assertions.ts';
import { writeAwsConfig, writeTokenFile } from './aws-profiles.ts';
import type { Offer } from './broker.ts';
import { clashIn, environmentFor, leftoversIn, type Supplies } from './environment.ts';
import { awsIdentities, usesAssertions, type Identity } from './identities.ts';
import { TokenCache } from './token-cache.ts';

/**
 * Keeps the declared identities' tokens fresh for as long as `work` takes, and gives it the environment that leads to them.
 * A cancel does not end that, because Terraform still needs a token to save its state.
 */
export async function withIdentities<Result>(
  run: Run,
  work: (environment: NodeJS.ProcessEnv) => Promise<Result>,
  { checkFirst = true } = {},
): Promise<Result> {
  const { identities } = run.assertions;
  const clash = clashIn(run.environment, identities);
  if (clash) {
    throw badInput(
      `${clash} is set in the environment, and cannot work beside the identities of this step. Remove it, or give the default Azure identity to the step too, as ${run.nameOf('azureClientId')} or a service connection.`,
    );
  }
  const leftovers = leftoversIn(run.environment, identities);
  if (leftovers.length > 0)
    run.log.write(
      `Not passing on ${leftovers.join(', ')}, which would take the place of this step's identities and turn refresh off.`,
    );

  const closing = new AbortController();
  try {
    return await work(
      environmentFor(run.environment, identities, await supply(run, closing.signal, checkFirst)),
    );
  } finally {
    closing.abort();
  }
}

async function supply(run: Run, closed: AbortSignal, checkFirst: boolean): Promise<Supplies> {
  const { identities } = run.assertions;
  const aws = awsIdentities(identities);
  const awsConfigFile = aws.length > 0 ? await writeAwsConfig(aws, run) : undefined;
  const offers = identities.declared
    .filter(usesAssertions)
    .map((identity) => ({ cloud: identity.cloud, ...offerOf(identity, run, closed) }));
  const onAzure = offers.filter(({ cloud }) => cloud === 'azure');
  const brokerUrl = onAzure.length > 0 ? await serve(onAzure, run, closed) : undefined;
  if (checkFirst) await checkAll(offers, run.cancelled);
  else for (const offer of offers) offer.token().catch(() => undefined);
  return { awsConfigFile, brokerUrl };
}

function offerOf(identity: Identity, { assertions, scratch }: Run, closed: AbortSignal): Offer {
  const { label, proof, cloud } = identity;
  const cache = new TokenCache(async (patienceMs) => {
    const token = await assertions.fresh(identity, closed, patienceMs);
    if (cloud === 'aws') await writeTokenFile(scratch, label, token);
    return token;
  }, closed);
  const connectionId = proof.kind === 'federated' ? proof.connectionId : undefined;
  return {
    label,
    connectionId,
    audience: assertions.audienceOf(identity),
    token: (patienceMs) => cache.get(patienceMs),
  };
}

/** The address is kept, so that the post step can serve a Terraform that has outlived this one. */
async function serve(offers: Offer[], { scratch, log }: Run, closed: AbortSignal): Promise<string> {
  const { startBroker } = await import('./broker.ts');
  const note = join(scratch, 'broker');
  const { url, secret } = await startBroker(
    offers,
    closed,
    await readFile(note, 'utf8').catch(() => undefined),
  );
  log.mask([secret]);
  await writeFile(note, url, { mode: 0o600 });
  return url;
}

/** Fetches a token for each identity, and reports all that fail. */
async function checkAll(offers: Offer[], cancelled: AbortSignal): Promise<void> {
  const cancel = new Promise<[]>((resolve) => cancelled.addEventListener('abort', () => resolve([])));
  const results = await Promise.race([
    Promise.allSettled(offers.map((offer) => offer.token(USUAL_PATIENCE_MS))),
    cancel,
  ]);
  cancelled.throwIfAborted();
  const findings = results.flatMap((result) => {
    if (result.status === 'fulfilled') return [];
    if (result.reason instanceof Halt) return result.reason.findings;
    throw result.reason;
  });
  if (findings.length > 0) throw Halt.failed(...findings);
}
