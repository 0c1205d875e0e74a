// Writes the files that follow from the definitions in the source. With --check, it only fails on drift.
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { actionManifest } from './generators/action-manifest.ts';
import { reasonsPage, referencePage } from './generators/docs-pages.ts';
import { taskManifest } from './generators/task-manifest.ts';
import { ROOT } from './root.mjs';

const FILES = {
  'action.yml': actionManifest(),
  'tasks/apply-guard/task.json': taskManifest(),
  'docs/reference.md': referencePage(),
  'docs/reasons.md': reasonsPage(),
};

for (const [name, content] of Object.entries(FILES)) {
  const path = join(ROOT, name);
  if (!process.argv.includes('--check')) await writeFile(path, content);
  else if ((await readFile(path, 'utf8')) !== content) {
    console.error(`${name} is out of date. Run "npm run generate".`);
    process.exitCode = 1;
  }
}
