import type { Writable } from 'node:stream';
import type { Connection, Issuer } from '../identity/identities.ts';
import type { InputNamer, InputName } from '../inputs/definitions.ts';
import type { PullRequest } from '../report/comments/board.ts';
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
  readonly issuer: Issuer;
  /** How many bytes one output may have, and all of them together. */
  readonly outputRoom: { each: number; total: number };
  /** Only on a host that runs a post step. It carries one text from the step to that one. */
  readonly postStep?: { remember(text: string): void; recall(): string | undefined };

  /** Only on a host that has service connections. */
  connection?(id: string): Connection | undefined;
  /** The pull request that the job runs for, if any. */
  pullRequest(): PullRequest | undefined;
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

/** Inputs may hold secrets. Neither they nor the runner's own token are any business of the programs that the step starts. */
export function withoutOwnSecrets(environment: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const own = /^(INPUT_|ACTIONS_RUNTIME_TOKEN$)/;
  return Object.fromEntries(Object.entries(environment).filter(([name]) => !own.test(name)));
}
