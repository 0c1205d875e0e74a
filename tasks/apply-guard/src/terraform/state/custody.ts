import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { tryReadJson } from '../../json.ts';

const custodySchema = z.object({
  directory: z.string(),
  /** What errored.tfstate held before the apply, in base64. */
  earlier: z.string(),
  /** The unsaved state, once it has been found. */
  file: z.string().optional(),
  objectsBefore: z.array(z.string()),
  startedAt: z.number().optional(),
  heldAt: z.number().optional(),
  releaseFailed: z.boolean(),
});

/** What is known about the latest apply. It is kept in the private folder, so that the post step can take over at any point. */
export type Custody = z.infer<typeof custodySchema>;

export function loadCustody(scratch: string): Custody | undefined {
  return custodySchema.safeParse(tryReadJson(join(scratch, 'custody.json'))).data;
}

export function saveCustody(scratch: string, custody: Custody): void {
  writeFileSync(join(scratch, 'custody.json'), JSON.stringify(custody), { mode: 0o600 });
}
