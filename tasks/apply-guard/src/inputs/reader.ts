import { statSync } from 'node:fs';
import type { Host } from '../hosts/host.ts';
import { badInput, type Finding, type Halt } from '../report/finding.ts';
import type { Command } from './commands.ts';
import { INPUTS, type InputName, type InputNamer } from './definitions.ts';
import { InvalidValue, type Input, type ValuesOf } from './input.ts';

export type InputSource = Pick<
  Host,
  'readInput' | 'nameOf' | 'inputProblems' | 'environment' | 'issuer' | 'connection'
>;

const LONGEST_INPUT = 1_000_000;

/** An input, or an environment variable that acts as one. */
export type Subject = InputName | { variable: string };

/** Parses a host's inputs, and collects every problem so that all are reported together. */
export class InputReader {
  readonly nameOf: InputNamer;
  private readonly problems: string[];

  constructor(
    private readonly source: InputSource,
    private readonly filesMayBeGone = false,
  ) {
    this.nameOf = source.nameOf;
    this.problems = [...(source.inputProblems ?? [])];
  }

  /** A bad value is noted and gives way to the fallback, so that the remaining checks can run. */
  read<Inputs extends Partial<Record<InputName, Input<unknown>>>>(
    inputs: Inputs,
    command?: Command,
  ): ValuesOf<Inputs> {
    const values = INPUTS.filter(([name]) => name in inputs).map(([name, input]) => {
      if (command && !input.commands.includes(command)) return [name, input.fallback];
      if (this.isTooLong(name)) {
        this.refuse(
          name,
          `is longer than ${LONGEST_INPUT.toLocaleString('en')} characters. Put it in a file.`,
        );
        return [name, input.fallback];
      }
      const text = this.text(name);
      if (/^[\s,]*$/.test(text) && input.required) this.refuse(name, `is required. ${requirement(input)}`);
      return [name, (text ? this.attempt(name, () => input.type.parse(text)) : undefined) ?? input.fallback];
    });
    return Object.fromEntries(values) as ValuesOf<Inputs>;
  }

  /** Warnings about inputs that were set, but that this command does not use. */
  unused(command: Command): Finding[] {
    return INPUTS.flatMap(([name, input]) => {
      const text = this.text(name).toLowerCase();
      if (!text || text === input.default?.toLowerCase() || input.commands.includes(command)) return [];
      const usedBy = `It is used by ${input.commands.join(', ')}.`;
      if (input.refusedWith?.includes(command)) {
        this.refuse(name, `cannot be used with ${command}. ${usedBy}`);
        return [];
      }
      const title = `${this.nameOf(name)} has no effect on ${command}`;
      return [{ reason: 'unused-input', title, cause: usedBy, cure: 'Remove it from this step.' }];
    });
  }

  /** `part` names the piece of the input that is being parsed. */
  attempt<Value>(name: Subject, parse: () => Value, part?: string): Value | undefined {
    try {
      return parse();
    } catch (error) {
      if (!(error instanceof InvalidValue)) throw error;
      this.refuse(name, part ? `${part} ${error.message}` : error.message);
      return undefined;
    }
  }

  expect(name: InputName, kind: 'file' | 'folder', path: string): void {
    if (!this.filesMayBeGone && kindOf(path) !== kind)
      this.refuse(name, `names ${path}, but there is no such ${kind}.`);
  }

  refuse(subject: Subject, problem: string): void {
    this.problems.push(`${typeof subject === 'string' ? this.nameOf(subject) : subject.variable} ${problem}`);
  }

  isSet(name: InputName): boolean {
    return this.text(name) !== '';
  }

  get refused(): boolean {
    return this.problems.length > 0;
  }

  refusal(): Halt {
    return badInput(...this.problems);
  }

  private isTooLong(name: InputName): boolean {
    return (this.source.readInput(name)?.length ?? 0) > LONGEST_INPUT;
  }

  // Indentation that all lines share goes first, or YAML would lose its shape.
  private text(name: InputName): string {
    const text = this.source.readInput(name)?.replace(/^\uFEFF/, '') ?? '';
    const indent = /^[ \t]*(?=\S)/m.exec(text)?.[0] ?? '';
    const lines = text.split('\n');
    const shared = lines.every((each) => each.startsWith(indent) || !each.trim());
    return (shared ? lines.map((each) => each.slice(indent.length)).join('\n') : text).trim();
  }
}

export function kindOf(path: string): 'file' | 'folder' | undefined {
  try {
    return statSync(path).isDirectory() ? 'folder' : 'file';
  } catch {
    return undefined;
  }
}

function requirement({ type, help }: Input<unknown>): string {
  return type.choices ? `It is one of ${type.choices.join(', ')}.` : help;
}
