// What a GitHub job's environment says. The CLI reads it too, since it may run in one.
import type { Issuer } from '../identity/identities.ts';
import { member, tryReadJson } from '../json.ts';
import type { PullRequest } from '../report/comments/board.ts';

export function githubIssuer(environment: NodeJS.ProcessEnv): Issuer {
  const { ACTIONS_ID_TOKEN_REQUEST_URL: url, ACTIONS_ID_TOKEN_REQUEST_TOKEN: bearer } = environment;
  return { protocol: 'github', url, bearer };
}

export function githubPullRequest(environment: NodeJS.ProcessEnv, token = ''): PullRequest | undefined {
  const {
    GITHUB_API_URL: api = 'https://api.github.com',
    GITHUB_REPOSITORY: repository,
    GITHUB_EVENT_PATH: path,
    GITHUB_REF: ref = '',
  } = environment;
  const event = path ? tryReadJson(path) : undefined;
  // The event of a comment on a pull request calls that an issue.
  const issue = member(event, 'issue');
  const subject = member(issue, 'pull_request') ? issue : member(event, 'pull_request');
  const number = Number(member(subject, 'number') ?? /^refs\/pull\/(\d+)\//.exec(ref)?.[1]);
  return repository && number ? { service: 'github', api, repository, number, token } : undefined;
}
