import type { Finding, Halt } from './finding.ts';
import type { Reason } from './reasons.ts';
import type {
  PlanDetails,
  ReportedFinding,
  Result,
  Retry,
  ScramDetails,
  StackDetails,
  TerraformDetails,
} from './report.ts';

export interface NamedOutput {
  name: string;
  value: unknown;
  sensitive: boolean;
}

/** What a run has done so far. It may hold secrets; the report that is drawn from it does not. */
export class RunRecord {
  readonly startedAt = new Date();
  command?: string;
  directory?: string;
  reportFile?: string;
  summaryFile?: string;
  /** Set when a pull-request comment is wanted. The workspace is the input's, for a run that fails before it has one. */
  comment?: { workspace?: string };
  attempts = 0;
  readonly retries: Retry[] = [];
  terraform?: TerraformDetails;
  plan?: PlanDetails;
  scram?: ScramDetails;
  stack?: StackDetails;
  outputs: NamedOutput[] = [];

  private halted?: Halt;
  private recoveredBy?: Reason;
  private readonly warnings = new Map<string, Finding>();

  /** Later plans and attempts repeat earlier findings, and each is kept once. */
  warn(finding: Finding): void {
    this.warnings.set(identity(finding), finding);
  }

  /** A guardrail acted without the need for another attempt. It decides the reason of a green run. */
  recovered(finding: Finding): void {
    this.warn(finding);
    this.recoveredBy ??= finding.reason;
  }

  /** Ends the current attempt, and begins the next. */
  retry(reasons: Reason[], waitedMs = 0): void {
    this.retries.push({ attempt: this.attempts++, reasons, waitedMs });
  }

  halt(halt: Halt): void {
    this.halted = halt;
  }

  get result(): Result {
    return this.halted?.result ?? (this.reason ? 'recovered' : 'succeeded');
  }

  get reason(): Reason | undefined {
    return this.halted ? this.halted.findings[0]?.reason : (this.recoveredBy ?? this.retries[0]?.reasons[0]);
  }

  get findings(): ReportedFinding[] {
    const errors = this.halted?.findings ?? [];
    const reported = new Set(errors.map(identity));
    const warnings = [...this.warnings.values()].filter((finding) => !reported.has(identity(finding)));
    return [
      ...errors.map((finding) => ({ severity: 'error' as const, ...finding })),
      ...warnings.map((finding) => ({ severity: 'warning' as const, ...finding })),
    ];
  }
}

function identity({ reason, title, place }: Finding): string {
  return JSON.stringify([reason, title, place?.address]);
}
