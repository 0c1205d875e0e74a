import type { Writable } from 'node:stream';
import type { InputNamer, InputName } from '../inputs/definitions.ts';
import type { Report } from '../report/report.ts';

/** All that the rest of the code knows about a CI system. */
export interface Host {
  readonly environment: NodeJS.ProcessEnv;
  /** Annotations name files relative to this folder. */
  readonly sourceRoot: string;
  readonly tempDirectory: string;
  readonly logStream: Writable;
  /** Spells an input's name as this host's users type it. */
  readonly nameOf: InputNamer;
  /** What was wrong with the inputs before any was parsed, such as an unknown flag. */
  readonly inputProblems?: string[];

  readInput(name: InputName): string | undefined;
  startGroup(title: string): void;
  endGroup(): void;
  mask(secretLine: string): void;
  annotate(annotation: Annotation): void;
  setOutput(output: StepOutput): void;
  publishSummary(markdown: string, file: string): void;
  finish(report: Report, reportFile: string): void;
}

export interface Annotation {
  severity: 'error' | 'warning';
  title: string;
  message: string;
  file?: string;
  line?: number;
}

export interface StepOutput {
  /** In camelCase, except for `out_<name>`, which keeps the user's own spelling. */
  name: string;
  value: string;
  sensitive: boolean;
}

/** Inputs may hold secrets, and are no business of the programs that the step starts. */
export function withoutInputs(environment: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(environment).filter(([name]) => !name.startsWith('INPUT_')));
}
