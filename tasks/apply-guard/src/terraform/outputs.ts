import * as z from 'zod';
import { stringsIn, toJson, tryParseJson } from '../json.ts';
import { Halt } from '../report/finding.ts';
import type { Session } from './session.ts';

const outputsSchema = z.record(z.string(), z.object({ sensitive: z.boolean(), value: z.unknown() }));

/** Reads the root module's outputs into the record, and lists them in the log as Terraform does. */
export async function collectOutputs(session: Session): Promise<void> {
  const { log, record } = session.run;
  const { ok, errors, stdout } = await session.terraform.capture({ args: ['output', '-json', '-no-color'] });
  if (!ok) throw await session.failure(errors, 'setup');
  // Some warnings come on stdout, ahead of the document.
  const outputs = outputsSchema.safeParse(tryParseJson(stdout.slice(stdout.search(/^\{/m)))).data;
  if (!outputs) {
    throw Halt.failed({
      reason: 'terraform-error',
      title: 'The outputs could not be read',
      cause: '"terraform output -json" did not print the JSON that it should. Any changes were applied.',
    });
  }

  record.outputs = Object.entries(outputs).map(([name, output]) => ({ name, ...output }));
  log.hide(record.outputs.flatMap(({ sensitive, value }) => (sensitive ? stringsIn(value) : [])));
  const lines = record.outputs.map(
    ({ name, sensitive, value }) => `${name} = ${sensitive ? '<sensitive>' : toJson(value, 2)}`,
  );
  if (lines.length > 0) log.write(`\nOutputs:\n\n${lines.join('\n')}`);
}
