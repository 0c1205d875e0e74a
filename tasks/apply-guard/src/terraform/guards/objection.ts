import type { InputNamer } from '../../inputs/definitions.ts';
import type { TerraformRequest } from '../../inputs/terraform-request.ts';
import type { Finding } from '../../report/finding.ts';
import type { Source } from '../source/module-source.ts';

/** What a guard may use besides the plan. */
export interface Guarded {
  request: Pick<TerraformRequest, 'staleSecretReads' | 'allowScramRemoval'> & {
    options: Pick<TerraformRequest['options'], 'planning'>;
  };
  source: Source;
  nameOf: InputNamer;
}

export interface Objection {
  finding: Finding;
  blocks: boolean;
}
