import { expect, test } from 'vitest';
import { CENTS, startEngine } from '../../test/support/engine.js';
import { scratch } from '../../test/support/scratch.js';
import { fingerprint } from '../index.js';
import { loadRuleFiles } from './rule-files.js';

const ORDER = { id: 'o1', amount: 1000 };
const RULE = { contract: 'orders.v1', fields: CENTS, shape: fingerprint(ORDER).shape };
const MILLS = { ...RULE, fields: [{ ...CENTS[0], scale: 0.001 }, CENTS[1]] };

async function load(files) {
  const started = await startEngine();
  await loadRuleFiles(started.engine, [scratch(files)], () => ['shop', 'partner']);
  return started;
}

test('a file without a scope serves every scope of its contract, unless another file names one', async () => {
  const { send } = await load({ 'a.json': { ...MILLS, scope: 'partner' }, 'b.yml': RULE, 'README.md': 'Rules.' });
  expect(await send(ORDER, { scope: 'shop' })).toMatchObject({ resolution: 'hit', output: { amount: 10 } });
  expect(await send(ORDER, { scope: 'partner' })).toMatchObject({ resolution: 'hit', output: { amount: 1 } });
});

test('exported rules keep their order, whatever their files are called', async () => {
  const at = (createdAt, id, extra) => ({
    ...RULE,
    id,
    scope: 'shop',
    provenance: { createdAt },
    shape: fingerprint({ ...ORDER, ...extra }).shape,
  });
  const { engine } = await load({
    'a.json': at('2026-02-01T00:00:00Z', 'new', { x: 1 }),
    'b.json': at('2026-01-01T00:00:00Z', 'old'),
  });
  expect((await engine.listRules()).items.map(({ id }) => id)).toEqual(['new', 'old']);
});

test.each([
  ['different rules for one shape', { 'a.json': RULE, 'b.json': MILLS }],
  [
    'have the same id',
    { 'a.json': { ...RULE, id: 'r' }, 'b.json': { ...RULE, id: 'r', shape: fingerprint({}).shape } },
  ],
  ['There is no contract orders.v9', { 'b.json': { ...RULE, contract: 'orders.v9' } }],
  ['not a rule document', { 'b.json': CENTS }],
  ['JSON', { 'b.json': '{"contract": "orders.v1",}' }],
])('loading stops at "%s", and names the file', async (cause, files) => {
  const { message } = await load(files).catch((error) => error);
  expect(message).toContain(cause);
  expect(message).toContain('b.json');
});
