import type { Input } from '../../tasks/apply-guard/src/inputs/input.ts';

export const inCode = (words: readonly string[]): string => words.map((word) => `\`${word}\``).join(', ');

export function describe({ help, type }: Input<unknown>): string {
  return type.choices ? `${help} One of ${inCode(type.choices)}.` : help;
}
