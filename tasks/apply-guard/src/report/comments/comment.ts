import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Http, isPassing, retryAfterMs } from '../../http.ts';
import { member, stringsIn } from '../../json.ts';
import { delayBefore } from '../../process/backoff.ts';
import { messageOf, type Finding } from '../finding.ts';
import type { Report } from '../report.ts';
import { renderSummary } from '../summary.ts';
import { azureReposBoard } from './azure-repos.ts';
import { CommentRefused, type PullRequest, type Send } from './board.ts';
import { githubBoard } from './github.ts';

const MOST_TRIES = 3;
const BACKOFF = { firstMs: 1000, longestMs: 4000 };
const MOST_TIME_MS = 120_000;

/** Keeps the report's summary in the pull request. A failure is only a warning, since the work is done by now. */
export async function comment(
  report: Report,
  workspace: string,
  pullRequest: PullRequest,
): Promise<Finding | undefined> {
  const warning = (cause: string, cure?: string): Finding => ({
    reason: 'comment-failed',
    title: 'The pull-request comment was not written',
    cause,
    cure,
  });
  if (pullRequest.service === 'elsewhere') {
    return warning(
      "The job's token can comment only in Azure Repos.",
      "Post the summary file with that service's own task.",
    );
  }
  if (!pullRequest.token)
    return warning('The step has no token to write it with.', "Set GITHUB_TOKEN in the step's environment.");
  const board = (pullRequest.service === 'github' ? githubBoard : azureReposBoard)(
    pullRequest,
    sender(pullRequest.token),
  );
  const subject = JSON.stringify(report.stack?.id.toLowerCase() ?? [report.directory, workspace]);
  const marker = `<!-- apply-guard ${createHash('sha256').update(subject).digest('hex').slice(0, 16)} -->\n`;
  const text = marker + renderSummary(report, board.mostCharacters - marker.length);

  // The whole search is repeated, because a comment whose answer was lost may exist.
  for (let tries = 1; ; tries++) {
    try {
      await board.keep(marker, text);
      return undefined;
    } catch (error) {
      if (!(error instanceof CommentRefused)) return warning(messageOf(error), 'Run the step again later.');
      // GitHub answers 403 for its rate limit too, and then says how long to wait.
      if (!isPassing(error) && error.retryAfterMs === 0)
        return warning(
          error.message,
          [203, 401, 403, 404].includes(error.status) ? board.permissionCure : undefined,
        );
      if (tries === MOST_TRIES || error.retryAfterMs > MOST_TIME_MS / 2)
        return warning(error.message, 'Run the step again later.');
      await sleep(Math.max(error.retryAfterMs, delayBefore(tries, BACKOFF)));
    }
  }
}

function sender(token: string): Send {
  const http = new Http(AbortSignal.timeout(MOST_TIME_MS));
  const headers = { authorization: `Bearer ${token}`, 'x-tfs-fedauthredirect': 'Suppress' };
  return async (request) => {
    const answer = await http.send({ ...request, headers });
    const { status, body } = answer;
    // Azure DevOps may answer a refused token with 203 and a sign-in page.
    if (status === 200 || status === 201) return answer;
    throw new CommentRefused(
      status,
      retryAfterMs(answer),
      status === 0
        ? String(body)
        : `The service answered ${status}. ${stringsIn(member(body, 'message')).join(' ')}`,
    );
  };
}
