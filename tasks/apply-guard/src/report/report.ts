import type { Finding } from './finding.ts';
import type { Reason } from './reasons.ts';

export const REPORT_VERSION = 1;

export type Result = 'succeeded' | 'recovered' | 'blocked' | 'failed' | 'cancelled';

/** The JSON report, as docs/report.md describes it. Fields may be added, but none may change within a version. */
export interface Report {
  version: typeof REPORT_VERSION;
  command: string | null;
  directory: string | null;
  result: Result;
  reason: Reason | null;
  attempts: number;
  startedAt: string;
  durationMs: number;
  retries: Retry[];
  findings: ReportedFinding[];
  terraform?: TerraformDetails;
  plan?: PlanDetails;
  scram?: ScramDetails;
  stack?: StackDetails;
  outputs: Record<string, { sensitive: true } | { sensitive: false; value: unknown }>;
}

export interface ReportedFinding extends Finding {
  severity: 'error' | 'warning';
}

export interface Retry {
  /** The attempt that failed. */
  attempt: number;
  reasons: Reason[];
  waitedMs: number;
}

export interface TerraformDetails {
  product: string;
  version: string;
  workspace?: string;
}

export interface PlanDetails {
  changes: boolean;
  toAdd: number;
  toChange: number;
  toDestroy: number;
  resources: { address: string; action: string }[];
  diff: string;
  file?: string;
}

export type SecretOutcome = 'added' | 'removed' | 'unchanged' | 'failed';

export interface ScramDetails {
  clusterArn: string;
  dryRun: boolean;
  /** `arn` is the name as it was given, when no such secret was found. */
  secrets: { arn: string; outcome: SecretOutcome; reason?: Reason }[];
}

export interface StackDetails {
  id: string;
  /** Of the last request that Azure accepted. */
  correlationId?: string;
  detached: string[];
  deleted: string[];
  softDeleted: string[];
  stillLive: string[];
}

export function changesAssociations({ secrets }: ScramDetails): boolean {
  return secrets.some(({ outcome }) => outcome === 'added' || outcome === 'removed');
}

export function isGreen(result: Result): boolean {
  return result === 'succeeded' || result === 'recovered';
}
