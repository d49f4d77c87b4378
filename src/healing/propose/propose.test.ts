import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { APPENDIX_A } from '../../../test/support/appendix-a.js';
import { parse } from '../../formats/parse.js';
import { checkFields } from '../../mapping/fields.js';
import { fingerprint } from '../../shape/fingerprint.js';
import { absorbingRules, propose } from './propose.js';

const text = { type: 'string' };
const shapeOf = (value) => fingerprint(value).shape;
const contractOf = (properties, required = []) => ({
  id: 'orders.v1',
  schema: { type: 'object', properties, required },
});
const ruleFor = (id, value, fields) => ({ id, shape: shapeOf(value), fields });
const copy = (...keys) => keys.map((key) => ({ to: `/${key}`, from: `/${key}` }));

describe('matching', () => {
  test('gives a tie its reason and its runner-up', () => {
    const { confidence, links } = propose(
      shapeOf({ subtotal: 1, total: 1 }),
      contractOf({ amount: { type: 'number' } }, ['amount']),
      [],
    );
    expect(confidence).toBeLessThanOrEqual(0.5);
    expect(links).toMatchObject([
      {
        source: '/total',
        reasons: expect.arrayContaining(['For /amount, /total fits, and /subtotal fits about as well.']),
        runnersUp: [{ source: '/subtotal' }],
      },
    ]);
  });

  test('lets no target rob another of its only source', () => {
    const contract = contractOf({ amount: { type: 'number' }, total: { type: 'number' } }, ['amount', 'total']);
    const { fields } = propose(shapeOf({ Total: 1, Subtotal: 1 }), contract, []);
    expect(fields).toEqual([
      { to: '/amount', from: '/Subtotal' },
      { to: '/total', from: '/Total' },
    ]);
  });

  test.each([
    ['/data/customer', { id: 'x', data: { customer: 'x', currency: 'x' } }],
    ['/data/object/customer', { id: 'x', data: { object: { id: 'x', customer: 'x', currency: 'x' } } }],
  ])("takes an entity's bare name, %s, for its id, and not the envelope's id", (from, value) => {
    const customer = { type: 'object', properties: { id: text }, required: ['id'] };
    const { fields } = propose(shapeOf(value), contractOf({ customer, currency: text }, ['customer']), []);
    expect(fields).toContainEqual({ to: '/customer/id', from });
  });

  test("trusts headers that are spelt as the contract's names", () => {
    const contract = contractOf({ note: text, unitPrice: { type: 'number', description: 'Before tax.' } });
    const { confidence, objections } = propose(shapeOf({ Note: 'x', Remarks: 'x', 'Unit price': 'x' }), contract, []);
    expect(objections).toEqual([]);
    expect(confidence).toBeGreaterThan(0.8);
  });

  test("takes the plural of a target's name before another word for it", () => {
    const { fields, confidence } = propose(shapeOf({ Notes: 'x', Remarks: 'x' }), contractOf({ note: text }), []);
    expect(fields).toEqual([{ to: '/note', from: '/Notes' }]);
    expect(confidence).toBeGreaterThan(0.8);
  });

  test('proposes a total tax for a tax, and leaves it to the evidence', () => {
    const { open } = propose(shapeOf({ total_tax: 1 }), contractOf({ tax: { type: 'number' } }, ['tax']), []);
    expect(open).toMatchObject([
      { source: '/total_tax', candidates: [{ relation: 'part' }], doubts: [expect.any(String)] },
    ]);
  });

  test("reads a target's title", () => {
    const { fields } = propose(
      shapeOf({ 'Cost Centre': 'x' }),
      contractOf({ cc: { ...text, title: 'Cost centre' } }),
      [],
    );
    expect(fields).toEqual([{ to: '/cc', from: '/Cost Centre' }]);
  });

  test('reads through the root element of XML, and makes a list of a repeated one', () => {
    const contract = contractOf({ id: text, line: { type: 'array', items: text } }, ['id']);
    const proposal = propose(shapeOf(parse('<o><id>7</id><line>A</line></o>', 'application/xml')), contract, []);
    expect(proposal.fields).toEqual([
      { to: '/id', from: '/o/id/0/#text' },
      { to: '/line', from: '/o/line', cast: 'string' },
    ]);
    expect(proposal.objections).toEqual([]);
    expect(proposal.confidence).toBeGreaterThan(0.8);
  });

  test('finds each nested list among more arrays than it tries in full, by its contents', () => {
    const listOf = (properties) => ({ type: 'array', items: { type: 'object', properties, required: [] } });
    const decoys = Object.fromEntries([...'abcdefgh'].map((letter) => [`aux_${letter}`, [{ colour: 'x' }]]));
    const shape = shapeOf({ ...decoys, rows: [{ ...decoys, barcode: 'x', pieces: [{ serial: 'x', batch: 'x' }] }] });
    const parcels = listOf({ barcode: text, contents: listOf({ serial: text, batch: text }) });
    expect(propose(shape, contractOf({ parcels }, ['parcels']), []).fields).toEqual([
      {
        to: '/parcels',
        from: '/rows',
        each: [...copy('barcode'), { to: '/contents', from: '/pieces', each: copy('batch', 'serial') }],
      },
    ]);
  });

  test('keeps a key that may be data out of its reasons', () => {
    const { links, objections } = propose(
      shapeOf({ 'ann@example.com': { email: 'x' }, n: 1 }),
      contractOf({ email: text }, ['email']),
      [],
    );
    expect(links).toHaveLength(1);
    expect(JSON.stringify([links[0].reasons, objections])).not.toMatch(/ann|example/);
  });
});

