import { getExecOutput } from '@actions/exec';
import { badInput } from '../../inputs/reader.ts';
import type { TerraformDetails } from '../../report/report.ts';
import type { Run } from '../../run.ts';

export async function probeVersion(program: string, directory: string, run: Run): Promise<TerraformDetails> {
  const entries = Object.entries(run.environment).filter(([name]) => !name.startsWith('TF_CLI_ARGS'));
  // Without this, Terraform asks the network for a newer version before it answers.
  const env = { ...Object.fromEntries(entries), CHECKPOINT_DISABLE: '1' };
  const { stdout, stderr } = await getExecOutput(`"${program}"`, ['version'], {
    cwd: directory,
    env,
    silent: true,
    ignoreReturnCode: true,
    input: Buffer.alloc(0),
  }).catch((error: unknown) => ({ stdout: '', stderr: String(error) }));

  const name = run.nameOf('terraformPath');
  const [, product, version] = /^(Terraform|OpenTofu) v(\d+\.\d+\S*)/m.exec(stdout) ?? [];
  if (!product || !version) {
    const answer = (stdout + stderr).trim().slice(0, 300);
    throw badInput(
      `${name}: ${program} is neither Terraform nor OpenTofu. Asked for its version, it said: ${answer}`,
    );
  }
  if (!isAtLeast(version, '1.5')) {
    throw badInput(`${name}: ${program} is ${product} ${version}, but Apply Guard needs 1.5 or later.`);
  }
  return { product, version };
}

export function isAtLeast(version: string, least: string): boolean {
  return version.localeCompare(least, 'en', { numeric: true }) >= 0;
}
