import { isList, isRecord, member, stringsIn, tryParseJson } from '../../json.ts';
import type { Address, InstanceKey, ModuleStep } from '../address.ts';
import { blockAt, callOf, moduleAt, type Block, type Source } from './module-source.ts';

/** What a plan and a run know, beyond the source text. */
export interface Known {
  variables: Record<string, unknown>;
  attribute(resource: Address, name: string): unknown;
}

interface Scope {
  modules: ModuleStep[];
  /** The block that the expression stands in, and its instance key: what `each` and `count` refer to. */
  block?: Block;
  key?: InstanceKey;
  depth: number;
}

type Path = InstanceKey[];

const DEEPEST = 40;
const INTERPOLATION = /(?<!\$)\$\{([^{}]*)\}/g;
const STEP = /(?:^|\.)([\w-]+)|\[([^[\]]+)\]/gy;
/** Conversions that leave a name or an ARN as it is. */
const HARMLESS_CALL = /^(?:tostring|tomap|tolist|sensitive|nonsensitive)\((.*)\)$/s;
/** Literals and calls whose result holds the members of all their arguments. */
const COLLECTION = /^(?:(?:toset|concat|flatten|distinct|compact|sort|setunion|values)\((.*)\)|\[(.*)\])$/s;
/** A last step that asks for every string in a value. No attribute has this name. */
const MEMBERS = '*';

/**
 * Works out a block's argument when a plan does not hold it. It follows literals, templates and references through
 * variables, locals, module outputs, `each` and `count`. It guesses nothing: any other expression is undefined.
 */
export class Evaluator {
  constructor(
    readonly source: Source,
    private readonly known: Known,
  ) {}

  argument(resource: Address, name: string): string | undefined {
    return asText(this.attribute(resource, [name], 0));
  }

  /** The strings that a block's own expression is shown to list, whatever the state holds for that argument. */
  members(resource: Address, name: string): string[] {
    const block = blockAt(this.source, resource);
    const scope = { modules: resource.modules, block, key: resource.key, depth: 0 };
    return stringsIn(this.value(member(block, name), [MEMBERS], scope));
  }

  inModule(expression: unknown, modules: ModuleStep[]): string | undefined {
    return asText(this.value(expression, [], { modules, depth: 0 }));
  }

  private attribute(resource: Address, [name = '', ...path]: Path, depth: number): unknown {
    const known = this.known.attribute(resource, String(name));
    if (known !== undefined) return path.reduce(pick, known);
    const block = blockAt(this.source, resource);
    const scope = { modules: resource.modules, block, key: resource.key, depth };
    // Before a secret exists its ARN is unknown, but its name identifies it as well.
    const identifies = resource.type === 'aws_secretsmanager_secret' && (name === 'id' || name === 'arn');
    if (identifies) return this.value(block.arn, path, scope) ?? this.attribute(resource, ['name'], depth);
    return this.value(member(block, name), path, scope);
  }

  /** The part of an expression's value that `path` leads to. */
  private value(expression: unknown, path: Path, outer: Scope): unknown {
    if (outer.depth > DEEPEST) return undefined;
    const scope = { ...outer, depth: outer.depth + 1 };
    const [step, ...rest] = path;
    if (isList(expression) || isRecord(expression)) {
      if (step === MEMBERS) return Object.values(expression).map((item) => this.value(item, path, scope));
      return step === undefined ? undefined : this.value(member(expression, step), rest, scope);
    }
    if (typeof expression !== 'string') return expression;
    const whole = /^\$\{([^{}]*)\}$/.exec(expression)?.[1];
    if (whole !== undefined) return this.term(whole.trim(), path, scope);
    return step === undefined || step === MEMBERS ? this.template(expression, scope) : undefined;
  }

