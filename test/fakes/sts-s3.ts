import { onTestFinished } from 'vitest';
import { claimsIn, isExpired } from './entra.ts';
import { keyOf, serveJson } from './loopback.ts';

const xml = (body, status = 200) => ({ status, body, headers: { 'content-type': 'text/xml' } });
const refusal = (code, message, status = 400) =>
  xml(
    `<ErrorResponse><Error><Code>${code}</Code><Message>${message}</Message></Error></ErrorResponse>`,
    status,
  );

export const roleArn = (name) => `arn:aws:iam::111122223333:role/${name}`;

/** STS and S3 on one port. A role's access key is its name, so every call shows who made it. */
export class FakeAws {
  /** Each role's trusted subject, or the access key that may assume it. */
  trust = new Map();
  seconds = 3600;
  objects = new Map();
  assumed = [];

  static async start() {
    const aws = new FakeAws();
    const { url, close } = await serveJson((request, body) => aws.answer(request, body));
    onTestFinished(close);
    return Object.assign(aws, { url });
  }

  answer(request, body) {
    const { pathname, searchParams } = new URL(request.url, 'http://aws');
    if (pathname === '/') return this.sts(Object.fromEntries(new URLSearchParams(body)), request);
    if (searchParams.has('prefix')) return xml('<ListBucketResult></ListBucketResult>');
    if (request.method === 'PUT') this.objects.set(pathname, { body, writer: keyOf(request) });
    const object = this.objects.get(pathname);
    if (!object) return xml('<Error><Code>NoSuchKey</Code></Error>', 404);
    const content = request.method === 'PUT' ? '' : object.body;
    return { body: content, headers: { 'content-length': Buffer.byteLength(content) } };
  }

  sts({ Action, RoleArn = '', WebIdentityToken: token, ExternalId }, request) {
    const reply = (result) =>
      xml(`<${Action}Response><${Action}Result>${result}</${Action}Result></${Action}Response>`);
    if (Action === 'GetCallerIdentity')
      return reply(`<Arn>${roleArn(keyOf(request))}</Arn><Account>111122223333</Account>`);
    const role = RoleArn.split('/').pop();
    if (token && isExpired(claimsIn(token))) return refusal('ExpiredToken', 'Token expired');
    if (this.trust.get(role) !== (token ? claimsIn(token).sub : keyOf(request)))
      return refusal('AccessDenied', `Not authorized to perform sts:${Action}`, 403);
    this.assumed.push({ role, token, ExternalId });
    const expiry = new Date(Date.now() + this.seconds * 1000).toISOString();
    return reply(
      `<Credentials><AccessKeyId>${role}</AccessKeyId><SecretAccessKey>s</SecretAccessKey><SessionToken>t</SessionToken><Expiration>${expiry}</Expiration></Credentials>`,
    );
  }
}
