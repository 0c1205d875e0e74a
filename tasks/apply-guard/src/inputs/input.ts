import type { Command } from './commands.ts';

/** Thrown by a value type. The message goes after the input's name. */
export class InvalidValue extends Error {}

export interface ValueType<Value> {
  widget: 'line' | 'lines' | 'checkbox' | 'choice' | 'azure-connection' | 'aws-connection';
  /** What stands for the value in help text. */
  placeholder: string;
  choices?: readonly string[];
  parse(text: string): Value;
}

export type HostName = 'github' | 'azure-pipelines' | 'cli';

interface Description {
  label: string;
  help: string;
  group?: 'terraform' | 'guardrails' | 'stack' | 'identity' | 'identities' | 'advanced';
  commands: readonly Command[];
  /** Set where ignoring the input would do something other than the user meant. */
  refusedWith?: readonly Command[];
  required?: boolean;
  /** Set for an input that only one host has. */
  only?: HostName;
}

export interface Input<Value> extends Description {
  type: ValueType<Value>;
  /** As a user would type it. */
  default?: string;
  /** The value when nothing was typed. */
  fallback: Value;
}

export type ValuesOf<Inputs> = {
  [Name in keyof Inputs]: Inputs[Name] extends Input<infer Value> ? Value : never;
};

export function optional<Value>(type: ValueType<Value>, about: Description): Input<Value | undefined> {
  return { ...about, type, fallback: undefined };
}

export function withDefault<Value>(type: ValueType<Value>, text: string, about: Description): Input<Value> {
  return { ...about, type, default: text || undefined, fallback: type.parse(text) };
}
