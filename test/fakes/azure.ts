import { FakeEntra } from './entra.ts';
import { FakeKeyVault } from './key-vault.ts';
import { FakeStacks } from './stacks.ts';
import { tlsProxy } from './tls-proxy.ts';

/** Azure under its real host names, in all three clouds, behind a loopback proxy. */
export class FakeAzure {
  entra = new FakeEntra();
  vault = new FakeKeyVault();
  arm = new FakeStacks(this.vault);

  static async start() {
    const azure = new FakeAzure();
    return Object.assign(azure, await tlsProxy((request, body) => azure.answer(request, body)));
  }

  answer(request, body) {
    const url = new URL(request.url, `https://${request.headers.host}`);
    if (url.hostname.startsWith('login.')) return this.entra.answer(url, body);
    const caller = this.entra.callerOf(request);
    if (url.hostname.includes('.vault.')) return this.vault.answer(request.method, url, caller);
    if (!caller)
      return {
        status: 401,
        body: { error: { code: 'InvalidAuthenticationToken', message: 'No valid token.' } },
      };
    return this.arm.answer(request.method, url, body, request.headers);
  }
}
