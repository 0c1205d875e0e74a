import type { Reason } from './reasons.ts';

/** One diagnosis: the cause, the place and the cure. All of it is plain text. */
export interface Finding {
  reason: Reason;
  title: string;
  cause: string;
  cure?: string;
  /** Text to paste, which belongs to the cure. */
  fix?: { language: 'hcl' | 'shell'; code: string };
  place?: Place;
}

export interface Place {
  address?: string;
  /** Relative to the working directory in a finding, and to the repository in the report. */
  file?: string;
  line?: number;
}

/** Ends a command red. The first finding is the deciding one. */
export class Halt extends Error {
  constructor(
    readonly result: 'failed' | 'blocked' | 'cancelled',
    readonly findings: Finding[],
  ) {
    super(findings[0]?.title);
  }

  static failed(...findings: Finding[]): Halt {
    return new Halt('failed', findings);
  }

  static blocked(...findings: Finding[]): Halt {
    return new Halt('blocked', findings);
  }
}

export function badInput(...problems: string[]): Halt {
  return Halt.failed({
    reason: 'bad-input',
    title: 'Bad input; nothing was changed',
    cause: problems.join('\n'),
  });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** One item a line, cut to a length that people still read. */
export function bulleted(items: string[], most = 50): string {
  const rest = items.length > most ? [`and ${items.length - most} more`] : [];
  return [...items.slice(0, most), ...rest].map((item) => `- ${item}`).join('\n');
}
