import { describe, expect, test } from 'vitest';
import { copying, repeat } from '../../../test/support/copying.js';
import { startEngine } from '../../../test/support/engine.js';

describe('ordinary traffic is never held:', () => {
  test.each([
    ['counters that rise in step', (n) => ({ id: `${n % 24}`, amount: Math.floor(n / 24) })],
    ['running totals of a few keys', (n) => ({ id: `${(n * n) % 23}`, amount: 20 + 2 * Math.floor(n / 12) })],
    ['a burst about one record', (n) => ({ id: `order_${Math.min(n, 60)}`, amount: 10 + ((n * 37) % 90) })],
    ['one constant sum', (n) => ({ id: `${n}`, amount: 5 })],
    [
      'a series that grows a hundredfold in ten records',
      (n) => ({ id: `${n}`, amount: Math.round(9 + (n % 3) + 1.6 ** Math.min(n - 60, 24) * (1 + n / 50)) }),
    ],
  ])('%s', async (_, make) => {
    const { send } = await copying(make(0));
    const statuses = new Set();
    for (const payload of repeat(100, make)) statuses.add((await send(payload)).status);
    expect([...statuses]).toEqual(['translated']);
  });
});

describe('sparse records', () => {
  test('of several kinds, each with a key of its own, are delivered', async () => {
    const keys = ['gear_category', 'gear_category', 'tool_category', 'weapon_category'];
    const records = repeat(24, (n) => ({ id: `item_${n}`, [keys[n % 4]]: `${keys[n % 4]} ${n % 3}` }));
    const { deliver } = await copying(records[0]);
    const right = records.map(({ id, gear_category }) => ({ id, gear_category }));
    expect(await deliver([...records, records[0]])).toEqual([...right, right[0]]);
  });

  test('take nothing from a path that has always come and gone beside the source, mostly with its value', async () => {
    const hero = (n) => ({
      id: `hero_${n}`,
      games: {
        ...(n % 5 < 3 && { first: { shirt: `Shirt number ${n}` } }),
        ...(n % 7 > 0 && { second: { shirt: `Shirt number ${n % 6 === 1 ? n + 500 : n}` } }),
      },
    });
    const { deliver } = await copying(hero(0), { shirt: '/games/first/shirt' });
    const right = repeat(120, (n) => ({ id: `hero_${n}`, shirt: hero(n).games.first?.shirt }));
    expect(await deliver(repeat(120, hero))).toEqual(right);
  });

  const noted = (n, key) => ({ id: `order_${n}`, [key]: n % 3 === 2 ? `Leave it at door ${n}` : '' });

  test('lose no value when a renamed text is blank at first', async () => {
    const records = repeat(60, (n) => noted(n, 'note'));
    const { deliver } = await copying(records[0]);
    await deliver(records);
    expect(await deliver(repeat(60, (n) => noted(n, 'zq')))).toEqual(records);
  });

  test('lose no value when a list moves into an object, and its members come one at a time', async () => {
    const way = (n) => (n % 5 === 4 ? { npm: `package-name-${n}` } : { git: `https://git.example/${n}` });
    const tool = (n, wrap = (list) => list) => ({ id: `tool_${n}`, auto: wrap([way(n)]) });
    const { deliver } = await copying(tool(0), { git: '/auto/0/git', npm: '/auto/0/npm' }, 'string');
    const before = await deliver(repeat(80, (n) => tool(n)));
    expect(before).toHaveLength(80);
    expect(await deliver(repeat(80, (n) => tool(n, (methods) => ({ methods }))))).toEqual(before);
  });

  test('lose no value when it moves to a key that was always null', async () => {
    const emailOf = (n) => (n % 6 === 5 ? null : `buyer${n}@example.com`);
    const { deliver } = await copying({ id: 'order_0', email: emailOf(0) });
    await deliver(repeat(60, (n) => ({ id: `order_${n}`, email: emailOf(n), contact_email: null })));
    const moved = repeat(60, (n) => ({ id: `order_${60 + n}`, email: null, contact_email: emailOf(60 + n) }));
    const outputs = await deliver(moved);
    expect(outputs.length).toBeGreaterThanOrEqual(10);
    for (const { id, email = null } of outputs) expect(email).toBe(emailOf(Number(id.slice(6))));
  });

  test('lose no value when a rare link is renamed, and its host too', async () => {
    const chain = (n, key) => ({
      id: `chain_${n}`,
      socials: { site: `https://${n}.example`, ...(n % 12 === 0 && { [key]: `https://${key}.example/chain${n}` }) },
    });
    const { deliver } = await copying(chain(0, 'chirping'), { link: '/socials/chirping' });
    await deliver(repeat(200, (n) => chain(n, 'chirping')));
    const outputs = await deliver(repeat(200, (n) => chain(200 + n, 'x')));
    expect(outputs.filter(({ id, link }) => Number(id.slice(6)) % 12 === 0 && !link)).toEqual([]);
  });

  test('lose no value when a rare text is renamed and has a look that it never had', async () => {
    const { deliver } = await copying({ id: 'order_0', gate: 'North gate' });
    await deliver(repeat(40, (n) => ({ id: `order_${n}`, ...(n % 10 === 0 && { gate: `North gate ${n}` }) })));
    expect(await deliver([{ id: 'order_40', zq: 'B7' }])).toEqual([]);
  });

  test.each([
    ['its successor is null at first', { zq: null }, { zq: 7 }],
    ['its old key stays, and is null', { gate: null }, { gate: null, zq: 'South gate' }],
  ])('lose no value when a source moves, and %s', async (_, first, then) => {
    const { deliver } = await copying({ id: 'order_0', gate: 'North gate' });
    await deliver(repeat(30, (n) => ({ id: `order_${n}`, gate: n % 4 === 0 ? `North gate ${n}` : null })));
    expect(
      await deliver([
        { id: 'order_30', ...first },
        { id: 'order_31', ...then },
      ]),
    ).toEqual([{ id: 'order_30' }]);
  });

  test('are not healed by a rare key that is only missing from the same records', async () => {
    const order = (n) => ({ id: `order_${n}`, total: 10.5 + n });
    const { deliver } = await copying({ ...order(0), gate: 3 });
    await deliver(repeat(40, (n) => ({ ...order(n), ...(n % 8 === 0 && { gate: 3 + n }) })));
    const stuck = (n) => ({ ref: `order_${n}`, total: order(n).total, ...(n % 13 === 1 && { dock: 2 }) });
    const outputs = await deliver(repeat(40, stuck).filter((_, n) => n % 8 !== 0));
    expect(outputs.filter(({ gate }) => gate !== undefined)).toEqual([]);
  });

  test('take no value from a new key with the same words, while a rare source is blank for a time', async () => {
    const code = (n) => ['DE', 'FR', 'US', 'GB'][Math.floor(n / 7) % 4];
    const order = (n) => ({ id: `order_${n}`, billed: n % 7 === 0 && n < 70 ? code(n) : '' });
    const { deliver } = await copying(order(0));
    await deliver(repeat(70, order));
    const outputs = await deliver(repeat(42, (n) => ({ ...order(70 + n), ...(n % 7 === 3 && { zq: code(n) }) })));
    expect(outputs.length).toBeGreaterThan(30);
    expect(outputs).toEqual(outputs.map(({ id }) => order(Number(id.slice(6)))));
  });

  test('take no numbered key for the one without a number', async () => {
    const { deliver } = await copying({ id: 'day_0', doses: 10 });
    await deliver(repeat(5, (n) => ({ id: `day_${n}`, doses: 10 + n })));
    expect(await deliver([{ id: 'day_5', doses1: 12 }])).toEqual([]);
  });

  test('heal a text that has become an object', async () => {
    const records = repeat(30, (n) => ({ id: `spell_${n}`, school: `School ${n % 7}` }));
    const { deliver } = await copying(records[0]);
    await deliver(records);
    expect(await deliver(records.map(({ id, school }) => ({ id, school: { name: school, rank: 1 } })))).toEqual(
      records,
    );
  });

  test('are not healed by a path that has the old values in only some of them', async () => {
    const records = repeat(45, (n) => ({ id: `land_${n}`, title: `Land number ${n}` }));
    const { deliver } = await copying(records[0]);
    await deliver(records);
    expect(await deliver(records.map(({ id, title }, n) => ({ id, [n % 2 ? 'fra' : 'eng']: title })))).toEqual([]);
  });

  test('lose no value when a key that was written twice once came alone', async () => {
    const right = (n) => ({ id: `order_${n}`, ...(n % 2 === 0 && { gate: `Gate number ${n}` }) });
    const written = (n, keys) => ({ id: right(n).id, ...Object.fromEntries(keys.map((key) => [key, right(n).gate])) });
    const { deliver } = await copying(right(0));
    await deliver(repeat(30, right));
    await deliver(repeat(20, (n) => written(30 + n, n === 4 ? ['zq'] : ['gate', 'zq'])));
    expect(await deliver(repeat(30, (n) => written(50 + n, ['zq'])))).toEqual(repeat(30, (n) => right(50 + n)));
  });
});

describe('a key that is a number', () => {
  const contract = { id: 'rates.v1', schema: { type: 'object', properties: { id: {}, rate: { type: 'number' } } } };
  const fields = [
    { to: '/id', from: '/id' },
    { to: '/rate', from: '/rates/11' },
  ];

  test.each([
    ['in a map', { 5: 1, 11: 2 }],
    ['after it was written twice', { 5: 1, 11: 2, main_11: 2 }],
  ])('is held when it may have been renamed, %s', async (_, rates) => {
    const { send, write } = await startEngine({ contract });
    await write({ id: 0, rates }, fields);
    for (let id = 0; id < 30; id++) expect((await send({ id, rates })).output).toEqual({ id, rate: 2 });
    expect((await send({ id: 30, rates: { 5: 1, main_11: 2 } })).status).toBe('held');
  });

  test('may be left out of a map', async () => {
    const { send, write } = await startEngine({ contract });
    await write({ id: 0, rates: { 5: 1, 11: 2 } }, fields);
    expect(await send({ id: 1, rates: { 5: 1 } })).toMatchObject({ status: 'translated', output: { id: 1 } });
  });
});
