import * as z from 'zod';
import { member } from '../../json.ts';
import type { Board, PullRequest, Send } from './board.ts';

const PAGE_SIZE = 100;
const pageSchema = z.array(
  z.object({
    id: z.number(),
    body: z.string().nullish(),
    user: z.object({ login: z.string(), type: z.string() }).nullish(),
  }),
);

type Comment = z.infer<typeof pageSchema>[number];

export function githubBoard({ api, repository, number }: PullRequest, send: Send): Board {
  const issues = `${api}/repos/${repository}/issues`;

  // Anyone can type the marker, and could then edit what the job wrote. Only a personal token has a /user.
  const isOwn = async ({ user }: Comment): Promise<boolean> => {
    if (user?.type === 'Bot') return true;
    const me = await send({ method: 'GET', url: `${api}/user` }).catch(() => undefined);
    return !!user && member(me?.body, 'login') === user.login;
  };

  const find = async (marker: string): Promise<Comment | undefined> => {
    for (let page = 1; ; page++) {
      const answer = await send({
        method: 'GET',
        url: `${issues}/${number}/comments?per_page=${PAGE_SIZE}&page=${page}`,
      });
      for (const comment of pageSchema.parse(answer.body)) {
        if (comment.body?.startsWith(marker) && (await isOwn(comment))) return comment;
      }
      if (!answer.header('link')?.includes('rel="next"')) return undefined;
    }
  };

  return {
    mostCharacters: 65_536,
    permissionCure:
      'Add "permissions: pull-requests: write" to the job. A pull request from a fork gets a token that can only read.',
    async keep(marker, body) {
      const own = await find(marker);
      await send(
        own
          ? { method: 'PATCH', url: `${issues}/comments/${own.id}`, body: { body } }
          : { method: 'POST', url: `${issues}/${number}/comments`, body: { body } },
      );
    },
  };
}
