import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './root.mjs';

const PACKAGE_FOLDER = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;

/** The licence and notice files of every package that has code in the bundles, from esbuild's record of them. */
export function noticesFor({ outputs }) {
  const files = Object.values(outputs).flatMap(({ inputs }) => Object.keys(inputs));
  const folders = new Set(files.flatMap((file) => PACKAGE_FOLDER.exec(file)?.[0] ?? []));
  const notices = new Set([...folders].map((folder) => noticeOf(join(ROOT, folder))).sort());
  return (
    ['Apply Guard bundles these packages, each under its own licence.', ...notices].join(
      `\n\n${'-'.repeat(80)}\n\n`,
    ) + '\n'
  );
}

function noticeOf(folder) {
  const { name, version, license, repository } = JSON.parse(
    readFileSync(join(folder, 'package.json'), 'utf8'),
  );
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|notice|copying|third.?party)/i.test(entry.name))
    .map((entry) => readFileSync(join(folder, entry.name), 'utf8').trim());
  return [
    `${name} ${version} (${license})`,
    `Source: ${repository?.url ?? repository ?? 'npm'}`,
    ...texts,
  ].join('\n\n');
}
