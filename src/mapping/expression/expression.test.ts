import { describe, expect, test } from 'vitest';
import { errorOf } from '../../../test/support/errors.js';
import { readJson } from '../../formats/json-numbers.js';
import { stringify } from '../../json/json.js';
import { compileMapping } from '../compile.js';
import { checkFields } from '../fields.js';
import { compileCondition } from './expression.js';
import { cel } from './functions.js';

const check = (fields) => checkFields(fields, { extensions: true });
const apply = (fields, value) => compileMapping(check(fields))({ value });
const inputsOf = (names) => names.map((name) => ({ to: `/${name}`, from: `/${name}` }));

/** The result as JSON text, with each member of the payload as an input. */
function compute(expr, payload = '{}') {
  const parsed = readJson(typeof payload === 'string' ? payload : JSON.stringify(payload), 64);
  const { v } = compileMapping(check([{ to: '/v', expr, with: inputsOf(Object.keys(parsed.value)) }]))(parsed);
  return v === undefined ? undefined : stringify(v);
}

describe('an expression', () => {
  test.each([
    ["first + ' ' + last", { first: 'Ada', last: 'Lovelace' }, '"Ada Lovelace"'],
    ["[first, last].filter(n, n != null).join(' ')", { first: null, last: 'Cher' }, '"Cher"'],
    ['coalesce(a, b, c)', { a: null, b: '', c: 0 }, '0'],
    ['a != null ? a : b', { a: null, b: 'b' }, '"b"'],
    ["paid ? 'yes' : null", { paid: false }, undefined],
    ['name.trim().upper() + name.lower()', { name: ' Äb' }, '"ÄB äb"'],
    ["tags.split(',').map(t, t.trim())", { tags: 'a, b' }, '["a","b"]'],
    ["phone.replace(' ', '$&')", { phone: '1 2' }, '"1$&2"'],
    ['items[size(items) - 1]', { items: [1, 2] }, '2'],
    ['items[n] + text.substring(n)', { items: ['a', 'b'], n: 1, text: 'xyz' }, '"byz"'],
    ["text.substring(1, 2) + text.substring(text.indexOf('x'))", { text: '😀😎-xy' }, '"😎xy"'],
    ["[text.lastIndexOf('a'), text.indexOf('a', 2), text.indexOf('b')]", { text: '😀a😀a' }, '[3,3,-1]'],
    ["text.split('') + text.split('', 2)", { text: '😀ab' }, '["😀","a","b","😀","ab"]'],
    ["{'n': n + 1, 'all': [1, 'a', null]}", { n: 1 }, '{"n":2,"all":[1,"a",null]}'],
    ['n in [1, 2] && n == 2 && n > 1.5', { n: 2 }, 'true'],
    ["type == 'card' ? list[0] : null", { type: 'card', list: [7] }, '7'],
    ['type(n) == double', { n: 1 }, 'true'],
    ['o.constructor + o.__proto__', '{"o":{"constructor":"a","__proto__":"b"}}', '"ab"'],
    ["o.?a.b.orValue('none')", { o: null }, '"none"'],
    ["attrs.filter(a, a.name == 'affiliate')[?0].value.orValue('none')", { attrs: null }, '"none"'],
    ['sum(lines.map(l, l.amount))', { lines: null }, undefined],
    ['tags.map(t, t != "", t.lower())', { tags: null }, undefined],
    ['list[?3]', { list: [] }, undefined],
    ["timestamp(at) + duration('1h')", { at: '2027-01-15T09:00:00+01:00' }, '"2027-01-15T09:00:00Z"'],
    ['int(timestamp(at)) == at', { at: 1800000000 }, 'true'],
    ["id.matches('^[a-z]+-\\\\d+$')", { id: 'ab-12' }, 'true'],
  ])('%s of %j gives %s', (expr, payload, result) => {
    expect(compute(expr, payload)).toBe(result);
  });

  test.each([
    '7 / 2',
    '-7 % 3',
    '2.5 * 2.0 - 1.0',
    '[1, 2, 3].map(n, n > 1, n * 2) + [0]',
    '[1, 2].all(n, [1, 2].exists(m, m == n)) && [1, 2].exists_one(n, n == 2)',
    '1 / 0 == 1 || true',
    '!(false && 1 / 0 == 1)',
    '[0, 1].exists(n, 1 / n == 1)',
    "{'a': 1}.map(k, k)",
    'cel.bind(x, [1].map(y, y + 1), x + [3].map(y, y + x[0]))',
    "cel.bind(m, {'a': {'b': 1}}, [has(m.a.b), has(m.a.c), 'a' in m])",
    "{'a': 1}[?'b'].or(optional.of(2)).value()",
    "size('a😀') + 'abc'.indexOf('c') + int('12') + int(-1.9)",
    "'a' < 'b' && [1, [2]] == [1, [2]] && string(true) == 'true'",
  ])('%s means what it does to the CEL library', (expr) => {
    expect(compute(expr)).toBe(stringify(cel().evaluate(expr)));
  });

  test('reads its inputs in its own scope, and the whole payload with root', () => {
    const inputs = [...inputsOf(['price']), { to: '/currency', from: '/currency', root: true }];
    const each = [
      { to: '/minor', expr: 'minorUnits(price, currency)', with: inputs },
      { to: '/order', from: '/id', root: true },
    ];
    const fields = [{ to: '/lines', from: '/items', each }];
    expect(apply(fields, { id: 7, currency: 'KWD', items: [{ price: '1.25', currency: 'JPY' }] })).toEqual({
      lines: [{ minor: 1250, order: 7 }],
    });
    expect(errorOf(() => apply(fields, { currency: 'JPY', items: [{ price: 1 }, { price: 1.5 }] })).details).toEqual([
      { path: '/lines/1/minor', message: 'fails at column 1: the amount has more decimals than its currency' },
    ]);
  });

  test('takes an absent member of an input for null, and any other for an error', () => {
    const run = (expr) =>
      apply(
        [{ to: '/v', expr, with: [{ to: '/attrs', from: '', each: inputsOf(['name', 'value']) }] }],
        [{ name: 'a' }],
      ).v;
    expect(run("attrs.filter(a, a.name == 'a')[?0].value.orValue('none')")).toBe('none');
    expect(run('attrs[0].value == null')).toBe(true);
    expect(errorOf(() => run('attrs[0].vaule')).message).toContain('there is no member "vaule"');
  });

  test('is followed by default, enum and cast, and null passes a cast', () => {
    const run = (members, n) => apply([{ to: '/v', expr: 'n', with: inputsOf(['n']), ...members }], { n });
    expect(run({ cast: 'string' }, 5)).toEqual({ v: '5' });
    expect(run({ enum: { 5: 'five' } }, 5)).toEqual({ v: 'five' });
    expect(run({ default: 0 }, null)).toEqual({ v: 0 });
    expect(run({ default: null, cast: 'integer', scale: 100 }, null)).toEqual({ v: null });
    expect(run({ enum: { none: null }, cast: 'integer' }, 'none')).toEqual({ v: null });
  });
});

