import { bearerTokenAuthenticationPolicy, type HttpMethods } from '@azure/core-rest-pipeline';
import type { TokenCredential } from '@azure/identity';
import { Http, isOk, isPassing, retryAfterMs, type HttpAnswer } from '../../http.ts';
import { member } from '../../json.ts';
import { Patience } from '../../process/patience.ts';
import { Halt } from '../../report/finding.ts';
import type { Run } from '../../run.ts';
import { refused, stillBusy } from '../findings.ts';
import { parseError, type ArmError } from './errors.ts';
import { hasEnded, word } from './model.ts';

export interface Ending {
  succeeded: boolean;
  error?: ArmError;
}

/** Azure answered a request with an error, and did nothing. */
export class Refusal extends Halt {
  readonly status: number;
  readonly error?: ArmError;

  constructor(answer: HttpAnswer, run: Run) {
    super('failed', [refused(answer, errorOf(answer), run.nameOf)]);
    this.status = answer.status;
    this.error = errorOf(answer);
  }
}

export function errorOf({ body }: HttpAnswer): ArmError | undefined {
  return parseError(member(body, 'error'));
}

/** Azure Resource Manager's REST conventions: signing in, passing errors, and long operations. */
export class Arm {
  private readonly http: Http;
  private readonly origin: string;

  constructor(
    credential: TokenCredential,
    private readonly run: Run,
  ) {
    this.origin = run.assertions.cloud.management;
    this.http = new Http(
      run.cancelled,
      bearerTokenAuthenticationPolicy({ credential, scopes: `${this.origin}/.default` }),
    );
  }

  /** `path` may also be a whole URL that Azure gave. Those are signed, so none is ever logged. */
  async send(
    method: HttpMethods,
    path: string,
    body?: unknown,
    headers?: Record<string, string>,
  ): Promise<HttpAnswer> {
    const url = path.startsWith('/') ? this.origin + path : path;
    if (new URL(url).origin !== this.origin) {
      throw Halt.failed({
        reason: 'cloud-error',
        title: 'Azure pointed the step at another host',
        cause: `The step sends its token to ${this.origin} only, and not to ${new URL(url).origin}.`,
      });
    }
    return this.http.send({ method, url, body, headers });
  }

  /** For a request that is safe to repeat. */
  async ask(method: HttpMethods, path: string, body?: unknown): Promise<HttpAnswer> {
    const patience = new Patience(this.run);
    for (;;) {
      const answer = await this.send(method, path, body);
      if (!isPassing(answer)) return answer;
      const waited = await patience.wait(describePassing(answer), { atLeastMs: retryAfterMs(answer) });
      if (!waited) throw new Refusal(answer, this.run);
    }
  }

  /** Polls the operation that a request has started, until it ends. */
  async follow(accepted: HttpAnswer): Promise<Ending> {
    const statusUrl = accepted.header('azure-asyncoperation');
    const url = statusUrl ?? (accepted.status === 202 ? accepted.header('location') : undefined);
    const patience = new Patience(this.run);
    const startedAt = Date.now();
    let [answer, state] = [accepted, 'accepted'];
    while (url && !hasEnded(state)) {
      const progress = `Azure, after ${Math.round((Date.now() - startedAt) / 1000)}s: ${state}.`;
      if (!(await patience.wait(progress, { atLeastMs: retryAfterMs(answer) })))
        throw Halt.failed(stillBusy(state, this.run.nameOf));
      answer = await this.ask('GET', url);
      if (statusUrl && !isOk(answer)) throw new Refusal(answer, this.run);
      state = statusUrl ? word.catch('').parse(member(answer.body, 'status')) : stateOfResult(answer);
    }
    const error = errorOf(answer);
    return { succeeded: statusUrl ? state === 'succeeded' : isOk(answer) && !error, error };
  }
}

function stateOfResult(answer: HttpAnswer): string {
  if (answer.status === 202) return 'running';
  return isOk(answer) ? 'succeeded' : 'failed';
}

export function describePassing({ status, body }: HttpAnswer): string {
  return status === 0 ? `Azure did not answer (${String(body)}).` : `Azure answered ${status}.`;
}
