import { stringsIn, toJson } from '../json.ts';
import type { Run } from '../run.ts';
import type { NamedOutput } from './record.ts';

/** Records a command's own outputs, and lists them in the log as Terraform does. */
export function recordOutputs(outputs: NamedOutput[], { log, record }: Run): void {
  record.outputs = outputs;
  log.hide(outputs.flatMap(({ sensitive, value }) => (sensitive ? stringsIn(value) : [])));
  const lines = outputs.map(
    ({ name, sensitive, value }) => `${name} = ${sensitive ? '<sensitive>' : toJson(value, 2)}`,
  );
  if (lines.length > 0) log.write(`\nOutputs:\n\n${lines.join('\n')}`);
}
