import { withIdentities } from '../identity/supply.ts';
import type { TerraformRequest } from '../inputs/terraform-request.ts';
import { Trail } from '../process/trail.ts';
import type { Finding } from '../report/finding.ts';
import type { Run } from '../run.ts';
import { renderDiagnostic, type Diagnostic } from './cli/diagnostic.ts';
import { errorsAmong, EventReader } from './cli/output.ts';
import { probeVersion } from './cli/version.ts';
import { setUpTerraform } from './prepare.ts';
import { unexplained } from './rules/diagnose.ts';
import { StateKeeper, type Keeping } from './state/state-keeper.ts';

/**
 * Sees a Terraform to its end after the step that started it has died, and tells of any unsaved state.
 * It sends no signal, since a second one would kill Terraform.
 */
export class WindDown {
  private readonly keeper?: StateKeeper;
  private waiting?: Promise<Diagnostic[]>;

  constructor(private readonly remains: Keeping) {
    this.keeper = StateKeeper.resume(remains);
  }

  /** Serves the tokens that Terraform may still need, and pushes the state if it could not save that. */
  finish(request: TerraformRequest, run: Run): Promise<Finding | undefined> {
    const work = async (environment: NodeJS.ProcessEnv): Promise<Finding | undefined> => {
      const errors = await this.wait();
      const supplied = { ...run, environment };
      const version = await probeVersion(request.program, request.directory, supplied);
      const { terraform } = await setUpTerraform(request, version, supplied);
      return this.keeper?.rescue(errors, terraform);
    };
    return withIdentities(run, work, { checkFirst: false });
  }

  /** For when Terraform cannot be set up again. */
  async finishUnaided(): Promise<Finding | undefined> {
    const errors = await this.wait();
    return this.keeper?.rescue(errors);
  }

  private wait(): Promise<Diagnostic[]> {
    return (this.waiting ??= this.readTrails());
  }

  private async readTrails(): Promise<Diagnostic[]> {
    const { log, record, scratch } = this.remains;
    const { onLines, diagnostics, plainText } = new EventReader(log, (event) => this.keeper?.observe(event));
    for (const trail of Trail.leftIn(scratch)) {
      const reader = trail.owner?.printable ? onLines : (): void => undefined;
      await trail.read({ onStdout: reader, onStderr: reader }, () => !trail.isRunning());
    }
    for (const diagnostic of diagnostics) log.write(renderDiagnostic(diagnostic));
    const errors = errorsAmong(diagnostics, plainText);
    for (const error of errors) record.warn(unexplained(error));
    return errors;
  }
}
