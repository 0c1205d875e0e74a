import { isMap, isScalar, parseDocument } from 'yaml';
import { InvalidValue } from './input.ts';

export interface YamlValue {
  /** As YAML types it, with whole numbers as bigints. */
  typed: unknown;
  /** The same, with each scalar as the text that was typed, so that `007` and `1.10` survive. */
  text: unknown;
}

/** Reads a map in YAML or JSON. Errors give a line and never the text, which may hold secrets. */
export function parseYamlMap(source: string): Map<string, YamlValue> {
  const typed = [...readMap(source, 'core').values()];
  return new Map(
    [...readMap(source, 'failsafe')].map(([name, text], at) => [name, { text, typed: typed[at] }]),
  );
}

function readMap(source: string, schema: 'core' | 'failsafe'): Map<string, unknown> {
  const document = parseDocument(source, { schema, intAsBigInt: true, logLevel: 'silent' });
  const [problem] = [...document.errors, ...document.warnings];
  if (problem) {
    const what = problem.code.toLowerCase().replaceAll('_', ' ');
    throw new InvalidValue(
      `is not valid JSON or YAML: ${what} on line ${problem.linePos?.[0].line ?? 1}. Quote values that hold special characters.`,
    );
  }
  if (document.contents === null) return new Map();
  if (!isMap(document.contents))
    throw new InvalidValue('must be a map in JSON or YAML, such as "name: value".');
  try {
    return new Map(
      document.contents.items.map(({ key, value }) => {
        if (!isScalar(key)) throw new Error('A key is not a name.');
        return [String(key.value), value?.toJS(document) as unknown];
      }),
    );
  } catch {
    throw new InvalidValue(
      'has a key that is not a name, or an alias that leads nowhere. Quote values that start with *.',
    );
  }
}
