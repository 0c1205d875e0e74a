import { parseAddress } from '../address.ts';
import type { Diagnostic } from '../cli/diagnostic.ts';

/** An error that says a secret, or its value, is not there. */
export interface MissingSecret {
  address: string;
  needs: 'secret' | 'value';
  /** Absent in the wordings that do not name the secret. */
  id?: string;
  /** The staging label or version id that was asked for. */
  stage?: string;
}

/** The AWS provider reworded these in 5.33. */
const WORDINGS: [MissingSecret['needs'], RegExp][] = [
  ['value', /^Secrets Manager Secret "(?<id>[^"]+)" Version "(?<stage>[^"]+)" not found/],
  [
    'value',
    /^reading Secrets Manager Secret Version \((?<id>[^|]+)\|(?<stage>[^)]+)\): couldn['’]t find resource/,
  ],
  [
    'value',
    /^reading AWS Secrets Manager Secret Versions Data Source \("?(?:<null>|(?<id>[^")]+))"?\): couldn['’]t find resource/,
  ],
  ['secret', /^Secrets Manager Secret "(?<id>[^"]+)" not found/],
  ['secret', /^reading Secrets Manager Secret \((?<id>[^)]+)\): couldn['’]t find resource/],
  [
    'secret',
    /^(?:error )?putting Secrets Manager Secret (?:\((?<id>[^)]+)\) )?value: .*\bResourceNotFoundException\b/s,
  ],
  [
    'secret',
    /^(?:error )?(?:enabling|creating) Secrets Manager Secret (?:"(?<id>[^"]+)?" rotation|Rotation \([^)]*\)): .*\bResourceNotFoundException\b/s,
  ],
];

export function missingSecret({ address, summary }: Diagnostic): MissingSecret | undefined {
  if (!address || !parseAddress(address)?.type.startsWith('aws_secretsmanager_')) return undefined;
  for (const [needs, wording] of WORDINGS) {
    const match = wording.exec(summary);
    if (match) return { address, needs, id: match.groups?.id, stage: match.groups?.stage };
  }
  return undefined;
}