describe('how a name relates', () => {
  test.each([
    ['same', { email: 'x' }, { emailAddress: 'x' }],
    ['same', { cust_no: 'x' }, { Kundennummer: 'x' }],
    ['same', { id: 'x' }, { order_id: 'x' }],
    ['same', { status: 'x' }, { data: { status: 'x' } }],
    ['synonym', { price: 'x' }, { cost: 'x' }],
    ['part', { name_fr: 'x' }, { official_name_fr: 'x' }],
    ['part', { status: 'x' }, { fraud_status: 'x' }],
    ['part', { tld: 'x' }, { topLevelDomain: 'x' }],
    ['fits', { amount: 'x' }, { amount_refunded: 'x' }],
    ['fits', { prima_dose: 'x' }, { d1: 'x' }],
  ])('%s: %j to %j', (relation, before, after) => {
    const rule = ruleFor('old', before, [{ to: '/it', from: `/${Object.keys(before)}` }]);
    const { open, objections } = propose(shapeOf(after), contractOf({ it: text }, ['it']), [rule]);
    expect(open).toMatchObject([{ state: 'gone', candidates: [{ relation }] }]);
    expect(objections.length === 0).toBe(relation === 'same');
  });

  test('a synonym is the sole choice in Appendix A, and not beside another number or an old name', () => {
    const { contract, payload } = APPENDIX_A;
    const { event_type: event, ...rest } = payload;
    const relationIn = (value) => propose(shapeOf(value), contract, []).open[0].candidates[0].relation;
    expect([payload, { ...payload, tax: 1 }, { ...rest, event }].map(relationIn)).toEqual([
      'sole',
      'synonym',
      'synonym',
    ]);
  });
});

