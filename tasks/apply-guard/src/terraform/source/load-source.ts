import { readdir, readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { isRecord, member, tryParseJson } from '../../json.ts';
import type { Terraform } from '../cli/terraform.ts';
import { ModuleSource, type Block, type Source } from './module-source.ts';

const CONFIG_FILE = /\.(tf|tofu)(\.json)?$/;
const manifestSchema = z.object({ Modules: z.array(z.object({ Key: z.string(), Dir: z.string() })) });

type Location = Pick<Terraform, 'directory' | 'environment'>;

/**
 * Reads the configuration itself, because a plan's JSON leaves out locals, string templates and ephemeral blocks.
 * A file that cannot be read is left out: the cost is missing evidence, which never causes a retry.
 */
export async function loadSource(location: Location): Promise<Source> {
  const byFolder = new Map<string, ModuleSource>();
  const source: Source = new Map();
  for (const [key, folder] of await moduleFolders(location)) {
    const module = byFolder.get(folder) ?? (await loadModule(folder));
    byFolder.set(folder, module);
    source.set(key, module);
  }
  return source;
}

/** Where `init` put each module, keyed as a `Source` is. */
export async function moduleFolders({ directory, environment }: Location): Promise<Map<string, string>> {
  const manifest = resolve(directory, environment.TF_DATA_DIR ?? '.terraform', 'modules', 'modules.json');
  const installed = manifestSchema.safeParse(tryParseJson(await readText(manifest))).data?.Modules ?? [];
  return new Map([
    ['', directory],
    ...installed.map(({ Key, Dir }) => [Key, resolve(directory, Dir)] as const),
  ]);
}

/** A plan does not keep these, so they must be given again when it is applied. */
export async function ephemeralVariables(directory: string): Promise<string[]> {
  const root = await loadModule(directory, (text) => text.includes('ephemeral'));
  return root.labels('variable').filter((name) => member(root.block('variable', name), 'ephemeral') === true);
}

/** The root module's `backend` blocks, by their type. */
export async function backendsIn(directory: string): Promise<Map<string, Block>> {
  const root = await loadModule(directory, (text) => text.includes('backend'));
  return new Map(
    Object.keys(root.block('terraform', 'backend')).map((type) => [
      type,
      root.block('terraform', 'backend', type),
    ]),
  );
}

async function loadModule(folder: string, worthParsing = (_text: string) => true): Promise<ModuleSource> {
  const names = (await readdir(folder).catch(() => [])).filter((name) => CONFIG_FILE.test(name));
  const overrides = (name: string): number => Number(/(^|_)override\./.test(name));
  const files = [];
  for (const name of names.sort((a, b) => overrides(a) - overrides(b))) {
    const text = await readText(join(folder, name));
    if (worthParsing(text))
      files.push(name.endsWith('.json') ? tryParseJson(text) : await parseHcl(name, text));
  }
  return new ModuleSource(files.filter(isRecord));
}

async function parseHcl(name: string, text: string): Promise<unknown> {
  const { default: hcl } = await import('@cdktn/hcl2json');
  return hcl.parse(name, text).catch(() => undefined);
}

async function readText(path: string): Promise<string> {
  return (await readFile(path, 'utf8').catch(() => '')).replace(/^\uFEFF/, '');
}
