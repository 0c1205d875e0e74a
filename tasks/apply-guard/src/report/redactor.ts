import { stringsIn, tryParseJson } from '../json.ts';

/** Hiding a shorter text would blank out unrelated words all over the log. */
const SHORTEST_HIDDEN = 4;

/** The single-line texts that give a secret away: its lines, its escaped form, and the strings inside it if it is JSON. */
export function tracesOf(secret: string): string[] {
  const nested = /^\s*[[{]/.test(secret) ? stringsIn(tryParseJson(secret)).flatMap(tracesOf) : [];
  const escaped = JSON.stringify(secret).slice(1, -1);
  // Go, and so Terraform, also escapes these three in JSON.
  const escapedByGo = escaped.replace(
    /[<>&]/g,
    (character) => `\\u00${character.charCodeAt(0).toString(16)}`,
  );
  const traces = [...secret.split(/[\r\n]+/).map((line) => line.trim()), escaped, escapedByGo, ...nested];
  return [...new Set(traces)].filter((trace) => trace.length >= SHORTEST_HIDDEN);
}

/** Hosts mask only their logs, and a terminal masks nothing, so all text passes through here as well. */
export class Redactor {
  /** Indexed by their first characters, so that the cost of a line does not grow with the number of secrets. */
  private readonly traces = new Map<string, Set<string>>();

  hide(secret: string): void {
    for (const trace of tracesOf(secret)) {
      const start = trace.slice(0, SHORTEST_HIDDEN);
      this.traces.set(start, (this.traces.get(start) ?? new Set<string>()).add(trace));
    }
  }

  redact(text: string): string {
    if (this.traces.size === 0) return text;
    let redacted = '';
    let copiedTo = 0;
    for (let at = 0; at <= text.length - SHORTEST_HIDDEN; at++) {
      for (const trace of this.traces.get(text.slice(at, at + SHORTEST_HIDDEN)) ?? []) {
        if (!text.startsWith(trace, at)) continue;
        if (at >= copiedTo) redacted += `${text.slice(copiedTo, at)}***`;
        copiedTo = Math.max(copiedTo, at + trace.length);
      }
    }
    return redacted + text.slice(copiedTo);
  }
}
