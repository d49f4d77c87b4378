import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parse } from '../src/formats/parse.js';
import { fingerprint } from '../src/shape/fingerprint.js';
import { ShapeRecognizer } from '../src/shape/recognizer.js';

const FILE = new URL('../../shared/conformance/fingerprint-vectors.json', import.meta.url);
const isPresent = existsSync(FILE);
const vectors = isPresent ? JSON.parse(readFileSync(FILE, 'utf8')).vectors : [];

describe.skipIf(!isPresent)("SHIPRTCL's fingerprint vectors, from ../shared/conformance", () => {
  test('all 22 are there', () => {
    expect(vectors).toHaveLength(22);
  });

  test.each(vectors)('$name', ({ body, mediaType, mapHints, canonical, fingerprint: id }) => {
    const value = parse(body, mediaType);
    expect(fingerprint(value, { mapHints })).toMatchObject({ id, canonical });
    expect(parse(Buffer.from(body), mediaType)).toEqual(value);
    expect(new ShapeRecognizer(mapHints).identify(value)).toMatchObject({ id, canonical });
  });
});
