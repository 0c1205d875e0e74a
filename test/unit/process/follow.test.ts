import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { follow } from '../../../tasks/apply-guard/src/process/follow.ts';
import { temporaryFolder } from '../../support/project.ts';

test('lines come whole, however the writes are cut, and bad bytes do no harm', async () => {
  const path = join(temporaryFolder(), 'out');
  writeFileSync(path, '');
  const bytes = [...Buffer.from('é€😀 ##vso[\n\n'), 0xff, ...Buffer.from('\nlast')];
  const writeOneByte = () => {
    appendFileSync(path, Buffer.from(bytes.splice(0, 1)));
    return bytes.length === 0;
  };
  const lines = [];
  for await (const batch of follow(path, writeOneByte)) lines.push(...batch);
  expect(lines).toEqual(['é€😀 ##vso[', '', '\ufffd', 'last']);
});