describe('first proposals', () => {
  const sourceOf = (key, before, after) => {
    const rules = before ? [ruleFor('old', before, copy(key))] : [];
    return propose(shapeOf(after), contractOf({ [key]: text }, [key]), rules, { sample: after }).open[0].source;
  };

  test("take no street from a shipping method's title", () => {
    const after = { shipping_method: { title: 'Express', code: 'exp' }, total: '5.00' };
    expect([sourceOf('street', { street: '1 High St' }, after), sourceOf('street', undefined, after)]).toEqual([
      null,
      null,
    ]);
  });

  test("take an expanded customer's id", () => {
    const after = { customer: { id: 'cus_2', name: 'Bo Ray', email: 'b@example.com' } };
    expect(sourceOf('customer', { customer: 'cus_1' }, after)).toBe('/customer/id');
  });

  test('take no name from xsi:nil', () => {
    const after = parse('<c xmlns:xsi="urn:x"><name xsi:nil="true"/></c>', 'application/xml');
    expect(sourceOf('name', undefined, after)).toBeNull();
  });

  test('let values, and then the past, order what names cannot', () => {
    const after = { a: 'Bo Ray', b: 'b@example.com' };
    expect(sourceOf('email', { email: 'a@example.com' }, after)).toBe('/b');
    const [contract, rule] = [contractOf({ it: text }, ['it']), ruleFor('old', { it: 'x' }, copy('it'))];
    const sourceWith = (options) => propose(shapeOf(after), contract, [rule], options).open[0].source;
    expect([sourceWith({}), sourceWith({ resemblance: (_, source) => Number(source === '/b') })]).toEqual([null, '/b']);
  });

  test('judge a column as a column', () => {
    const contract = contractOf({ price: { type: 'number' }, currency: text });
    const sample = { Price: '1250', Currency: 'EUR' };
    const doubtsWith = (peers) => propose(shapeOf(sample), contract, [], { sample, peers }).objections;
    expect([doubtsWith([]).length, doubtsWith([sample, { ...sample, Price: '19.90' }]).length]).toEqual([1, 0]);
  });

  const proposeFor = (properties, column, cells) => {
    const peers = cells.map((cell) => ({ [column]: cell }));
    return propose(shapeOf(peers[0]), contractOf(properties), [], { sample: peers[0], peers });
  };

  test('take a column whose first cell is bad', () => {
    const { fields } = proposeFor({ status: { enum: ['open', 'paid'] } }, 'State', ['Offen', 'open', 'paid']);
    expect(fields).toEqual([{ to: '/status', from: '/State' }]);
  });

  test.each([
    [0, { phone: text }, 'Phone', ['n/a', '0123 456789', '0123 456780']],
    [1, { phone: text }, 'Phone', ['n/a', 'ask Bo', '0123 456780']],
    [1, { phone: text }, 'Phone', ['n/a']],
    [1, { amount: { type: 'integer' } }, 'Amount', ['29.00', ...Array(15).fill('15.50')]],
    [1, { amount: { type: 'integer' } }, 'Amount', [29, 15.5, 7.25]],
    [0, { amount: { type: 'integer' } }, 'Amount', ['15.50', ...Array(15).fill('2900')]],
  ])('have %i doubts of %j from %s: %j', (count, properties, column, cells) => {
    expect(proposeFor(properties, column, cells).objections).toHaveLength(count);
  });
});

describe('repairing', () => {
  const items = { type: 'array', items: { type: 'object', properties: { price: { type: 'number' }, shop: text } } };
  const contract = contractOf({ name: text, items, note: text }, ['name']);
  const name = { to: '/name', expr: "first + '!'", with: [{ to: '/first', from: '/first_name' }] };
  const [price, shop] = [
    { to: '/price', from: '/cents', scale: 0.01, default: 0 },
    { to: '/shop', from: '/shop_id', root: true },
  ];
  const before = { first_name: 'x', shop_id: 'x', note: 'x', lines: [{ cents: 1 }] };
  const rule = ruleFor('old', before, [{ to: '/items', from: '/lines', each: [price, shop] }, name]);

  test("mends an expression's input and a field that reads the root, and leaves unmapped what a person passed over", () => {
    const after = { firstName: 'x', shopId: 'x', Note: 'x', lines: [{ cents: 1 }] };
    const { fields, objections } = propose(shapeOf(after), contract, [rule]);
    expect(objections).toEqual([]);
    expect(fields).toEqual([
      { to: '/items', from: '/lines', each: [price, { ...shop, from: '/shopId' }] },
      { ...name, with: [{ to: '/first', from: '/firstName' }] },
    ]);
  });

  test('builds on chosen sources that no name suggests, inside a list too, and keeps all that a person wrote', () => {
    const after = { a: 'x', b: 'x', shop_id: 'x', lines2: [{ cents: 1 }], z: [{ p: 1, q: 1 }] };
    const chosen = new Map([
      ['/items/~*/price', '/z/~*/q'],
      ['/name/~=/first', '/b'],
    ]);
    expect(propose(shapeOf(after), contract, [rule], { chosen }).fields).toEqual([
      { to: '/items', from: '/z', each: [{ ...price, from: '/q' }, shop] },
      { ...name, with: [{ to: '/first', from: '/b' }] },
    ]);
  });

  test('knows a list by the members that the rule read, whatever the contract calls them', () => {
    const old = ruleFor('old', { data: [{ p: 1 }] }, [
      { to: '/items', from: '/data', each: [{ to: '/price', from: '/p' }] },
    ]);
    const { fields, objections } = propose(
      shapeOf({ content: [{ q: 'x' }], results: [{ p: 1 }] }),
      contractOf({ items }),
      [old],
    );
    expect([fields[0].from, objections]).toEqual(['/results', []]);
  });

  test('doubts a name that says the same thing while the old path is still there', () => {
    const old = ruleFor('old', { id: 1 }, [{ to: '/id', from: '/id', cast: 'string' }]);
    const resemblance = (_, source) => Number(source === '/order_id');
    const { open } = propose(
      shapeOf({ id: true, order_id: 1 }),
      contractOf({ id: { type: ['string', 'boolean'] } }),
      [old],
      { resemblance },
    );
    expect(open).toMatchObject([{ source: '/order_id', rivals: ['/id'] }]);
  });

  test('doubts a sum that was renamed as another sum appeared', () => {
    const sums = contractOf({ total: { type: 'number' } }, ['total']);
    const old = ruleFor('old', { total: 1 }, copy('total'));
    const rivalsIn = (after) => propose(shapeOf({ total_amount: 1, ...after }), sums, [old]).open[0].rivals;
    expect([{ tax_amount: 1 }, { Fee: '1' }, { attempt: 1 }].map(rivalsIn)).toEqual([['/tax_amount'], ['/Fee'], []]);
  });

  test('a choice clears a doubt, and no veto', () => {
    const weights = contractOf({ weight: { type: 'number' } }, ['weight']);
    const old = ruleFor('old', { weight_kg: 1 }, [{ to: '/weight', from: '/weight_kg' }]);
    const objectionsTo = (after) =>
      propose(shapeOf(after), weights, [old], { chosen: new Map([['/weight', `/${Object.keys(after)[0]}`]]) })
        .objections;
    expect([{ mass: 1 }, { weight_lb: 1 }, { mass: 1, exponent: 2 }].map(objectionsTo)).toEqual([
      [],
      [expect.stringContaining('"pound"')],
      [expect.stringContaining('/exponent')],
    ]);
  });
});

