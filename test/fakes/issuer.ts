import { onTestFinished } from 'vitest';
import { jwt } from './entra.ts';
import { serveJson } from './loopback.ts';

export const GITHUB_SUBJECT = 'repo:acme/infra:ref:refs/heads/main';
export const subjectOf = (connectionId) => `sc://acme/infra/${connectionId}`;
const BEARER = 'the-jobs-own-bearer';

/** The ID token services of GitHub and Azure Pipelines. */
export class FakeIssuer {
  seconds = 300;
  down = false;
  /** The service connections that the job references. */
  referenced = new Set();
  issued = [];
  refusedWhileDown = 0;

  static async start() {
    const issuer = new FakeIssuer();
    const { url, close } = await serveJson((request) => issuer.answer(request));
    onTestFinished(close);
    issuer.github = {
      ACTIONS_ID_TOKEN_REQUEST_URL: `${url}/github?api-version=2.0`,
      ACTIONS_ID_TOKEN_REQUEST_TOKEN: BEARER,
    };
    issuer.pipelines = {
      SYSTEM_OIDCREQUESTURI: `${url}/pipelines`,
      ENDPOINT_AUTH_PARAMETER_SYSTEMVSSCONNECTION_ACCESSTOKEN: BEARER,
    };
    return issuer;
  }

  mint(sub, aud) {
    const token = jwt({
      iss: 'https://issuer.example',
      sub,
      aud,
      jti: this.issued.length,
      exp: Math.ceil(Date.now() / 1000) + this.seconds,
    });
    this.issued.push(token);
    return token;
  }

  answer({ method, url, headers }) {
    const { pathname, searchParams } = new URL(url, 'http://issuer');
    if (this.down) {
      this.refusedWhileDown++;
      return { status: 503 };
    }
    if (headers.authorization !== `Bearer ${BEARER}`) return { status: 401 };
    if (pathname === '/github' && method === 'GET')
      return { body: { value: this.mint(GITHUB_SUBJECT, searchParams.get('audience')) } };
    const connection = searchParams.get('serviceConnectionId');
    if (method !== 'POST' || !this.referenced.has(connection)) {
      return {
        status: 404,
        body: { message: `No service connection found with identifier ${connection}.`, value: 'not-a-token' },
      };
    }
    return { body: { oidcToken: this.mint(subjectOf(connection), 'api://AzureADTokenExchange') } };
  }
}
