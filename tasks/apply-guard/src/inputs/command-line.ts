import { COMMAND_HELP } from './commands.ts';
import { inputsOf, type InputName } from './definitions.ts';
import { kebabCase } from './naming.ts';

export interface CommandLine {
  inputs: Map<InputName, string>;
  problems: string[];
  json: boolean;
  help: boolean;
  version: boolean;
}

const FLAGS = new Map(
  inputsOf('cli').map(([name, { type }]) => [`--${kebabCase(name)}`, { name, widget: type.widget }]),
);

/** Node's own parseArgs cannot do this: `--args -upgrade` has a value that looks like a flag, and `--init` may have none. */
export function parseCommandLine(words: string[]): CommandLine {
  const line: CommandLine = { inputs: new Map(), problems: [], json: false, help: false, version: false };
  const queue = [...words];
  const set = (flag: string, value: string | undefined): void => {
    const input = FLAGS.get(flag);
    const earlier = input && line.inputs.get(input.name);
    if (!input) line.problems.push(`${flag} is not a flag. See apply-guard --help.`);
    else if (value === undefined) line.problems.push(`${flag} needs a value.`);
    else if (earlier === undefined) line.inputs.set(input.name, value);
    else if (input.widget === 'lines') line.inputs.set(input.name, `${earlier}\n${value}`);
    else line.problems.push(`${flag} is given twice.`);
  };

  for (let word = queue.shift(); word !== undefined; word = queue.shift()) {
    const [, flag, inlineValue] = /^(-[^=]+)(?:=([^]*))?$/.exec(word) ?? [];
    if (word === '--json') line.json = true;
    else if (word === '--help' || word === '-h') line.help = true;
    else if (word === '--version') line.version = true;
    else if (!flag && !line.inputs.has('command')) set('--command', word);
    else if (!flag)
      line.problems.push(
        `Word ${words.length - queue.length} belongs to no flag. Quote values that have spaces.`,
      );
    else if (flag.startsWith('--no-') && isSwitch(`--${flag.slice(5)}`) && inlineValue === undefined)
      set(`--${flag.slice(5)}`, 'false');
    else set(flag, inlineValue ?? takeValue(flag, queue));
  }
  return line;
}

function isSwitch(flag: string): boolean {
  return FLAGS.get(flag)?.widget === 'checkbox';
}

function takeValue(flag: string, queue: string[]): string | undefined {
  const [next = '--json'] = queue;
  const nextIsFlag = next === '--json' || FLAGS.has(next.split('=')[0] ?? '');
  if (isSwitch(flag))
    return next.startsWith('-') || Object.hasOwn(COMMAND_HELP, next) ? 'true' : queue.shift();
  return nextIsFlag ? undefined : queue.shift();
}
