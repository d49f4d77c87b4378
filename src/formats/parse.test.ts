import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { errorOf } from '../../test/support/errors.js';
import { stringify } from '../json/json.js';
import { formatOf, MEDIA_TYPES, mediaTypeOfFile } from './media-type.js';
import { parse } from './parse.js';
import { readPayload } from './payload.js';

const read = (format) => (body, options) => parse(body, MEDIA_TYPES[format], options);
const [json, form, csv, tsv, xml, yaml] = ['json', 'form', 'csv', 'tsv', 'xml', 'yaml'].map(read);
const latin1 = (text) => Buffer.from(text, 'latin1');

describe('JSON (3.1)', () => {
  const tricky = fc.string({ unit: fc.constantFrom('"', ':', '\\', ' ', '{', ',', 'a', '\n'), maxLength: 5 });
  const document = fc.jsonValue({ maxDepth: 3, stringUnit: fc.constantFrom('"', ':', '\\', ' ', '[', 'a') });

  test('gives what JSON.parse gives, on the quick way and on the careful one', () => {
    const property = fc.property(document, fc.constantFrom(0, 1, '\t'), (value, indent) => {
      const text = JSON.stringify(value, null, indent);
      expect(json(text)).toEqual(JSON.parse(text));
      expect(JSON.parse(stringify(readPayload(text, MEDIA_TYPES.json).exact()))).toEqual(JSON.parse(text));
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test('refuses a duplicate key, whatever stands around it', () => {
    const property = fc.property(tricky, document, document, fc.constantFrom('', ' ', '\r\n'), (key, a, b, gap) => {
      const [name, first, second] = [key, a, b].map((part) => JSON.stringify(part));
      const text = `[${second},{${name}${gap}:${first},${name}${gap}:${gap}${second}}]`;
      expect(errorOf(() => json(text)).code).toBe('duplicate_key');
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test('refuses a duplicate key also when a library has added to Object.prototype', () => {
    Object.prototype.added = 1;
    try {
      expect(errorOf(() => json('{"a":1,"a":2}')).code).toBe('duplicate_key');
    } finally {
      delete Object.prototype.added;
    }
  });

  test('refuses exactly the texts that JSON.parse refuses', () => {
    const piece = fc.constantFrom(...'[ ] { } , : "a" " \\ 1 0 - . e true nul'.split(' '), ' ', '\u00a0', '\0');
    const property = fc.property(fc.array(piece, { maxLength: 6 }), (pieces) => {
      const text = pieces.join('');
      const accepts = (reader) => {
        try {
          return [reader(text)];
        } catch {
          return false;
        }
      };
      expect(accepts(json)).toEqual(accepts(JSON.parse));
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });

  test.each([
    ['{"a":1,\n "\\u0061":2}', 'duplicate_key', 'line 2, column 2'],
    ['{"__proto__":1,"__proto__":2}', 'duplicate_key', 'column 16'],
    ['{"a":1e999}', 'number_out_of_range', 'column 6'],
    ['{"a":1,}', 'invalid_json', 'Expected a key'],
    ['{"a":', 'invalid_json', 'ends too early'],
    ['', 'invalid_json', 'ends too early'],
    ['{}\n{}', 'invalid_json', 'line 2'],
  ])('%j is refused with its place', (text, code, place) => {
    expect(errorOf(() => json(text))).toMatchObject({ code, message: expect.stringContaining(place) });
  });
});

describe('forms (3.2)', () => {
  test.each([
    ['a=1&b=true', { a: '1', b: 'true' }],
    ['a=1&a=2&a=3', { a: ['1', '2', '3'] }],
    ['a[]=1&b%5B%5D=2', { a: ['1'], b: ['2'] }],
    ['a=1&a[]=2', { a: ['1', '2'] }],
    ['a[b]=1&c[0]=2', { 'a[b]': '1', 'c[0]': '2' }],
    ['a=x+y%2B%C3%A9&b&&c==&d=100%', { a: 'x y+é', b: '', c: '=', d: '100%' }],
    ['', {}],
  ])('%j', (body, expected) => {
    expect(form(body)).toEqual(expected);
  });

  test('escapes are read strictly, in the declared charset', () => {
    expect(parse('a=caf%E9', `${MEDIA_TYPES.form}; charset=windows-1252`)).toEqual({ a: 'café' });
    expect(errorOf(() => form('a=caf%E9')).code).toBe('invalid_encoding');
  });

  test('a value of millions of escapes is read', () => {
    expect(form(`a=${'%41'.repeat(3e6)}`).a).toHaveLength(3e6);
  });
});

describe('CSV and TSV (3.3)', () => {
  test.each([
    ['a BOM and every line ending', '\ufeffa\r1\n2\r\n3', [{ a: '1' }, { a: '2' }, { a: '3' }]],
    ['quotes', 'a,b\n"x,""y""\nz",007\n', [{ a: 'x,"y"\nz', b: '007' }]],
    ['empty records', 'a,b\n\n1,2\n\n', [{ a: '1', b: '2' }]],
    [
      'short and long records',
      'a,b\n1\n1,2,3\n',
      [
        { a: '1', b: '' },
        { a: '1', b: '2', _2: '3' },
      ],
    ],
    ['only a header', 'a,b\n', []],
    ['no guess at the delimiter', 'a;b\n1;2', [{ 'a;b': '1;2' }]],
  ])('%s', (_, body, expected) => {
    expect(csv(body)).toEqual(expected);
  });

  test('TSV splits at tabs', () => {
    expect(tsv('a\tb\n1,5\t2')).toEqual([{ a: '1,5', b: '2' }]);
  });
});

describe('XML (3.4)', () => {
  test('every child is an array, and every scalar a string', () => {
    const body = '<?xml version="1.0"?>\n<o id="7">\n <n>1</n><!-- c --><n><![CDATA[<2>]]> &amp;</n>\n <e/>\n</o>';
    expect(xml(body)).toEqual({ o: { '@id': '7', n: [{ '#text': '1' }, { '#text': '<2> &' }], e: [{}] } });
  });

  test('the choice of prefixes makes no difference', () => {
    const expected = { o: { id: [{ '@k': 'x', '#text': '7' }] } };
    expect(xml('<a:o xmlns:a="urn:demo"><a:id a:k="x">7</a:id></a:o>')).toEqual(expected);
    expect(xml('<o xmlns="urn:demo"><id k="x">7</id></o>')).toEqual(expected);
  });

  test('singletons are unwrapped at exactly their paths, and only when single', () => {
    const body = '<o><c><n>A</n><m/></c><l><n>B</n></l><d/><d/></o>';
    const expected = { o: { c: { n: { '#text': 'A' }, m: [{}] }, l: [{ n: { '#text': 'B' } }], d: [{}, {}] } };
    expect(xml(body, { singletons: ['/o/c', '/o/c/n', '/o/l/~*/n', '/o/d'] })).toEqual(expected);
    expect(xml(body, { singletons: ['/o/c', '/o/c/~*/n', '/o/l/~*/n'] })).toEqual(expected);
  });

  test('the declaration names the encoding, unless the media type does', () => {
    const body = '<?xml version="1.0" encoding="ISO-8859-1"?><o>café</o>';
    expect(xml(latin1(body))).toEqual({ o: { '#text': 'café' } });
    expect(parse(Buffer.from(body), 'text/xml; charset=utf-8')).toEqual({ o: { '#text': 'café' } });
  });

  test.each([
    ['<!DOCTYPE o [<!ENTITY e "x">]><o>&e;</o>', 'DOCTYPE'],
    ['<o>&nbsp;</o>', 'undefined entity'],
    ['<o><a></o>', 'not well-formed'],
    ['<o/><p/>', 'one root'],
    ['<o a:k="1" b:k="2"/>', 'differ only in their prefix'],
    ['', 'root element'],
  ])('%j is refused', (body, cause) => {
    expect(errorOf(() => xml(body))).toMatchObject({ code: 'invalid_xml', message: expect.stringContaining(cause) });
  });
});

describe('YAML (3.5)', () => {
  test.each(['', '%YAML 1.1\n---\n'])('only the core schema has types, after %j', (directive) => {
    const body = 'a: no\nb: 2026-01-05\nc: 0o17\nd: ~\ne: 1.50\nf: true\ng: !!str 7\n1: 1_000\n<<: {h: 1}';
    const expected = { a: 'no', b: '2026-01-05', c: 15, d: null, e: 1.5, f: true, g: '7', 1: '1_000', '<<': { h: 1 } };
    expect(yaml(directive + body)).toEqual(expected);
  });

  test.each(['\n', '\r\n', '\r'])('%j ends a line, and so a comment', (end) => {
    expect(yaml(`a: 1 # one${end}b: 2${end}`)).toEqual({ a: 1, b: 2 });
  });

  test('an alias becomes a copy of the latest anchor before it', () => {
    const value = yaml('a: &x [1]\nb: &y [*x]\nc: &x [2]\nd: *y\ne: *x');
    expect(value).toEqual({ a: [1], b: [[1]], c: [2], d: [[1]], e: [2] });
    expect(value.e).not.toBe(value.c);
  });

  const levels = Array.from({ length: 30 }, (_, level) => `k${level + 1}: &a${level + 1} [*a${level}, *a${level}]`);

  test.each([
    ['a: !!binary aGk=', 'invalid_yaml'],
    ['a: !!timestamp 2026-01-05', 'invalid_yaml'],
    ['a: !!set {b}', 'invalid_yaml'],
    ['a: !mine {b: 1}', 'invalid_yaml'],
    ['a: !!int x', 'invalid_yaml'],
    ['a: &x [*x]', 'invalid_yaml'],
    ['a: *x', 'invalid_yaml'],
    ['[a]: 1', 'invalid_yaml'],
    ['a: 1\n---\na: 2', 'invalid_yaml'],
    ['a: 1\na: 2', 'duplicate_key'],
    ['a: .inf', 'number_out_of_range'],
    ['a: .nan', 'number_out_of_range'],
    [`k0: &a0 x\n${levels.join('\n')}`, 'alias_expansion_too_large'],
    [`a: &x ${'x'.repeat(10_000)}\nb: [${'*x,'.repeat(99)}]`, 'alias_expansion_too_large'],
  ])('case %# is refused', (body, code) => {
    expect(errorOf(() => yaml(body)).code).toBe(code);
  });
});

describe('every format', () => {
  test.each([
    ['application/vnd.api+json', 'json'],
    ['Application/JSON ; charset=UTF-8', 'json'],
    ['application/soap+xml', 'xml'],
    ['application/x-yaml', 'yaml'],
    ['text/plain', undefined],
    ['constructor', undefined],
  ])('%s is %s', (mediaType, format) => {
    expect(formatOf(mediaType)).toBe(format);
  });

  test('a file name gives the media type, in any letter case', () => {
    expect(['A.CSV', 'a.b.yml', 'json'].map(mediaTypeOfFile)).toEqual([MEDIA_TYPES.csv, MEDIA_TYPES.yaml, undefined]);
  });

  test.each(['text/plain', 'application/json; charset=utf-7'])('%s is not supported', (mediaType) => {
    expect(errorOf(() => parse(Buffer.from('1'), mediaType)).code).toBe('unsupported_media_type');
  });

  test.each([
    ['json', '{"__proto__":"x","constructor":"y"}', (value) => value],
    ['json', '{"__proto__":":","constructor":":"}', (value) => value],
    ['form', '__proto__=x&constructor=y', (value) => value],
    ['csv', '__proto__,constructor\nx,y', ([row]) => row],
    ['xml', '<o><__proto__/><constructor/></o>', ({ o }) => o],
    ['yaml', '__proto__: {a: 1}\nconstructor: y', (value) => value],
  ])('__proto__ and constructor are ordinary keys in %s', (format, body, pick) => {
    const object = pick(read(format)(body));
    expect(Object.keys(object)).toEqual(['__proto__', 'constructor']);
    expect(Object.getPrototypeOf(object)).toBe(Object.prototype);
  });

  const SAMPLES = [
    ['json', '{"a":"€5 “ok”"}'],
    ['form', 'a=€5 “ok”'],
    ['csv', 'a\n€5 “ok”'],
    ['xml', '<a>€5 “ok”</a>'],
    ['yaml', 'a: €5 “ok”'],
  ];

  test.each(SAMPLES)('%s is decoded strictly: by its BOM, else its charset, else as UTF-8', (format, text) => {
    const expected = read(format)(text);
    const declared = `${MEDIA_TYPES[format]}; charset="Windows-1252"`;
    const windows = latin1(text.replace('€', '\x80').replace('“', '\x93').replace('”', '\x94'));
    expect(parse(windows, declared)).toEqual(expected);
    expect(parse(Buffer.from(`\ufeff${text}`), declared)).toEqual(expected);
    expect(read(format)(Buffer.from(`\ufeff${text}`, 'utf16le'))).toEqual(expected);
    expect(read(format)(Buffer.from(`\ufeff${text}`, 'utf16le').swap16())).toEqual(expected);
    expect(errorOf(() => read(format)(windows)).code).toBe('invalid_encoding');
  });

  test.each(SAMPLES)('the size of %s is measured in bytes', (format, text) => {
    const maxBytes = Buffer.byteLength(text);
    expect(read(format)(text, { maxBytes })).toEqual(read(format)(text));
    expect(errorOf(() => read(format)(text, { maxBytes: maxBytes - 1 })).code).toBe('payload_too_large');
  });

  test('an object has at most 100,000 members, whatever its neighbours have', () => {
    const object = (count) => `{${Array.from({ length: count }, (_, at) => `"${at}":1`)}}`;
    expect(json(`[${object(60_000)},${object(60_000)}]`)).toHaveLength(2);
    expect(errorOf(() => json(`[${object(100_001)}]`)).code).toBe('payload_too_large');
  });

  test('the default limit is 25 MiB', () => {
    const body = Buffer.alloc(25 * 2 ** 20 + 1, ' ').fill('1', 0, 1);
    expect(json(body.subarray(0, -1))).toBe(1);
    expect(errorOf(() => json(body)).code).toBe('payload_too_large');
  });

  test.each([
    ['json', '[', ']'],
    ['json', '{"a":', '}'],
    ['xml', '<a>', '</a>'],
    ['yaml', '[', ']'],
    ['yaml', '- ', ''],
  ])('%s nested with %j may be 128 deep, and 512 at the most', (format, open, close) => {
    const nested = (depth, options) => read(format)(`${open.repeat(depth)}1${close.repeat(depth)}`, options);
    expect(JSON.stringify(nested(128))).toContain('1');
    expect(JSON.stringify(nested(512, { maxDepth: 512 }))).toContain('1');
    expect(errorOf(() => nested(129)).code).toBe('payload_too_deep');
    expect(errorOf(() => nested(600_000, { maxDepth: 1e9 })).code).toBe('payload_too_deep');
  });

  test.each([
    ['json', '{"secret": secret}'],
    ['json', '{"secret":1,"secret":2}'],
    ['csv', 'a\n"secret'],
    ['xml', '<secret></secret2>'],
    ['xml', '<secret>'],
    ['xml', '<o/></secret>'],
    ['xml', '<o secret="1" secret="2"/>'],
    ['xml', '<o>&secret;</o>'],
    ['yaml', 'secret: [secret'],
    ['yaml', 'a: !secret 1'],
    ['yaml', 'a: *secret'],
  ])('an error quotes nothing of the %s %j', (format, body) => {
    const error = errorOf(() => read(format)(body));
    expect(error.message).toMatch(/line \d/i);
    expect(error.message).not.toContain('secret');
    expect(error.cause).toBeUndefined();
  });

  test.each(['{"a":1.5e-400}', '{"a":-4E-324,"b":0}', '[0,2e-999]', '1e-400', '{"a":":","b":1e-400}'])(
    'a number that is too small for a double keeps its digits in %s',
    (text) => {
      for (const type of [MEDIA_TYPES.json, MEDIA_TYPES.yaml])
        expect(stringify(readPayload(text, type).exact())).toBe(text);
    },
  );

  test.each(['json', 'yaml'])('%s carries doubles, and has the exact integers on demand', (format) => {
    const payload = readPayload('[9007199254740993, -9007199254740992, 1.5]', MEDIA_TYPES[format]);
    expect(payload.value).toEqual([2 ** 53, -(2 ** 53), 1.5]);
    expect(payload.exact()).toEqual([9007199254740993n, -(2 ** 53), 1.5]);
  });
});
