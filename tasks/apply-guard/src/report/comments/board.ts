import type { HttpAnswer, HttpRequest } from '../../http.ts';

export interface PullRequest {
  /** `elsewhere` is a repository that the job's token is no good for. */
  service: 'github' | 'azure-repos' | 'elsewhere';
  api: string;
  repository: string;
  number: number;
  token: string;
}

/** Sends a request with the job's token, and throws a `CommentRefused` unless it worked. */
export type Send = (request: HttpRequest) => Promise<HttpAnswer>;

export class CommentRefused extends Error {
  constructor(
    readonly status: number,
    readonly retryAfterMs: number,
    message: string,
  ) {
    super(message);
  }
}

/** A pull request's comments on one service. */
export interface Board {
  mostCharacters: number;
  permissionCure: string;
  /** Rewrites the job's own comment that starts with `marker`, or adds one. */
  keep(marker: string, text: string): Promise<void>;
}
