import type { Claims } from '../../identity/jwt.ts';
import type { TerraformRequest } from '../../inputs/terraform-request.ts';
import type { Backoff } from '../../process/backoff.ts';
import type { Finding } from '../../report/finding.ts';
import type { Reason } from '../../report/reasons.ts';
import { placeOf, textOf, type Diagnostic } from '../cli/diagnostic.ts';
import type { Plan } from '../plan/plan.ts';
import type { Progress } from '../recovery/progress.ts';
import type { Source } from '../source/module-source.ts';

/** `setup` is any command other than the three. */
export type Phase = 'setup' | 'init' | 'plan' | 'apply';

/** All that a rule may use as evidence. */
export interface Situation {
  phase: Phase;
  request: Pick<TerraformRequest, 'command' | 'retryOn'> & {
    options: Pick<TerraformRequest['options'], 'mode'>;
  };
  /** The plan that was being made or applied. */
  plan?: Plan;
  /** The plans that this run has applied, in whole or in part. */
  applied: Plan[];
  progress: Progress;
  source: Source;
  environment: NodeJS.ProcessEnv;
  /** What the step's own OIDC tokens claim, by label. */
  claims: ReadonlyMap<string, Claims>;
}

export interface Diagnosis {
  finding: Finding;
  /** `write-first` applies `targets` alone, and then plans again. */
  remedy: 'stop' | 'retry' | 'write-first';
  targets?: string[];
  /** Set when the cause takes longer to pass than a race does. */
  backoff?: Backoff;
}

export type Advice = Omit<Finding, 'reason' | 'place'> & Pick<Diagnosis, 'targets'>;

export type Rule = (error: Diagnostic, situation: Situation) => Diagnosis | undefined;

interface RuleDefinition<Match, Proof> {
  reason: Reason;
  remedy: Diagnosis['remedy'];
  backoff?: Backoff;
  /** What the error's text says. */
  match(error: Diagnostic): Match | undefined;
  /** What the run shows. Without it the rule does not apply, whatever the text says. */
  evidence(match: Match, situation: Situation): Proof | undefined;
  advice(proof: Proof, error: Diagnostic, situation: Situation): Advice;
}

export function defineRule<Match, Proof>(rule: RuleDefinition<Match, Proof>): Rule {
  return (error, situation) => {
    const match = rule.match(error);
    const proof = match === undefined ? undefined : rule.evidence(match, situation);
    if (proof === undefined) return undefined;
    const { targets, ...advice } = rule.advice(proof, error, situation);
    return {
      finding: { reason: rule.reason, ...advice, place: placeOf(error) },
      remedy: rule.remedy,
      targets,
      backoff: rule.backoff,
    };
  };
}

/** Advice that keeps Terraform's own words, and adds why it happened. */
export function explained({ summary, detail }: Diagnostic, why: string, cure: string): Advice {
  return { title: summary, cause: `${detail}\n${why}`.trim(), cure };
}

/** An error on one line, since Terraform wraps its text. */
export function unwrapped(error: Diagnostic): string {
  return textOf(error).replace(/\s+/g, ' ');
}

/** A match that gives the error's text. A crash only quotes other output, so it never matches. */
export function saying(pattern: RegExp, unless?: RegExp): (error: Diagnostic) => string | undefined {
  return (error) => {
    const text = unwrapped(error);
    return error.severity !== 'crash' && pattern.test(text) && !unless?.test(text) ? text : undefined;
  };
}
