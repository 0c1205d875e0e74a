import * as z from 'zod';
import { member, toJson, tryParseJson } from '../../json.ts';

const stateSchema = z.object({
  resources: z.array(
    z.object({
      module: z.string().optional(),
      mode: z.string(),
      type: z.string(),
      name: z.string(),
      instances: z.array(z.object({ index_key: z.unknown().optional(), attributes: z.unknown().optional() })),
    }),
  ),
});

interface Tracked {
  address: string;
  id?: string;
}

/**
 * What the backend tracks, and pushing `unsaved` would forget although this apply never touched it: another run's work.
 * Terraform's own check cannot tell, because each failed save raises the serial.
 */
export function strangersIn(stored: string, unsaved: string, touchedIds: string[]): string[] {
  const ours = objectsIn(unsaved);
  // An encrypted file cannot be compared.
  if (!ours) return [];
  const known = new Set([...ours.map(({ id, address }) => id ?? address), ...touchedIds]);
  return (objectsIn(stored) ?? [])
    .filter(({ id, address }) => !known.has(id ?? address))
    .map(({ address }) => address);
}

function objectsIn(text: string): Tracked[] | undefined {
  const resources = stateSchema.safeParse(tryParseJson(text.slice(Math.max(0, text.search(/^\{/m))))).data
    ?.resources;
  return resources
    ?.filter(({ mode }) => mode === 'managed')
    .flatMap(({ module, type, name, instances }) =>
      instances.map(({ index_key: key, attributes }) => {
        const id = member(attributes, 'id');
        const address =
          [module, type, name].filter(Boolean).join('.') + (key === undefined ? '' : `[${toJson(key)}]`);
        return { address, id: typeof id === 'string' ? id : undefined };
      }),
    );
}