describe('money', () => {
  test.each([
    ['minorUnits(a, c)', { a: '19.99', c: 'usd' }, '1999'],
    ['minorUnits(a, c)', { a: 1.005, c: 'BHD' }, '1005'],
    ['minorUnits(a, c)', { a: '5000.00', c: 'JPY' }, '5000'],
    ['minorUnits(a, c)', { a: -2, c: 'IQD' }, '-2000'],
    ['minorUnits(a, c)', { a: null, c: 'EUR' }, undefined],
    ['minorUnits(a, c)', '{"a":100200300400500.01,"c":"EUR"}', '10020030040050001'],
    ['majorUnits(a, c)', '{"a":10020030040050001,"c":"EUR"}', '100200300400500.01'],
    ['majorUnits(a, c)', { a: 1250, c: 'KWD' }, '1.25'],
    ['sum(l)', { l: [0.1, '0.2', 3] }, '3.3'],
    ['sum(l)', { l: [] }, '0'],
    ['price * quantity - 0.07', { price: 19.99, quantity: 3 }, '59.9'],
    ['n * 100', { n: 1.1 }, '110'],
    ['n / 2', { n: 7 }, '3.5'],
    ['n / 2 + 1', '{"n":9007199254740993}', '4503599627370497.5'],
    ['[round(n / 3, 2), round(-2.5), round("1.005", 2)]', { n: 10 }, '[3.33,-3,1.01]'],
    ['string(n)', { n: 1e-8 }, '"0.00000001"'],
    ['n > 1', '{"n":1.0000000000000000001}', 'true'],
  ])('%s of %j gives %s', (expr, payload, result) => {
    expect(compute(expr, payload)).toBe(result);
  });
});

