import { describe, expect, test } from 'vitest';
import { copying, repeat } from '../../../test/support/copying.js';

/** The same number always gives the same one of so many. */
const pick = (n, count) => (n * n * 7919 + n * 104_729) % count;

describe('an ordinary day is delivered whole:', () => {
  const growth = [0, 1, 0, 0, 2, 1, 0, 3, 1, 0, 1, 4, 60, 793, 3780, 6051, 5789, 14_523, 20_812, 22_731, 19_304];
  test.each([
    ['a count that takes off', (n) => ({ count: growth[n] ?? 20_001 + pick(n, 4000) })],
    ['a count that dwindles and rests', (n) => ({ count: Math.round(400 * 0.88 ** n) })],
    ['a run of one low price', (n) => ({ price: n >= 20 && n < 28 ? 88 : 1010 + 35 * pick(n, 600) })],
    ['two high prices in turn', (n) => ({ price: n >= 27 && n < 35 ? [130, 200][n % 2] : (1 + pick(n, 29)) / 10 })],
    ['a rate that rises through zero', (n) => ({ spend: (n - 40.5) / 1000 })],
    ['a gap of six days', (n) => ({ count: n >= 30 && n < 36 ? null : 3000 + pick(n, 5000) })],
    ['wide sizes between zeros', (n) => ({ energy: n % 3 === 1 ? 0 : Number((1.13 ** pick(n, 59) / 7).toFixed(5)) })],
  ])('%s', async (_, make) => {
    const records = repeat(60, (n) => ({ id: `day_${n}`, ...make(n) }));
    const { deliver } = await copying(records[0]);
    expect(await deliver(records)).toHaveLength(60);
  });

  test('an object that keeps bringing new keys', async () => {
    const tongue = (n) => (n % 25 === 0 ? 'ara' : `t${String.fromCharCode(97 + (n % 26), 97 + (n >> 4))}`);
    const records = repeat(48, (n) => ({
      id: `land_${n}`,
      names: { [tongue(n)]: { title: `Land of ${pick(n, 997)}` } },
    }));
    const { deliver } = await copying(records[0], { title: '/names/ara/title' });
    expect(await deliver(records)).toHaveLength(48);
  });
});

describe('a rename heals', () => {
  test('when a maximum appears beside a number whose values are the same', async () => {
    const { deliver } = await copying({ id: 'item_0', armour: 1 });
    const records = repeat(40, (n) => ({ id: `item_${n}`, armour: 10 + pick(n, 89) }));
    await deliver(records);
    const split = records.map(({ id, armour }) => ({ id, armour_base: armour, armour_max: armour + 30 }));
    expect(await deliver(split)).toEqual(records);
  });

  test("inside a page's records", async () => {
    const districts = (n, key) => repeat(9, (at) => ({ code: `D${n}-${at}`, [key]: [{ title: `Ward ${n} ${at}` }] }));
    const page = (n, key) => ({ id: `page_${n}`, districts: districts(n, key) });
    const { deliver } = await copying(page(0, 'wards'), { ward: '/districts/0/wards/0/title' });
    const before = await deliver(repeat(10, (n) => page(n, 'wards')));
    expect(before).toHaveLength(10);
    expect(await deliver(repeat(10, (n) => page(n, 'zq')))).toEqual(before);
  });

  test('when the values of some records have changed with it', async () => {
    const item = (n, key, isEdited) => ({ id: `item_${n}`, [key]: `Title ${n}${isEdited ? ', revised' : ''}` });
    const { deliver } = await copying(item(0, 'title'));
    await deliver(repeat(70, (n) => item(n, 'title')));
    const edited = (key) => repeat(70, (n) => item(n, key, n % 7 === 3));
    expect(await deliver(edited('zq'))).toEqual(edited('title'));
  });

  test('of two rare fields that no record has together, among new keys', async () => {
    const item = (n, [first, second]) => ({
      id: `item_${n}`,
      ...(n % 8 === 0 && { [first]: 100 + n }),
      ...(n % 8 === 4 && { [second]: 500 + n }),
    });
    const records = repeat(64, (n) => item(n, ['gate', 'dock']));
    const { deliver } = await copying({ id: 'item_0', gate: 1, dock: 2 });
    await deliver(records);
    expect(await deliver(repeat(64, (n) => ({ ...item(n, ['zq', 'wx']), rank: 1 + (n % 9) })))).toEqual(records);
  });

  test('from new records, when an object moves whose values all lie under one key', async () => {
    const texts = (n) => ({ coal: { text: `${pick(n, 997)} tonnes` }, gas: { text: `Gas field ${pick(n, 991)}` } });
    const others = (n) => ({ climate: { text: `warm${'er'.repeat(n % 9)}` }, coast: { text: `${n}` } });
    const land = (n, key) => ({ id: `land_${n}`, land: { facts: others(n) }, [key]: { emissions: texts(n) } });
    const { deliver } = await copying(land(0, 'energy'), { coal: '/energy/emissions/coal/text' });
    await deliver(repeat(50, (n) => land(n, 'energy')));
    const right = repeat(50, (n) => ({ id: `land_${50 + n}`, coal: texts(50 + n).coal.text }));
    expect(await deliver(repeat(50, (n) => land(50 + n, 'nature')))).toEqual(right);
  });

  test('from new records, when other keys were renamed in the same way', async () => {
    const sizes = (n, end) => ({
      id: `box_${n}`,
      [`load${end}`]: 1000 + pick(n, 997),
      [`rise${end}`]: 0.5 + pick(n, 7),
      [`span${end}`]: 50_000 + ((n * 3571) % 9973),
    });
    const { deliver } = await copying(sizes(0, ''));
    await deliver(repeat(50, (n) => sizes(n, '')));
    expect(await deliver(repeat(50, (n) => sizes(50 + n, '_outer')))).toEqual(repeat(50, (n) => sizes(50 + n, '')));
  });
});

