import type { Host, StepOutput } from '../hosts/host.ts';
import { toJson } from '../json.ts';
import { bulleted, type Finding } from './finding.ts';

const NOTE = '\n[cut to fit the host]';
const ALWAYS_FITS = 1000;

export function asText(value: unknown): string {
  return typeof value === 'string' ? value : toJson(value);
}

/** Cuts what is too long. The shortest get their room first, so that one huge output does not cost the others theirs. */
export function fitted(
  outputs: StepOutput[],
  room: Host['outputRoom'],
): { outputs: StepOutput[]; warning?: Finding } {
  let left = room.total;
  const shortened = new Map<StepOutput, string>();
  for (const output of outputs.toSorted((a, b) => a.value.length - b.value.length)) {
    const bytes = Buffer.from(output.value);
    const most = Math.max(ALWAYS_FITS, Math.min(room.each, left));
    // The start of a secret would not be masked.
    if (bytes.length > most)
      shortened.set(
        output,
        output.sensitive ? '' : bytes.subarray(0, most - NOTE.length - 2).toString() + NOTE,
      );
    left -= Math.min(bytes.length, most);
  }
  if (shortened.size === 0) return { outputs };
  return {
    outputs: outputs.map((output) => ({ ...output, value: shortened.get(output) ?? output.value })),
    warning: {
      reason: 'output-too-large',
      title: "Some outputs were cut to the host's limit",
      cause: bulleted(
        [...shortened.keys()].map(({ name, sensitive }) =>
          sensitive ? `${name} (sensitive, so left empty)` : name,
        ),
      ),
      cure: 'Read them from the JSON report, which has every value that is not sensitive, or with "terraform output".',
    },
  };
}
