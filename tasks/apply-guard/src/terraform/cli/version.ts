import { getExecOutput } from '@actions/exec';
import { azureIdentities, usesAssertions } from '../../identity/identities.ts';
import { badInput } from '../../report/finding.ts';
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

export function warnIfUnableToRefresh(
  { product, version }: TerraformDetails,
  { assertions, record }: Run,
): void {
  const refreshes = azureIdentities(assertions.identities).some(usesAssertions);
  if (!refreshes || product !== 'OpenTofu' || !/^1\.11\.[012]\b/.test(version)) return;
  record.warn({
    reason: 'token-refresh-unsupported',
    title: `OpenTofu ${version} cannot refresh its backend's token`,
    cause:
      'Its azurerm backend asks for an OIDC token only once, so a long apply can end with the state unsaved and locked.',
    cure: 'Use OpenTofu 1.11.3 or later.',
  });
}
