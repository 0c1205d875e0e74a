import {
  createDefaultHttpClient,
  createHttpHeaders,
  createPipelineFromOptions,
  createPipelineRequest,
  type HttpMethods,
  type PipelinePolicy,
} from '@azure/core-rest-pipeline';
import { toJson, tryParseJson } from './json.ts';
import { Halt, messageOf } from './report/finding.ts';

export interface HttpRequest {
  method: HttpMethods;
  url: string;
  headers?: Record<string, string>;
  body?: unknown;
  timeoutMs?: number;
}

export interface HttpAnswer {
  /** 0 when no answer came. `body` is then the reason. */
  status: number;
  body: unknown;
  header(name: string): string | undefined;
}

/** JSON over HTTP, through HTTPS_PROXY if that is set. It neither retries nor redirects: callers know when that is safe. */
export class Http {
  private readonly client = createDefaultHttpClient();
  private readonly pipeline = createPipelineFromOptions({
    retryOptions: { maxRetries: 0 },
    redirectOptions: { maxRetries: 0 },
  });

  constructor(
    private readonly abortSignal: AbortSignal,
    signIn?: PipelinePolicy,
  ) {
    if (signIn) this.pipeline.addPolicy(signIn, { phase: 'Sign' });
  }

  async send({ method, url, headers, body, timeoutMs = 120_000 }: HttpRequest): Promise<HttpAnswer> {
    // The library's own timer outlives a failed request, and would keep the step from exiting.
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(), timeoutMs);
    const request = createPipelineRequest({
      method,
      url,
      headers: createHttpHeaders({
        accept: 'application/json',
        'content-type': 'application/json',
        ...headers,
      }),
      body: body === undefined ? undefined : toJson(body),
      abortSignal: AbortSignal.any([this.abortSignal, timeout.signal]),
      // A server on the company's own network may give the job a plain http address.
      allowInsecureConnection: true,
    });
    try {
      const response = await this.pipeline.sendRequest(this.client, request);
      return {
        status: response.status,
        body: tryParseJson(response.bodyAsText ?? ''),
        header: (name) => response.headers.get(name),
      };
    } catch (error) {
      this.abortSignal.throwIfAborted();
      if (error instanceof Halt) throw error;
      return {
        status: 0,
        body: timeout.signal.aborted ? 'The request timed out.' : messageOf(error),
        header: () => undefined,
      };
    } finally {
      clearTimeout(timer);
    }
  }
}

export function isOk({ status }: HttpAnswer): boolean {
  return status >= 200 && status < 300;
}

export function isPassing({ status }: Pick<HttpAnswer, 'status'>): boolean {
  return status === 0 || status === 408 || status === 429 || status >= 500;
}

export function retryAfterMs(answer: HttpAnswer): number {
  const value = answer.header('retry-after') ?? '0';
  return Math.max(0, /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now() || 0);
}
