import { runInNewContext } from 'node:vm';
import { textOf } from '../cli/diagnostic.ts';
import { defineRule } from './rule.ts';

const LONGEST_MATCH_MS = 1000;

/** A pattern that backtracks without end counts as no match. Only a script with a timeout can stop one. */
function matchesInTime(pattern: RegExp, text: string): boolean {
  try {
    return runInNewContext('pattern.test(text)', { pattern, text }, { timeout: LONGEST_MATCH_MS }) === true;
  } catch {
    return false;
  }
}

export const retryOn = defineRule({
  reason: 'retry-on-match',
  remedy: 'retry',
  match: (error) => (error.severity === 'crash' ? undefined : textOf(error).trim()),
  evidence: (text, { request, phase }) =>
    phase === 'setup' ? undefined : request.retryOn.find((pattern) => matchesInTime(pattern, text)),
  advice: (pattern, { summary, detail }) => ({
    title: summary,
    cause: `${detail}\nThis matches your retry pattern /${pattern.source}/.`.trim(),
    cure: 'If it keeps coming back, fix its cause: a retry only hides it.',
  }),
});
