import { COMMAND_HELP, COMMANDS } from './commands.ts';
import { inputsOf } from './definitions.ts';
import { kebabCase } from './naming.ts';

const WRAP = /(.{1,88})(?: |$)/g;

/** The CLI's help, for one command or for all. */
export function helpText(typed?: string): string {
  const command = COMMANDS.find((each) => each === typed?.toLowerCase());
  const width = Math.max(...COMMANDS.map((each) => each.length));
  const commands = (command ? [command] : COMMANDS).map(
    (each) => `  ${each.padEnd(width)}  ${COMMAND_HELP[each]}\n`,
  );
  const flags = inputsOf('cli')
    .filter(([name, input]) => name !== 'command' && (!command || input.commands.includes(command)))
    .map(([name, input]) =>
      entry(
        `--${kebabCase(name)} <${input.type.placeholder}>`,
        input.help + (input.default ? ` Default: ${input.default}` : ''),
      ),
    );
  return [
    `Usage: apply-guard ${command ?? '<command>'} [flags]\n\n`,
    ...commands,
    '\nFlags (one that takes a list may be repeated):\n',
    ...flags,
    entry('--json', 'Print the report on stdout, and the log on stderr.'),
    entry('--help, --version', 'Print this text, or the version.'),
    '\nExit codes: 0 succeeded or recovered, 1 failed or blocked, 2 bad input, 130 cancelled.\n',
  ].join('');
}

function entry(flag: string, help: string): string {
  return `  ${flag}\n${help.replaceAll('`', '').replace(WRAP, '      $1\n')}`;
}
