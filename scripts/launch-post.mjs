// The GitHub Action's post step. Without dist/, the step itself never ran.
import { existsSync } from 'node:fs';

const bundle = new URL('../dist/github-post.mjs', import.meta.url);
if (existsSync(bundle)) await import(bundle.href);
