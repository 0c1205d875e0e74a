import { BACKEND_LABEL, DEFAULT_AWS_LABEL, DEFAULT_LABEL } from '../identity/identities.ts';
import { isRecord } from '../json.ts';
import { roleArn, tenant } from './identity.ts';
import { InvalidValue } from './input.ts';
import { kebabCase } from './naming.ts';
import type { InputReader } from './reader.ts';
import { guid, line } from './value-types.ts';
import { parseYamlMap } from './yaml-map.ts';

const FIELDS = { clientId: guid, tenantId: tenant, subscriptionId: guid, roleArn, connection: line('name') };
const RESERVED = [DEFAULT_LABEL, BACKEND_LABEL, DEFAULT_AWS_LABEL];

type Field = keyof typeof FIELDS;

/** One identity as the user described it. */
export type Entry = { label: string } & Partial<Record<Field, string>>;

/** Reads the `identities` input. A bad entry is reported and left out. */
export function readEntries(reader: InputReader, text: string): Entry[] {
  const entries = reader.attempt('identities', () => parseYamlMap(text)) ?? [];
  return [...entries].flatMap(
    ([label, value]) =>
      reader.attempt('identities', () => entryOf(label, value.text), `entry "${label}"`) ?? [],
  );
}

function entryOf(label: string, value: unknown): Entry {
  if (!/^[a-z\d][\w.-]{0,63}$/i.test(label))
    throw new InvalidValue('needs a label of letters, digits, dots, hyphens and underscores.');
  if (RESERVED.includes(label.toLowerCase()))
    throw new InvalidValue('has a label that the step uses itself. Choose another.');
  const fields = typeof value === 'string' && value ? { connection: value } : value;
  if (!isRecord(fields)) throw new InvalidValue('must be a map, such as "client-id: <GUID>".');

  const known = Object.keys(FIELDS) as Field[];
  const entry: Entry = { label };
  for (const [key, text] of Object.entries(fields)) {
    const field = known.find((each) => each.toLowerCase() === key.toLowerCase().replace(/[-_]/g, ''));
    if (!field)
      throw new InvalidValue(`has the key "${key}", but the keys are ${known.map(kebabCase).join(', ')}.`);
    if (typeof text !== 'string' || !text.trim()) throw new InvalidValue(`has no text for ${key}.`);
    try {
      entry[field] = FIELDS[field].parse(text.trim());
    } catch (error) {
      throw error instanceof InvalidValue ? new InvalidValue(`has a ${key} that ${error.message}`) : error;
    }
  }
  if (entry.roleArn && (entry.clientId ?? entry.tenantId ?? entry.subscriptionId)) {
    throw new InvalidValue('mixes a role-arn with Azure ids. Give each cloud an entry of its own.');
  }
  return entry;
}
