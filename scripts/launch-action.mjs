// The GitHub Action's entry point. A release tag holds dist/; any other ref is built here, once.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT } from './root.mjs';

const bundle = join(ROOT, 'dist', 'github.mjs');

function build() {
  console.log(
    'This ref of Apply Guard has no dist/, so it is being built once. A release tag starts at once.',
  );
  const credential = /^(INPUT|ACTIONS|AWS|ARM|AZURE|TF)_|^(GITHUB|GH)_TOKEN$/;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !credential.test(name)));
  return ['setup.mjs', 'build.mjs'].every(
    (script) =>
      spawnSync(process.execPath, [join(ROOT, 'scripts', script)], { env, stdio: 'inherit' }).status === 0,
  );
}

if (existsSync(bundle) || build()) {
  await import(pathToFileURL(bundle).href);
} else {
  console.log(
    '::error::Apply Guard could not be built. Use a release tag, or give the runner npm and a registry.',
  );
  process.exitCode = 1;
}