describe('a failure', () => {
  test.each([
    ['minorUnits(a, "USD")', '777.777', 'more decimals'],
    ['majorUnits(a, "USD")', 777.5, 'cannot have decimals'],
    ['minorUnits(1, a)', 'S777', 'ISO 4217'],
    ['minorUnits(a, "USD")', '1,777', 'expected a number'],
    ['sum([1, a])', null, 'expected a number'],
    ["a + ' '", null, '"+" cannot take null and a string'],
    ['a.all(x, x > 0)', null, 'all() cannot take null'],
    ['int(a)', '', 'expected a number'],
    ['bool(a)', '777', 'bool() cannot take a string'],
    ['duration(a)', '777 days', 'duration() cannot take'],
    ['timestamp(a)', '2777-02-30T00:00:00Z', 'not a time'],
    ["{'b': 1}[a]", '777', 'no such element'],
    ['1 / a', 0, 'divides by zero'],
    ['a * a', 7.77e300, 'too large'],
    ['a ? 1 : 2', '777', 'expected true or false'],
  ])('of %s on %j has its place and no value', (expr, a, reason) => {
    const { code, message } = errorOf(() => compute(expr, { a }));
    expect([code, message]).toEqual(['mapping_failed', expect.stringContaining(reason)]);
    expect(message).toMatch(/at column \d+/);
    expect(message).not.toContain('777');
  });

  test("of an input is the computed field's", () => {
    const fields = [{ to: '/v', expr: 'n + 1', with: [{ to: '/n', from: '/count', cast: 'number' }] }];
    expect(errorOf(() => apply(fields, { count: 'many' })).failures).toEqual([
      { path: '/v', source: '/count', message: 'its input /n: is not a number' },
    ]);
  });

  test.each([
    [{ expr: 'a +' }, 'at column 4'],
    [{ expr: 'a + lsat' }, 'at column 5: "lsat" is unknown: it can use a'],
    [{ expr: "a +\n  (1 + 'x')" }, 'at line 2, column 4'],
    [{ expr: 'a.shout()' }, 'shout'],
    [{ expr: 'minorUnits(a)' }, 'minorUnits'],
    [{ expr: "a.matches('(?=x)')" }, 'at column 11: the pattern is not valid RE2'],
    [{ expr: "'x'.matches(a)" }, 'must be written in the expression'],
    [{ expr: 'a', from: '/a' }, 'cannot have "from"'],
    [{ expr: 'a', with: inputsOf(['first-name']) }, '/0/with/0/to must be a name'],
    [{ from: '/a' }, 'needs "expr" for "with"'],
  ])('in %j is found when the rule is checked', (members, words) => {
    const error = errorOf(() => check([{ to: '/v', with: inputsOf(['a']), ...members }]));
    expect(error).toMatchObject({ code: 'invalid_rule', message: expect.stringContaining(words) });
  });

  test('comes from a rule marked 0.1 that has an expression', () => {
    expect(errorOf(() => checkFields([{ to: '/v', expr: '1' }])).message).toContain('0.1+driftgate');
  });
});

describe('the cost of one payload is bounded', () => {
  const list = Array.from({ length: 3000 }, (_, index) => index);
  const text = 'a'.repeat(100_000);
  const doubled = (seed, twice) => `cel.bind(x, ${seed}, ${`cel.bind(x, ${twice}, `.repeat(40)}x${')'.repeat(41)}`;

  test.each([
    'list.map(a, list.map(b, 1)) == [] || true',
    'list.map(a, text)',
    "list.map(a, '').join(text)",
    "text.replace('a', text)",
    'text.lastIndexOf(text)',
    'duration(text)',
    doubled('text', 'x + x'),
    doubled('[text]', '[x, x]'),
  ])('%s', (expr) => {
    expect(errorOf(() => compute(expr, { list, text })).message).toContain('5000000 steps');
  });

  test('also for what root repeats in every element', () => {
    const fields = [{ to: '/all', from: '/list', each: [{ to: '/text', from: '/text', root: true }] }];
    expect(errorOf(() => apply(fields, { list, text })).message).toContain('5000000 steps');
  });

  test('and a pattern that would backtrack for ever ends', () => {
    expect(compute("text.matches('^(a+)+$')", { text: `${'a'.repeat(200)}!` })).toBe('false');
  });
});

describe("a route's condition", () => {
  test('sees the payload and the event type', () => {
    const holds = compileCondition("payload.total > 100 && event.startsWith('orders/')");
    expect([holds({ total: 100.5 }, 'orders/paid'), holds({ total: 5 }, 'orders/paid')]).toEqual([true, false]);
  });

  test.each([{ currency_code: 'EUR' }, [], null])('fails on %j, which lacks its field', (payload) => {
    expect(errorOf(() => compileCondition("payload.currency == 'EUR'")(payload, null)).code).toBe('condition_failed');
  });

  test.each(['body.a == 1', "'yes'", 'payload.a ='])('refuses %s', (expression) => {
    expect(errorOf(() => compileCondition(expression)).code).toBe('invalid_condition');
  });
});

test.each([
  ['lower(text)', 'lower() is a method: write value.lower()'],
  ['text.sum()', 'sum() is no method: write sum(value)'],
  ['text.toLowerCase()', 'there is no function toLowerCase()'],
  ['minorUnits(text)', 'minorUnits() cannot take these arguments'],
  ['text.substring(2)', 'an index does not lie within the text'],
  ['text.substring(1, 0)', 'an index does not lie within the text'],
])('%s is told: %s', (expr, words) => {
  expect(errorOf(() => compute(expr, { text: '😀' })).message).toContain(words);
});
