import { withIdentities } from '../identity/supply.ts';
import type { TerraformRequest } from '../inputs/terraform-request.ts';
import type { Trail } from '../process/trail.ts';
import { Halt } from '../report/finding.ts';
import type { Run } from '../run.ts';
import { errorsInText, renderDiagnostic, type Diagnostic } from './cli/diagnostic.ts';
import { EventReader } from './cli/output.ts';
import { setUpTerraform } from './prepare.ts';
import { StateKeeper } from './state/state-keeper.ts';

type Remains = Pick<Run, 'scratch' | 'log' | 'record'>;

/** Sees a Terraform to its end after the step that started it has died. It sends no signal: a second one would kill it. */
export class WindDown {
  private readonly keeper: StateKeeper;
  private waiting?: Promise<Diagnostic[]>;

  constructor(
    private readonly trails: Trail[],
    private readonly remains: Remains,
  ) {
    this.keeper = new StateKeeper(remains);
  }

  /** Prints the rest of the log, and returns the errors in all of it. */
  wait(): Promise<Diagnostic[]> {
    return (this.waiting ??= this.readTrails());
  }

  /** Waits while serving the tokens that Terraform may still need, and saves the state if it could not. */
  async finish(request: TerraformRequest, run: Run): Promise<void> {
    await withIdentities(run, async (environment) => {
      const errors = await this.wait();
      const { terraform } = await setUpTerraform(request, { ...run, environment });
      const unsaved = await this.keeper.rescue(terraform, errors);
      if (unsaved) throw Halt.failed(unsaved);
    });
  }

  private async readTrails(): Promise<Diagnostic[]> {
    const { log } = this.remains;
    const { onLines, diagnostics, plainText } = new EventReader(log, (event) => this.keeper.observe(event));
    for (const trail of this.trails) {
      const reader = trail.owner?.printable ? onLines : (): void => undefined;
      await trail.read({ onStdout: reader, onStderr: reader }, () => !trail.isRunning());
    }
    for (const diagnostic of diagnostics) log.write(renderDiagnostic(diagnostic));
    return [...diagnostics, ...errorsInText(plainText.lines)];
  }
}
