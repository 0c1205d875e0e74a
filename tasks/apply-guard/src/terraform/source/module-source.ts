import { isRecord, member } from '../../json.ts';
import type { Address, ModuleStep } from '../address.ts';

/** A block's arguments in Terraform's JSON syntax, where an expression is a string such as `"${var.name}"`. */
export type Block = Record<string, unknown>;

/** Every module of a configuration, by the dotted names of its calls. The root is `''`. */
export type Source = Map<string, ModuleSource>;

export class ModuleSource {
  constructor(private readonly files: Block[]) {}

  blocks(...path: string[]): Block[] {
    const descend = (blocks: Block[], key: string): Block[] =>
      blocks.flatMap((block) => member(block, key)).filter(isRecord);
    return path.reduce(descend, this.files);
  }

  /** With later files laid over earlier ones, as override files are. */
  block(...path: string[]): Block {
    return Object.assign({}, ...this.blocks(...path)) as Block;
  }

  labels(kind: string): string[] {
    return Object.keys(this.block(kind));
  }
}

const EMPTY = new ModuleSource([]);

export function moduleAt(source: Source, modules: ModuleStep[]): ModuleSource {
  return source.get(modules.map(({ name }) => name).join('.')) ?? EMPTY;
}

export function blockAt(source: Source, { modules, kind, type, name }: Address): Block {
  return moduleAt(source, modules).block(kind, type, name);
}

/** The `module` block that calls the last of `modules`. */
export function callOf(source: Source, modules: ModuleStep[]): Block {
  return moduleAt(source, modules.slice(0, -1)).block('module', modules.at(-1)?.name ?? '');
}

/** The `provider` block that serves a resource, following `provider` and `providers` up through its modules. */
export function providerOf(source: Source, address: Address): { block: Block; modules: ModuleStep[] } {
  const named = (value: unknown): string | undefined =>
    typeof value === 'string' ? value.replace(/^\$\{|\}$/g, '') : undefined;
  let wanted = named(blockAt(source, address).provider) ?? address.type.replace(/_.*/, '');
  for (let modules = address.modules; ; modules = modules.slice(0, -1)) {
    const [name = '', alias] = wanted.split('.');
    const block = moduleAt(source, modules)
      .blocks('provider', name)
      .find((each) => each.alias === alias);
    // An empty block in a child module only stands in for the one that its caller passes.
    const configured = block && Object.keys(block).some((key) => key !== 'alias');
    if (configured || modules.length === 0) return { block: block ?? {}, modules };
    const passed = Object.entries(callOf(source, modules).providers ?? {}).find(
      ([key]) => named(key) === wanted,
    );
    wanted = named(passed?.[1]) ?? wanted;
  }
}
