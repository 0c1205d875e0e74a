// Installs the npm packages unless they already match the lock file. It can use none of them.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './root.mjs';

function packagesIn(lockFile) {
  const path = join(ROOT, lockFile);
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')).packages : {};
}

const installed = packagesIn('node_modules/.package-lock.json');
const missing = Object.entries(packagesIn('package-lock.json')).some(
  ([path, { version, optional }]) => path && !optional && installed[path]?.version !== version,
);

if (missing) {
  // Without --ignore-scripts, `prepare` would start this script again. The other flags undo what an outer npm passes down.
  const command = 'npm ci --ignore-scripts --include=dev --global=false --dry-run=false --json=false';
  const { status } = spawnSync(`${command} --no-audit --no-fund --loglevel=error`, {
    cwd: ROOT,
    shell: true,
    stdio: ['ignore', process.stderr, process.stderr],
  });
  process.exitCode = status ?? 1;
}
