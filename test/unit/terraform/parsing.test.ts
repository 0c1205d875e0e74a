import fc from 'fast-check';
import { expect, test } from 'vitest';
import { strangersIn } from '../../../tasks/apply-guard/src/terraform/state/strangers.ts';
import { parseAddress } from '../../../tasks/apply-guard/src/terraform/address.ts';
import { errorsInText } from '../../../tasks/apply-guard/src/terraform/cli/diagnostic.ts';
import { logLineOf, parseEvent } from '../../../tasks/apply-guard/src/terraform/cli/events.ts';
import { staleReads } from '../../../tasks/apply-guard/src/terraform/guards/stale-reads.ts';
import { parsePlan } from '../../../tasks/apply-guard/src/terraform/plan/parse-plan.ts';
import { change, planOf } from '../../support/plans.ts';

test('an address keeps any instance key', () => {
  const key = fc.oneof(
    fc.nat(),
    fc.string().filter((text) => !text.includes('{')),
  );
  fc.assert(
    fc.property(key, key, (outer, inner) => {
      expect(
        parseAddress(`module.data[${JSON.stringify(outer)}].data.t.module[${JSON.stringify(inner)}]`),
      ).toEqual({
        modules: [{ name: 'data', key: outer }],
        kind: 'data',
        type: 't',
        name: 'module',
        key: inner,
      });
    }),
  );
  expect(parseAddress('provider["registry.terraform.io/hashicorp/aws"]')).toBeUndefined();
});

test('an unknown event is logged, and a line that is no event is left as text', () => {
  expect(logLineOf(parseEvent('{"type":"new","@message":"hello","hook":7}'))).toBe('hello');
  for (const line of ['panic: x', '{"half', '{}', '']) expect(parseEvent(line)).toBeUndefined();
});

test('errors are found in coloured, boxed text', () => {
  const lines = [
    '\u001b[31m╷',
    '│ Warning: old',
    '╵',
    '╷',
    '│ \u001b[1mError: Bad thing',
    '│ ',
    '│   with a.b,',
    '│   on m/x.tf line 12, in resource "a" "b":',
    '│   12: code',
    '│ ',
    '│ Why.',
    '╵',
  ];
  expect(errorsInText(lines)).toEqual([
    {
      severity: 'error',
      summary: 'Bad thing',
      detail: 'Why.',
      address: 'a.b',
      range: { filename: 'm/x.tf', start: { line: 12 } },
    },
  ]);
});

test.each([
  ['hunter2 {', /^Terraform did not print a JSON object\.$/],
  ['{"format_version":"2.0","planned_values":{}}', /format_version/],
  ['{"format_version":"1.0","values":{}}', /planned_values/],
  [
    JSON.stringify({ format_version: '1.2', planned_values: {}, resource_changes: [change('a.b', 'melt')] }),
    /unknown action/,
  ],
])('a plan that is not understood is refused: %s', (text, message) => {
  expect(() => parsePlan(text)).toThrow(message);
});

const ARN = 'arn:aws:secretsmanager:us-east-1:111122223333:secret:db-AbCdEf';
const READER = 'data.aws_secretsmanager_secret_version.r';
const pinned = {
  configuration: { root_module: { resources: [{ address: READER, expressions: { version_id: {} } }] } },
};

test.each([
  ['the same secret', { secret_id: 'db' }, {}, {}, 1],
  ['another secret', { secret_id: 'db2' }, {}, {}, 0],
  ['a namesake in another region', { secret_id: 'db', region: 'eu-west-1' }, {}, {}, 0],
  ['a pending stage', { secret_id: ARN, version_stages: ['AWSPENDING'] }, {}, {}, 0],
  ['a reader of another stage', { secret_id: ARN }, { version_stage: 'PINNED' }, {}, 0],
  ['a reader of one version', { secret_id: ARN }, {}, pinned, 0],
])('stale reads, for %s', (_, after, read, rest, count) => {
  const state = { [READER]: { arn: ARN, version_stage: 'AWSCURRENT', ...read } };
  expect(
    staleReads(
      planOf([change('aws_secretsmanager_secret_version.w', 'replace', { after })], { state, ...rest }),
    ),
  ).toHaveLength(count);
});

test("an object that shares its id with one of ours is still another run's", () => {
  const stateOf = (...types) =>
    JSON.stringify({
      resources: types.map((type) => ({
        mode: 'managed',
        type,
        name: 'it',
        instances: [{ attributes: { id: 'logs' } }],
      })),
    });
  expect(strangersIn(stateOf('bucket', 'policy'), stateOf('bucket'), [])).toEqual(['policy.it']);
});
