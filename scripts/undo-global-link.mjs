// To build a git URL, npm runs a second npm in a temporary clone. Under --global that one links the clone into
// the global folder, the package is then unpacked through the link, and both are deleted with the clone.
import { mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './root.mjs';

const { _PACOTE_NO_PREPARE_: inClone, npm_config_global_prefix: prefix = '' } = process.env;
const installed = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', 'apply-guard');

function linksToClone() {
  try {
    return realpathSync(installed) === realpathSync(ROOT);
  } catch {
    return false;
  }
}

if (inClone && linksToClone()) {
  unlinkSync(installed);
  mkdirSync(installed);
}
