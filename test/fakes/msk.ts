import { keyOf, serveJson } from './loopback.ts';
import { ACCOUNT } from './secrets-manager.ts';

export const CLUSTER = `arn:aws:kafka:us-east-1:${ACCOUNT}:cluster/shared/0a1b2c3d-4e5f-2`;
export const secretArn = (name) =>
  `arn:aws:secretsmanager:us-east-1:${ACCOUNT}:secret:AmazonMSK_${name}-AbCdEf`;

export const MESSAGES = {
  already:
    'The provided secret is already associated with this cluster. To update the association, first disassociate the secret.',
  invalid: 'The provided secret ARN is invalid.',
  unreachable: "Amazon MSK wasn't able to access the provided secret.",
  grant: 'You are not authorized to invoke the CreateGrant operation on the KMS key',
  state:
    'Invalid cluster state. Cluster must be in the ACTIVE, UPDATING, MAINTENANCE, HEALING, or REBOOTING_BROKER state to associate secrets.',
  scramOff: 'SASL/SCRAM client authentication must be enabled for the cluster.',
  serverless: 'This operation cannot be performed on serverless clusters.',
};

const ERROR_TYPES = {
  400: 'BadRequestException',
  403: 'ForbiddenException',
  404: 'NotFoundException',
  429: 'TooManyRequestsException',
  500: 'InternalServerErrorException',
};

export function mskError(status, message = 'Try again.') {
  return { status, headers: { 'x-amzn-errortype': ERROR_TYPES[status] }, body: { message } };
}

/** The SCRAM calls of one MSK cluster. */
export class FakeMsk {
  associated = new Set();
  calls = [];
  state = 'ACTIVE';
  mayDescribe = false;
  /** How many lists after a write still show what was there before it. */
  listLag = 0;
  /** The message with which to leave a secret unprocessed, if any. */
  refuse = (_arn) => undefined;
  /** Runs around each call, and gives the answer. */
  intercept = (_call, proceed) => proceed();
  #stale = { lists: 0, secrets: [] };
  callers = new Set();

  static async start() {
    const fake = new FakeMsk();
    return Object.assign(fake, await serveJson((request, body) => fake.answer(request, body)));
  }

  get writes() {
    return this.calls.filter(({ method }) => method !== 'GET');
  }

  answer(request, body) {
    this.callers.add(keyOf(request));
    const { pathname, searchParams } = new URL(request.url, 'http://stand-in');
    const call = {
      method: request.method,
      path: decodeURIComponent(pathname),
      query: Object.fromEntries(searchParams),
      secrets: body ? JSON.parse(body).secretArnList : undefined,
      keyId: /Credential=([^/]+)/.exec(request.headers.authorization)[1],
    };
    this.calls.push(call);
    return this.intercept(call, () => this.#act(call));
  }

  #act({ method, path, query, secrets }) {
    if (path === `/api/v2/clusters/${CLUSTER}`) {
      return this.mayDescribe ? { body: { clusterInfo: { state: this.state } } } : mskError(403);
    }
    if (path !== `/v1/clusters/${CLUSTER}/scram-secrets`)
      return mskError(404, 'The requested resource doesn’t exist.');
    if (this.state !== 'ACTIVE') return mskError(400, MESSAGES.state);
    if (method === 'GET') return this.#list(query);

    if (secrets.length > 10) return mskError(400, 'The list may hold 10 items.');
    if (new Set(secrets).size < secrets.length)
      return mskError(400, 'The list provided contains duplicate items.');
    if (secrets.some((arn) => !arn.includes(`:${ACCOUNT}:secret:`))) return mskError(400, MESSAGES.invalid);
    this.#stale = { lists: this.listLag, secrets: [...this.associated] };
    const unprocessedScramSecrets = secrets.flatMap((arn) => {
      const errorMessage = method === 'POST' ? this.#associate(arn) : this.#disassociate(arn);
      return errorMessage ? { secretArn: arn, errorCode: 'InvalidSecretArn', errorMessage } : [];
    });
    return { body: { clusterArn: CLUSTER, unprocessedScramSecrets } };
  }

  #list({ maxResults = 10, nextToken = 0 }) {
    if (maxResults > 100) return mskError(400, 'maxResults may be 100.');
    const all = this.#stale.lists-- > 0 ? this.#stale.secrets : [...this.associated];
    const end = Number(nextToken) + Number(maxResults);
    return {
      body: {
        secretArnList: all.slice(Number(nextToken), end),
        nextToken: end < all.length ? String(end) : undefined,
      },
    };
  }

  #associate(arn) {
    if (this.associated.has(arn)) return MESSAGES.already;
    const refusal = this.refuse(arn) ?? (this.associated.size < 1000 ? undefined : 'Over quota.');
    if (!refusal) this.associated.add(arn);
    return refusal;
  }

  #disassociate(arn) {
    return this.refuse(arn) ?? (this.associated.delete(arn) ? undefined : MESSAGES.invalid);
  }
}
