import { onTestFinished } from 'vitest';
import { serveJson } from './loopback.ts';

export const JOB_TOKEN = 'the-jobs-token';

/** The comments of pull request 7, through GitHub's REST API and that of Azure Repos. Each is `{ id, text, own }`. */
export class FakePullRequest {
  comments = [];
  readOnly = false;
  /** How many of the coming writes take effect but are answered with 502. */
  lostAnswers = 0;
  /** How many of the coming calls meet the rate limit. */
  limited = 0;

  static async start() {
    const fake = new FakePullRequest();
    const { url, close } = await serveJson((request, body) =>
      fake.answer(request, body ? JSON.parse(body) : undefined),
    );
    onTestFinished(close);
    fake.github = {
      GITHUB_API_URL: url,
      GITHUB_REPOSITORY: 'acme/infra',
      GITHUB_REF: 'refs/pull/7/merge',
      'INPUT_GITHUB-TOKEN': JOB_TOKEN,
    };
    fake.pipelines = {
      SYSTEM_COLLECTIONURI: `${url}/acme/`,
      SYSTEM_TEAMPROJECTID: 'project',
      BUILD_REPOSITORY_ID: 'infra',
      BUILD_REPOSITORY_PROVIDER: 'TfsGit',
      SYSTEM_PULLREQUEST_PULLREQUESTID: '7',
      ENDPOINT_AUTH_PARAMETER_SYSTEMVSSCONNECTION_ACCESSTOKEN: JOB_TOKEN,
    };
    return fake;
  }

  get own() {
    return this.comments.filter(({ own }) => own).map(({ text }) => text);
  }

  add(text, own = false) {
    this.comments.push({ id: this.comments.length + 1, text, own });
  }

  answer({ method, url, headers }, body) {
    const { pathname, searchParams } = new URL(url, 'http://fake');
    if (headers.authorization !== `Bearer ${JOB_TOKEN}` || !headers['user-agent']) return { status: 401 };
    if (this.limited-- > 0) return { status: 403, headers: { 'retry-after': '1' } };
    if (pathname === '/user' || (this.readOnly && method !== 'GET'))
      return { status: 403, body: { message: 'Not accessible.' } };
    const answer = pathname.startsWith('/repos/')
      ? this.onGithub(`${method} ${pathname}`, searchParams, body)
      : this.onRepos(`${method} ${pathname}`, searchParams, body);
    return method !== 'GET' && this.lostAnswers-- > 0 ? { status: 502 } : answer;
  }

  onGithub(call, query, body) {
    if (body?.body.length > 65_536) return { status: 422, body: { message: 'Body is too long.' } };
    if (call === 'GET /repos/acme/infra/issues/7/comments') {
      const size = Math.min(100, query.get('per_page') ?? 30);
      const end = size * (query.get('page') ?? 1);
      const page = this.comments.slice(end - size, end).map(({ id, text, own }) => ({
        id,
        body: text,
        user: own ? { login: 'github-actions[bot]', type: 'Bot' } : { login: 'someone', type: 'User' },
      }));
      return { body: page, headers: end < this.comments.length ? { link: '<http://next>; rel="next"' } : {} };
    }
    if (call === 'POST /repos/acme/infra/issues/7/comments')
      return (this.add(body.body, true), { status: 201 });
    const comment =
      this.comments[/^PATCH \/repos\/acme\/infra\/issues\/comments\/(\d+)$/.exec(call)?.[1] - 1];
    return comment ? ((comment.text = body.body), {}) : { status: 404 };
  }

  onRepos(call, query, body) {
    const [, method, id] =
      /^(\w+) \/acme\/project\/_apis\/git\/repositories\/infra\/pullRequests\/7\/threads(?:\/(\d+)\/comments\/1)?$/.exec(
        call,
      ) ?? [];
    const content = body?.content ?? body?.comments[0].content;
    if (!method || !query.has('api-version') || content?.length > 150_000) return { status: 400 };
    if (method === 'GET')
      return {
        body: { value: this.comments.map(({ id, text }) => ({ id, comments: [{ id: 1, content: text }] })) },
      };
    if (method === 'POST') return (this.add(content, true), {});
    return this.comments[id - 1].own ? ((this.comments[id - 1].text = content), {}) : { status: 403 };
  }
}
