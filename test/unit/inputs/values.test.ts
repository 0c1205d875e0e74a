import { expect, test } from 'vitest';
import { parseCommandLine } from '../../../tasks/apply-guard/src/inputs/command-line.ts';
import { INPUTS } from '../../../tasks/apply-guard/src/inputs/definitions.ts';
import { helpText } from '../../../tasks/apply-guard/src/inputs/help.ts';
import { sortOptions } from '../../../tasks/apply-guard/src/inputs/terraform-options.ts';

const parse = (name, text) => new Map(INPUTS).get(name).type.parse(text);

test.each([
  ['varFiles', 'a.tfvars, b.tfvars\r\n\r\n c.tfvars,', ['a.tfvars', 'b.tfvars', 'c.tfvars']],
  ['varFiles', '[\n "a,b.tfvars"\n]', ['a,b.tfvars']],
  ['varFiles', '[]', []],
  ['variables', 'a=1,2\nb = x=y\nc=', ['a=1,2', 'b=x=y', 'c=']],
  ['variables', '["key=two\\nlines"]', ['key=two\nlines']],
  ['backendConfig', 'bucket=b, key=k\nprod.hcl', ['bucket=b', 'key=k', 'prod.hcl']],
  [
    'backendConfig',
    'assume_role={role_arn="r",session_name="s"}',
    ['assume_role={role_arn="r",session_name="s"}'],
  ],
  ['backendConfig', 'key = "prod.tfstate"', ['key=prod.tfstate']],
  ['backendConfig', 'hosts=a,b', ['hosts=a,b']],
  ['retryOn', 'a{1,3}\n[45]03', [/a{1,3}/i, /[45]03/i]],
  ['lockTimeout', '90', 90_000],
  ['lockTimeout', '10 M', 600_000],
  ['lockTimeout', '1h 30m', 5_400_000],
  ['init', 'FALSE', false],
  ['command', 'Destroy', 'destroy'],
])('%s reads %j', (name, text, value) => {
  expect(parse(name, text)).toEqual(value);
});

test.each([
  ['variables', 'a=1\nhunter2', /^must hold one name=value a line, and item 2 does not\.$/],
  ['varFiles', '[1]', /other than strings/],
  ['lockTimeout', '10 minutes', /a duration such as/],
  ['lockTimeout', '-1', /a duration such as/],
  ['maxAttempts', '0', /from 1 to 20/],
  ['maxAttempts', '1e1', /whole number/],
  ['init', 'yes', /one of true, false/],
  ['retryOn', '(', /not one/],
  ['workspace', '$(env)', /unexpanded pipeline variable/],
])('%s refuses %j', (name, text, message) => {
  expect(() => parse(name, text)).toThrow(message);
});

test('options are sorted by what a retry does with them', () => {
  const words = [
    '-var',
    'a=1',
    '--target',
    'x.y',
    '-auto-approve',
    '-replace=x.z',
    '-refresh=false',
    '-parallelism',
    '2',
    '-destroy',
  ];
  expect(sortOptions(words)).toEqual({
    mode: 'destroy',
    variables: ['-var=a=1'],
    scope: ['-target=x.y'],
    replace: ['-replace=x.z'],
    planning: ['-refresh=false'],
    shared: ['-parallelism=2'],
  });
});

test.each([[['tfplan']], [['-out', 'x']], [['-state=x']], [['-target']], [['-destroy', '-refresh-only']]])(
  'options %j are refused',
  (words) => {
    expect(() => sortOptions(words)).toThrow();
  },
);

test('the command line takes dashed values, repeated lists and bare switches', () => {
  const line = parseCommandLine([
    'apply',
    '--args',
    '-target=a.b',
    '--variables',
    'a=1',
    '--variables=b=2',
    '--no-init',
    '--json',
  ]);
  expect(Object.fromEntries(line.inputs)).toEqual({
    command: 'apply',
    args: '-target=a.b',
    variables: 'a=1\nb=2',
    init: 'false',
  });
  expect(line).toMatchObject({ json: true, problems: [] });
});

test('the command line names each flag that it cannot use', () => {
  const { problems } = parseCommandLine(['apply', '--workspace', '--timeout=1', '--timeout=2', '--nope']);
  expect(problems.map((problem) => problem.split(' ')[0])).toEqual(['--workspace', '--timeout', '--nope']);
});

test("a command's help lists only its own flags", () => {
  expect(helpText('apply')).toContain('--plan-file');
  expect(helpText('destroy')).not.toContain('--plan-file');
});
