import { member } from '../json.ts';
import { messageOf } from '../report/finding.ts';

const PASSING_CODES = /^(ECONNRESET|EPIPE|ETIMEDOUT|EAI_AGAIN|TimeoutError|Throttling(Exception)?)$/;

/** What the SDK threw, as plain data. */
export interface AwsFault {
  name: string;
  message: string;
  status?: number;
}

export function asFault(error: unknown): AwsFault {
  const status = member(member(error, '$metadata'), 'httpStatusCode');
  const code = member(error, 'code');
  const name = error instanceof Error ? error.name : 'Error';
  return {
    name: typeof code === 'string' ? code : name,
    message: messageOf(error),
    status: typeof status === 'number' ? status : undefined,
  };
}

export function isBusy({ name, status = 0 }: AwsFault): boolean {
  return status === 429 || status >= 500 || PASSING_CODES.test(name);
}

export function describeFault({ name, message, status }: AwsFault): string {
  return `${name}${status ? ` (${status})` : ''}: ${message}`;
}
