import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Finding } from '../../report/finding.ts';
import { parseAddress } from '../address.ts';

/** Adds the file and line of a finding's block. A plan gives neither, and an annotation needs both. */
export function withLocation(finding: Finding, folders: Map<string, string>): Finding {
  const address = parseAddress(finding.place?.address ?? '');
  const folder = address && folders.get(address.modules.map(({ name }) => name).join('.'));
  if (!address || !folder) return finding;
  const header = `${address.kind} ${address.type} ${address.name} {`;
  try {
    for (const name of readdirSync(folder).filter((each) => /\.(tf|tofu)$/.test(each))) {
      const lines = readFileSync(join(folder, name), 'utf8').split('\n');
      const index = lines.findIndex((line) =>
        line
          .replace(/["\s]+/g, ' ')
          .trim()
          .startsWith(header),
      );
      if (index >= 0)
        return { ...finding, place: { ...finding.place, file: join(folder, name), line: index + 1 } };
    }
  } catch {
    // The finding is still worth reporting without its line.
  }
  return finding;
}
