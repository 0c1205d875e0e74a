const xml = (status, body, headers = {}) => ({
  status,
  body,
  headers: { 'content-type': 'application/xml', ...headers },
});
const blobError = (status, code) =>
  xml(status, `<Error><Code>${code}</Code><Message>${code}</Message></Error>`, { 'x-ms-error-code': code });

/** Azure Blob Storage, as far as the azurerm backend uses it: one blob, with metadata and a lease. */
export class FakeBlob {
  content;
  metadata = {};
  lease;
  writers = new Set();

  get resources() {
    return JSON.parse(this.content || '{"resources":[]}').resources.map(
      ({ type, name }) => `${type}.${name}`,
    );
  }

  answer({ method, headers }, url, body, caller) {
    const comp = url.searchParams.get('comp');
    if (!caller) return blobError(401, 'InvalidAuthenticationInfo');
    if (comp === 'list')
      return xml(
        200,
        '<?xml version="1.0" encoding="utf-8"?><EnumerationResults><Blobs/><NextMarker/></EnumerationResults>',
      );
    if (this.content === undefined && (method !== 'PUT' || comp)) return blobError(404, 'BlobNotFound');
    if (method !== 'PUT') {
      const lease = {
        'x-ms-lease-status': this.lease ? 'locked' : 'unlocked',
        'x-ms-blob-type': 'BlockBlob',
      };
      return {
        body: this.content,
        headers: { ...this.metadata, ...lease, 'content-length': Buffer.byteLength(this.content) },
      };
    }
    if (headers['x-ms-lease-action'] === 'acquire') {
      if (this.lease) return blobError(409, 'LeaseAlreadyPresent');
      this.lease = headers['x-ms-proposed-lease-id'];
      return { status: 201, body: '', headers: { 'x-ms-lease-id': this.lease } };
    }
    if (this.lease && headers['x-ms-lease-id'] !== this.lease) return blobError(412, 'LeaseIdMissing');
    if (comp === 'lease') this.lease = undefined;
    else
      this.metadata = Object.fromEntries(
        Object.entries(headers).filter(([name]) => name.startsWith('x-ms-meta-')),
      );
    if (!comp) this.content = body;
    this.writers.add(caller);
    return { status: comp ? 200 : 201, body: '' };
  }
}

/** Terraform's http backend, with a lock. */
export class FakeHttpBackend {
  state = '';
  lock;
  /** Answers a write with 403 while it returns true. */
  refuses = () => false;
  calls = [];

  get resources() {
    return JSON.parse(this.state || '{"resources":[]}').resources.map(({ name }) => name);
  }

  /** Each call waits for this. */
  before = async () => undefined;

  async answer({ method }, body) {
    this.calls.push(method);
    await this.before(method, body);
    if (method === 'GET') return { status: this.state ? 200 : 404, body: this.state };
    if (this.refuses(method, body)) return { status: 403 };
    if (method === 'LOCK' && this.lock) return { status: 423, body: this.lock };
    if (method === 'POST') this.state = body;
    else this.lock = method === 'LOCK' ? JSON.parse(body) : undefined;
    return {};
  }
}
