import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { seconds, Workbench, type Row } from './workbench.ts';

const MOST_MEGABYTES = 500;
/** Ten times the work may take a little over ten times as long. */
const MOST_GROWTH = 12;

// Terraform itself takes many minutes over 10,000 resources, so a script replays its output.
const REPLAY = `#!/bin/sh
case "$1 $2" in
  version*) echo Terraform v1.15.5 ;;
  plan*) cat planned; exit 2 ;;
  "show -json") cat plan.json ;;
  show*) cat diff ;;
  apply*) yes "$(cat progress)" | head -c $LOG_BYTES ;;
  output*) echo {} ;;
esac`;
const USAGE = `process.on('exit', () => require('node:fs').writeFileSync('usage', JSON.stringify(process.resourceUsage())));`;

function filesFor(count: number): Record<string, string> {
  const addresses = Array.from({ length: count }, (_, index) => `terraform_data.it[${index}]`);
  const settings = Object.fromEntries(
    Array.from({ length: 30 }, (_, index) => [`setting_${index}`, `value ${index}`]),
  );
  const changes = addresses.map((address, index) => ({
    address,
    mode: 'managed',
    type: 'terraform_data',
    change: {
      actions: ['create'],
      after: { ...settings, password: `secret-${index}` },
      after_sensitive: { password: true },
      after_unknown: { id: true },
    },
  }));
  const progress = {
    type: 'provision_progress',
    '@message': `terraform_data.it[0]: (local-exec): ${'a line of output '.repeat(6)}`,
    hook: { resource: { addr: addresses[0] } },
  };
  return {
    replay: REPLAY,
    'usage.cjs': USAGE,
    progress: JSON.stringify(progress),
    planned: addresses
      .map((address) => JSON.stringify({ type: 'planned_change', '@message': address }))
      .join('\n'),
    'plan.json': JSON.stringify({
      format_version: '1.2',
      planned_values: { changes },
      resource_changes: changes,
    }),
    diff: addresses
      .map((address) => `# ${address} will be created\n${JSON.stringify(settings, null, 2)}`)
      .join('\n'),
  };
}

async function usage(resources: number, logBytes: number): Promise<{ cpu: number; megabytes: number }> {
  const bench = new Workbench(filesFor(resources), { LOG_BYTES: String(logBytes) });
  await bench.time('node --require ./usage.cjs "$DIST/cli.mjs" apply --terraform-path ./replay');
  const used = JSON.parse(readFileSync(join(bench.folder, 'usage'), 'utf8')) as NodeJS.ResourceUsage;
  return { cpu: (used.userCPUTime + used.systemCPUTime) / 1e6, megabytes: Math.round(used.maxRSS / 1024) };
}

async function growth(work: string, against: string, sizes: [number, number][], flat: boolean): Promise<Row> {
  const [small, large] = [await usage(...sizes[0]), await usage(...sizes[1])];
  const [ours, theirs] = [large, small].map(({ cpu, megabytes }) => `${seconds(cpu)}, ${megabytes} MB`);
  return {
    work,
    against,
    ours,
    theirs,
    result: `${(large.cpu / small.cpu).toFixed(1)}x`,
    target: `linear, ${flat ? 'flat memory' : `under ${MOST_MEGABYTES} MB`}`,
    met:
      large.cpu / small.cpu <= MOST_GROWTH &&
      large.megabytes < (flat ? Math.min(MOST_MEGABYTES, small.megabytes * 1.25) : MOST_MEGABYTES),
  };
}

export const GROWTHS = {
  'A plan of 10,000 resources': (work: string) =>
    growth(
      work,
      '1,000 resources',
      [
        [1000, 0],
        [10_000, 0],
      ],
      false,
    ),
  '1 GB of log': (work: string) =>
    growth(
      work,
      '100 MB of log',
      [
        [1, 1e8],
        [1, 1e9],
      ],
      true,
    ),
};
