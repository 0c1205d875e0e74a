import { CURRENT, install, OLDEST } from '../../scripts/toolchain.ts';

export default async function installTools() {
  await install(CURRENT);
  await install(OLDEST);
}
