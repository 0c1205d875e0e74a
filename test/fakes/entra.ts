import { verify } from 'node:crypto';

const encode = (part) => Buffer.from(JSON.stringify(part)).toString('base64url');

export const jwt = (claims) => `${encode({ alg: 'none', typ: 'JWT' })}.${encode(claims)}.unsigned`;

export function claimsIn(token = '') {
  try {
    return JSON.parse(Buffer.from(token.split('.')[1], 'base64url').toString());
  } catch {
    return {};
  }
}

export const isExpired = ({ exp }) => !(exp * 1000 > Date.now());

/** Microsoft Entra ID's token endpoint. `clients` maps a client id to the `subject`, `secret` or `certificate` that it trusts. */
export class FakeEntra {
  clients = new Map();
  expiresIn = 3600;
  /** Each exchange: `{ clientId, scope, assertion, token }` or `{ clientId, refused }`. */
  exchanges = [];

  answer(url, body) {
    const tenant = url.pathname.split('/')[1];
    const base = `${url.origin}/${tenant}`;
    if (url.pathname.endsWith('/discovery/instance')) {
      const authority = url.searchParams.get('authorization_endpoint').replace(/\/oauth2.*/, '');
      return {
        body: {
          tenant_discovery_endpoint: `${authority}/v2.0/.well-known/openid-configuration`,
          metadata: [],
        },
      };
    }
    if (url.pathname.endsWith('/openid-configuration')) {
      const endpoints = {
        token_endpoint: `${base}/oauth2/v2.0/token`,
        authorization_endpoint: `${base}/oauth2/v2.0/authorize`,
      };
      return { body: { ...endpoints, issuer: `${base}/v2.0`, jwks_uri: `${base}/keys` } };
    }
    const form = Object.fromEntries(new URLSearchParams(body));
    const { client_id: clientId, client_assertion: assertion, scope } = form;
    const refused = this.objection(form);
    if (refused) {
      this.exchanges.push({ clientId, refused });
      return { status: 401, body: { error: 'invalid_client', error_description: refused } };
    }
    const token = jwt({
      appid: clientId,
      oid: clientId,
      tid: tenant,
      aud: scope,
      n: this.exchanges.length,
      exp: Math.floor(Date.now() / 1000) + 3600,
    });
    this.exchanges.push({ clientId, scope, assertion, token });
    return { body: { token_type: 'Bearer', access_token: token, expires_in: this.expiresIn } };
  }

  objection({ client_id: clientId, client_assertion: assertion, client_secret: secret }) {
    const client = this.clients.get(clientId);
    if (!client) return `AADSTS700016: Application with identifier '${clientId}' was not found.`;
    if (!assertion)
      return secret && secret === client.secret
        ? undefined
        : 'AADSTS7000215: Invalid client secret provided.';
    const claims = claimsIn(assertion);
    if (isExpired(claims)) return 'AADSTS700024: Client assertion is not within its valid time range.';
    if (client.certificate) {
      const [header, payload, signature] = assertion.split('.');
      const signed = verify(
        'sha256',
        Buffer.from(`${header}.${payload}`),
        client.certificate,
        Buffer.from(signature, 'base64url'),
      );
      return signed ? undefined : 'AADSTS700027: Client assertion failed signature validation.';
    }
    if (claims.sub === client.subject && claims.aud.startsWith('api://AzureADTokenExchange'))
      return undefined;
    return 'AADSTS700213: No matching federated identity record found for presented assertion subject.';
  }

  /** The client that a request's access token was issued to. */
  callerOf({ headers }) {
    const token = headers.authorization?.replace(/^Bearer /i, '');
    return token && this.exchanges.find((each) => each.token === token)?.clientId;
  }
}
