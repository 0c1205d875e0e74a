import { resolve } from 'node:path';
import { locateTerraform } from '../process/locate-terraform.ts';
import { refuseBackendSecrets } from './backend-secrets.ts';
import type { TerraformCommand } from './commands.ts';
import type { ValuesOf } from './input.ts';
import { kindOf, type InputReader } from './reader.ts';
import { joinArguments, splitArguments } from './split-arguments.ts';
import { sortOptions, subcommandOf, type TerraformOptions } from './terraform-options.ts';
import { TERRAFORM_INPUTS } from './terraform.ts';

/** They travel in one environment variable. */
const LONGEST_VARIABLES = process.platform === 'win32' ? 32_000 : 130_000;

type Values = ValuesOf<typeof TERRAFORM_INPUTS>;

export interface Context {
  command: TerraformCommand;
  directory: string;
  environment: NodeJS.ProcessEnv;
  /** Of the declared identities. */
  labels: string[];
}

export interface TerraformRequest extends Omit<Values, 'terraformPath' | 'varFiles' | 'variables'> {
  kind: 'terraform';
  command: TerraformCommand;
  directory: string;
  program: string;
  options: TerraformOptions;
}

export async function readTerraformRequest(reader: InputReader, context: Context): Promise<TerraformRequest> {
  const { command, directory, environment } = context;
  const { terraformPath, varFiles, variables, ...values } = reader.read(TERRAFORM_INPUTS, command);
  const planFile = values.planFile && resolve(directory, values.planFile);

  const program = await locateTerraform(terraformPath, environment);
  if (!program) {
    const missing = terraformPath
      ? `names ${terraformPath}, which is not a program`
      : 'is not set, and neither terraform nor tofu is on PATH';
    reader.refuse('terraformPath', `${missing}. Install Terraform or OpenTofu in an earlier step.`);
  }
  if (kindOf(directory) === 'folder') {
    for (const file of varFiles) reader.expect('varFiles', 'file', resolve(directory, file));
    for (const file of values.backendConfig.filter((item) => !item.includes('='))) {
      reader.expect('backendConfig', 'file', resolve(directory, file));
    }
  }
  refuseBackendSecrets(reader, { ...values, ...context });
  if (values.workspace && !/^[\w.~$&+=:@][\w.~$&+=:@-]*$/.test(values.workspace)) {
    reader.refuse(
      'workspace',
      `is "${values.workspace}", but a workspace name has no spaces or slashes, and no leading hyphen.`,
    );
  }

  const fromInputs = [
    ...varFiles.map((file) => `-var-file=${file}`),
    ...variables.map((each) => `-var=${each}`),
  ];
  const options = readOptions(reader, context, {
    fromInputs,
    args: values.args,
    saved: command === 'apply' && !!planFile,
  });
  if (Buffer.byteLength(joinArguments(options.variables)) > LONGEST_VARIABLES) {
    reader.refuse(
      'variables',
      `is too long to pass on: the limit is ${LONGEST_VARIABLES.toLocaleString('en')} bytes. Use a variable file.`,
    );
  }
  if (planFile) checkPlanFile(reader, command, planFile);
  return { ...values, kind: 'terraform', command, directory, planFile, options, program: program ?? '' };
}

function readOptions(
  reader: InputReader,
  { command, environment }: Context,
  { fromInputs, args, saved }: { fromInputs: string[]; args: string[]; saved: boolean },
): TerraformOptions {
  if (command === 'custom') {
    reader.attempt('args', () => subcommandOf(args));
    return sortOptions(fromInputs);
  }
  // Plan and apply are separate calls here, so options meant for one `terraform apply` must be sorted too.
  const variables = new Set([
    'TF_CLI_ARGS',
    ...(saved ? [] : ['TF_CLI_ARGS_plan']),
    `TF_CLI_ARGS_${command}`,
  ]);
  const inherited = [...variables].flatMap(
    (variable) =>
      reader.attempt({ variable }, () => checked(splitArguments(environment[variable] ?? ''))) ?? [],
  );
  const own = reader.attempt('args', () => checked(args)) ?? [];
  const mode = command === 'destroy' ? ['-destroy'] : [];
  const options =
    reader.attempt('args', () => sortOptions([...inherited, ...fromInputs, ...own, ...mode])) ??
    sortOptions([]);

  if (saved && (options.mode !== 'normal' || options.scope.length + options.replace.length > 0)) {
    reader.refuse(
      'args',
      'chooses what to change, which a saved plan has already settled. Give those options to the plan step.',
    );
  }
  return options;
}

function checked(words: string[]): string[] {
  sortOptions(words);
  return words;
}

function checkPlanFile(reader: InputReader, command: TerraformCommand, path: string): void {
  if (command === 'apply') reader.expect('planFile', 'file', path);
  else if (kindOf(path) === 'folder') reader.refuse('planFile', `names ${path}, which is a folder.`);
  else if (/\.(tf|tofu|tfvars|tfstate|hcl)(\.json)?$/i.test(path)) {
    reader.refuse('planFile', `names ${path}. Saving a plan there could overwrite configuration or state.`);
  }
}