describe('absorbing', () => {
  const contract = contractOf({ id: text, note: text, coupon: text }, ['id']);
  const rule = ruleFor('old', { id: 'x', note: 'x' }, copy('id', 'note'));
  const absorbs = (value) => absorbingRules(shapeOf(value), contract, [rule]).length === 1;

  test.each([
    ['a new key', { id: 'x', note: 'x', trace: 'x' }],
    ['a left-out key', { id: 'x' }],
    ['a left-out key beside a new one of another type', { id: 'x', attempt: 1 }],
    ['a null beside an unrelated new key', { id: 'x', note: null, trace: 'x' }],
    ["a null whose name also appears in something else's object", { id: 'x', note: null, store: { note: 'x' } }],
  ])('takes %s', (_, value) => expect(absorbs(value)).toBe(true));

  test.each([
    ['a key for an empty target', { id: 'x', note: 'x', coupon: 'x' }],
    ['a left-out key beside a new one of its type', { id: 'x', trace: 'x' }],
    ['a null beside its successor', { id: 'x', note: null, note_text: 'x' }],
    ['another type', { id: 1, note: 'x' }],
  ])('refuses %s', (_, value) => expect(absorbs(value)).toBe(false));

  test('prefers the rule that fills most, and then the newest', () => {
    const rules = [ruleFor('new', { id: 'x', note: 'x' }, copy('id')), rule, { ...rule, id: 'oldest' }];
    const found = absorbingRules(shapeOf({ id: 'x', note: 'x', trace: 1 }), contract, rules);
    expect(found.map(({ id }) => id)).toEqual(['old', 'oldest', 'new']);
  });
});

test('any two shapes give a valid field list that invents no value', () => {
  const key = fc.oneof(
    fc.constantFrom('id', 'items', 'sku', 'data', 'value', '#text', '__proto__', '0', '', 'a/b', 'a[b]'),
    fc.string({ unit: 'grapheme' }),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom('x', 1, true, null),
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(key, tie('value'), { maxKeys: 5 }),
    ),
  }));
  const items = { type: 'array', items: { type: 'object', properties: { sku: text, value: { type: 'number' } } } };
  const contract = contractOf({ id: text, items }, ['id']);
  fc.assert(
    fc.property(value, value, (first, second) => {
      const old = ruleFor('old', first, propose(shapeOf(first), contract, []).fields);
      const { fields, confidence } = propose(shapeOf(second), contract, [old]);
      expect(checkFields(fields)).toEqual(fields);
      expect(JSON.stringify(fields)).not.toMatch(/"(?:const|default|enum|scale)":/);
      expect(confidence >= 0 && confidence <= 1).toBe(true);
    }),
    { seed: 3, numRuns: 400 },
  );
});
