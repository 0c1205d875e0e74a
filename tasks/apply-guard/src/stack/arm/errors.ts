import { isList, isRecord, member, tryParseJson } from '../../json.ts';

const DEEPEST = 20;

export interface ArmError {
  code: string;
  message: string;
  /** Its own target, or that of the nearest error around it. */
  target?: string;
  details: ArmError[];
}

/** A provider's own error often arrives as JSON inside the message of ARM's. */
export function parseError(json: unknown, around?: string, depth = 0): ArmError | undefined {
  if (!isRecord(json) || depth > DEEPEST) return undefined;
  const [code = '', message = '', own] = [json.code, json.message, json.target].map((each) =>
    typeof each === 'string' ? each : undefined,
  );
  const target = own?.startsWith('/') ? own : around;
  const embedded = tryParseJson(message);
  const inner = [...(isList(json.details) ? json.details : []), member(embedded, 'error') ?? embedded];
  const details = inner.flatMap((each) => parseError(each, target, depth + 1) ?? []);
  return code || message ? { code, message, target, details } : undefined;
}

export function flatten(error: ArmError | undefined): ArmError[] {
  return error ? [error, ...error.details.flatMap(flatten)] : [];
}

/** The errors that say what went wrong. Those around them say only that something did. */
export function innermost(error: ArmError | undefined): ArmError[] {
  return flatten(error).filter(({ details }) => details.length === 0);
}

export function hasCode(error: ArmError | undefined, code: string): boolean {
  return flatten(error).some((each) => each.code.toLowerCase() === code.toLowerCase());
}

export function isOutOfSync(error: ArmError | undefined): boolean {
  return flatten(error).some(({ message }) =>
    /(might|may) not have an accurate list of managed resources/i.test(message),
  );
}

export function correlationIdIn(error: ArmError | undefined): string | undefined {
  return /Correlation id: '([\da-f-]+)'/i.exec(error?.message ?? '')?.[1];
}

export function describeError({ code, message, target }: ArmError): string {
  return [target, code, message].filter(Boolean).join(': ');
}
