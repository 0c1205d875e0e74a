import { loadSource } from '../../tasks/apply-guard/src/terraform/source/load-source.ts';
import { Project } from './project.ts';

/** Parses files as a configuration whose modules are called after their folders. */
export function sourceOf(files) {
  const folders = Object.keys(files).flatMap((name) =>
    name.includes('/') ? [name.replace(/\/[^/]*$/, '')] : [],
  );
  const Modules = folders.map((Dir) => ({ Key: Dir.replaceAll('/', '.'), Dir }));
  const { directory } = new Project({
    ...files,
    '.terraform/modules/modules.json': JSON.stringify({ Modules }),
  });
  return loadSource({ directory, environment: {} });
}