  private template(text: string, scope: Scope): string | undefined {
    const parts = text.split(INTERPOLATION).map((part, index) => {
      if (index % 2 === 1) return asText(this.term(part.trim(), [], scope));
      return /[$%]\{/.test(part) ? undefined : part;
    });
    return parts.includes(undefined) ? undefined : parts.join('');
  }

  private term(text: string, path: Path, scope: Scope): unknown {
    const inner = HARMLESS_CALL.exec(text)?.[1];
    if (inner !== undefined) return this.term(inner.trim(), path, scope);
    const collection = path[0] === MEMBERS ? COLLECTION.exec(text) : null;
    if (collection)
      return splitAtCommas(collection[1] ?? collection[2] ?? '').map((item) => this.term(item, path, scope));
    if (/^["\d]/.test(text)) return tryParseJson(text);
    const matches = [...text.matchAll(STEP)];
    if (matches.map(([whole]) => whole).join('') !== text) return undefined;
    const steps = matches.map(([, name, index = '']) => name ?? asText(this.term(index.trim(), [], scope)));
    return steps.every((step) => step !== undefined) ? this.reference([...steps, ...path], scope) : undefined;
  }

  private reference([root, name = '', ...path]: Path, scope: Scope): unknown {
    const { modules, block, key, depth } = scope;
    const module = moduleAt(this.source, modules);
    switch (root) {
      case 'var':
        return this.variable(String(name), path, scope);
      case 'local':
        return this.value(member(module.block('locals'), name), path, { modules, depth });
      case 'count':
        return key;
      case 'each':
        return name === 'key' ? key : this.eachValue(block?.for_each, path, scope);
      case 'module': {
        const [callKey, [output = '', ...rest]] = splitKey(module.block('module', String(name)), path);
        const inner = [...modules, { name: String(name), key: callKey }];
        return this.value(moduleAt(this.source, inner).block('output', String(output)).value, rest, {
          modules: inner,
          depth,
        });
      }
      case 'data':
      case 'ephemeral':
        return this.resource(root, [name, ...path], scope);
      default:
        return this.resource('resource', [root ?? '', name, ...path], scope);
    }
  }

  private resource(kind: Address['kind'], [type, name, ...path]: Path, { modules, depth }: Scope): unknown {
    const address = { modules, kind, type: String(type), name: String(name) };
    const [key, rest] = splitKey(blockAt(this.source, address), path);
    return this.attribute({ ...address, key }, rest, depth);
  }

  private variable(name: string, path: Path, { modules, depth }: Scope): unknown {
    const call = modules.at(-1);
    if (!call) return [name, ...path].reduce(pick, this.known.variables);
    const block = callOf(this.source, modules);
    const given = member(block, name) ?? moduleAt(this.source, modules).block('variable', name).default;
    return this.value(given, path, { modules: modules.slice(0, -1), block, key: call.key, depth });
  }

  private eachValue(forEach: unknown, path: Path, scope: Scope): unknown {
    if (scope.key === undefined) return undefined;
    const fromMap = this.value(forEach, [scope.key, ...path], { modules: scope.modules, depth: scope.depth });
    if (fromMap !== undefined || path.length > 0) return fromMap;
    // The members of a set are their own keys. In a plan, a set variable is a list.
    const isSet =
      /^\$\{\s*toset\(/.test(String(forEach)) ||
      isList(this.value(forEach, [], { ...scope, key: undefined }));
    return isSet ? scope.key : undefined;
  }
}

/** For a block with `count` or `for_each`, the first step of a path picks the instance. */
function splitKey(block: Block, path: Path): [InstanceKey | undefined, Path] {
  if ('count' in block) return [Number(path[0]), path.slice(1)];
  return 'for_each' in block ? [path[0], path.slice(1)] : [undefined, path];
}

function asText(value: unknown): string | undefined {
  return typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;
}

function pick(value: unknown, step: InstanceKey): unknown {
  return step === MEMBERS ? value : member(value, step);
}

/** The items of an argument list. None when it is something else, as a `for` expression or `a] : [b` is. */
function splitAtCommas(text: string): string[] {
  const items = [''];
  let depth = 0;
  for (const [token] of text.matchAll(/"(?:[^"\\]|\\.)*"|(?:#|\/\/).*|\/\*[^]*?\*\/|[^]/g)) {
    if ('(['.includes(token)) depth++;
    if (')]'.includes(token) && --depth < 0) return [];
    if (token === ',' && depth === 0) items.push('');
    else if (!/^(#|\/[/*])/.test(token)) items.push(`${items.pop() ?? ''}${token}`);
  }
  return /^\s*for\s/.test(text) ? [] : items.map((item) => item.trim()).filter(Boolean);
}
