import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { scratch } from './support/scratch.js';
import { shell } from './support/shell.js';

test("the library's example prints what its page says", async () => {
  const page = readFileSync(new URL('../docs/library.md', import.meta.url), 'utf8');
  const [, program, printed] = /```js file=example.mjs\n(.*?)```\s+```text\n(.*?)```/s.exec(page);
  const cwd = scratch({ 'example.mjs': program });
  mkdirSync(`${cwd}/node_modules`);
  symlinkSync(fileURLToPath(new URL('..', import.meta.url)), `${cwd}/node_modules/driftgate`);
  expect(await shell('node example.mjs', { cwd, env: { FORCE_COLOR: '0' } })).toMatchObject({
    code: 0,
    stdout: printed,
  });
});
