import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/** Serves `answer(request, body)`, which returns `{ status, body, headers }`, on a free loopback port. */
export async function serveJson(answer) {
  const server = createServer(async (request, response) => {
    const { status = 200, body = {}, headers = {} } = await answer(request, await text(request));
    response.writeHead(status, { 'content-type': 'application/json', ...headers });
    response.end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