describe('nothing is delivered from', () => {
  test("another carrier's flag, which is as constant as the one that has gone", async () => {
    const station = (n, carrier) => ({ id: `stop_${n}`, rail_enabled: 'f', [`${carrier}_enabled`]: 'f' });
    const { deliver } = await copying(station(0, 'coach'));
    await deliver(repeat(50, (n) => station(n, 'coach')));
    expect(await deliver(repeat(50, (n) => station(n, 'ferry')))).toEqual([]);
  });

  test('a respelt key that has the values of another old one', async () => {
    const land = (n) => ({ id: `land_${n}`, tongue: `Tongue ${pick(n, 97)}`, tongue_label: `Labels ${n % 4}` });
    const { deliver } = await copying(land(0), { tongue: '/tongue' });
    await deliver(repeat(40, land));
    expect(await deliver(repeat(40, (n) => ({ id: `land_${40 + n}`, tongues: land(n).tongue_label })))).toEqual([]);
  });

  test.each(['Yes', 'Sold out'])('%s in the place of a date that was at times "none"', async (word) => {
    const item = (n) => ({ id: `item_${n}`, retired_date: n % 3 ? `2024-03-${10 + (n % 19)}` : 'none' });
    const { deliver } = await copying(item(1));
    await deliver(repeat(40, item));
    expect(await deliver(repeat(20, (n) => ({ id: `item_${40 + n}`, retired: word })))).toEqual([]);
  });

  test('a key that another old one has as good a claim to', async () => {
    const note = (n, tongue) => `${tongue}-${1000 + n}`;
    const { deliver } = await copying({ id: 'day_0', note_en: 'x' });
    await deliver(repeat(50, (n) => ({ id: `day_${n}`, note_en: note(n, 'ab'), note_it: note(n + 500, 'ab') })));
    expect(await deliver(repeat(50, (n) => ({ id: `day_${50 + n}`, note: note(n + 550, 'ab') })))).toEqual([]);
  });

  test('a name that says the same, with other sums in the same records', async () => {
    const order = (n, key, share) => ({ id: `order_${n}`, [key]: Math.round((2000 + pick(n, 9000)) * share) / 100 });
    const { deliver } = await copying(order(0, 'total', 1));
    await deliver(repeat(30, (n) => order(n, 'total', 1)));
    expect(await deliver(repeat(30, (n) => order(n, 'total_amount', 0.7 + (n % 5) / 20)))).toEqual([]);
  });

  test('a sum that is the old one in three records of four', async () => {
    const amount = (n) => 2000 + pick(n, 9000);
    const { deliver } = await copying({ id: 'payout_0', amount: 1 });
    await deliver(repeat(80, (n) => ({ id: `payout_${n}`, amount: amount(n) })));
    const settled = repeat(80, (n) => ({ id: `payout_${n}`, settled_amount: amount(n) + (n % 4 === 3 ? n : 0) }));
    expect(await deliver(settled)).toEqual([]);
  });

  test("another field's successor, which is mostly equal to a field that is left out", async () => {
    const texts = (n, ...ends) => ({
      id: `mode_${n}`,
      ...Object.fromEntries(ends.map((end) => [`long${end}`, `Text number ${n}`])),
      ...Object.fromEntries(ends.map((end) => [`short${end}`, n % 12 === 5 ? undefined : `Text number ${n}`])),
    });
    const { deliver } = await copying(texts(0, ''));
    await deliver(repeat(40, (n) => texts(n, '')));
    await deliver(repeat(60, (n) => texts(40 + n, '', '_zq')));
    const outputs = await deliver(repeat(60, (n) => texts(100 + n, '_zq')));
    expect(outputs).toEqual(repeat(60, (n) => texts(100 + n, '')));
  });

  test('an old twin, when the same records come again and the last ones never had the source', async () => {
    const mode = (n, key) => ({
      id: `mode_${n}`,
      [key]: 100 + n,
      name: `Name ${n}`,
      ...(n < 40 && { title: `Name ${n}` }),
    });
    const { deliver } = await copying(mode(0, 'rank'));
    await deliver(repeat(40, (n) => mode(n, 'rank')));
    const outputs = await deliver(repeat(60, (n) => mode(n, 'zq')));
    expect(outputs.filter(({ title }) => title)).toHaveLength(40);
  });

  test('new records whose sum was renamed as a tax appeared beside it', async () => {
    const total = (n) => 20.25 + ((n * 37) % 181);
    const { deliver } = await copying({ id: 'order_0', total: 1 });
    await deliver(repeat(50, (n) => ({ id: `order_${n}`, total: total(n) })));
    const split = (n) => ({ id: `order_${50 + n}`, total_amount: total(50 + n) - 1, tax_amount: 1 });
    expect(await deliver(repeat(50, split))).toEqual([]);
  });

  test('a list that a rare text was split into, while only records with one part have come', async () => {
    const parts = (n) => (n % 5 > 0 ? [] : n === 45 ? ['fire', 'cold'] : [`kind ${n}`]);
    const { deliver } = await copying({ id: 'beast_0', weakness: 'kind 0' });
    await deliver(repeat(50, (n) => ({ id: `beast_${n}`, weakness: parts(n).join(', ') })));
    const outputs = await deliver(repeat(50, (n) => ({ id: `beast_${n}`, weakness: parts(n) })));
    expect(outputs.filter(({ weakness }) => weakness)).toEqual([]);
  });
});

describe('a key that is a number', () => {
  const rates = (n, key) => ({ id: `day_${n}`, rates: { 2023: 1.5, ...(key && { [key]: 100.25 + pick(n, 97) }) } });
  async function afterHistory() {
    const { deliver } = await copying(rates(0, 2024), { rate: '/rates/2024' });
    return { deliver, before: await deliver(repeat(30, (n) => rates(n, 2024))) };
  }

  test('is followed to its new name', async () => {
    const { deliver, before } = await afterHistory();
    expect(await deliver(repeat(30, (n) => rates(n, 'latest')))).toEqual(before);
  });

  test('is not lost when it moves to another map, though the sample lacked its own', async () => {
    const { deliver } = await copying({ id: 'day_0' }, { rate: '/rates/2024' });
    await deliver(repeat(30, (n) => rates(n, n % 3 === 0 && 2024)));
    expect(await deliver([{ ...rates(0), archive: { 24: 100.25 } }])).toEqual([]);
  });

  test('is missed when it was always there', async () => {
    const { deliver } = await afterHistory();
    expect(await deliver(repeat(10, (n) => rates(30 + n)))).toEqual([]);
  });
});
