import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseJsonBody } from './json-body.js';

/** Makes a body large enough to be parsed in pieces, with the slices' border somewhere inside its text. */
const padded = (text, shift = 3) => Buffer.from(' '.repeat(2 ** 20 - Math.min(shift, text.length - 1)) + text);

it('parses a large body as JSON.parse does', async () => {
  const tricky = '{"events":[{"a":"]}\\"\\\\"},[0],7,"[1]"],"b":{"__proto__":{"x":1},"c":[1],"c":[2]},"b2":null}';
  await fc.assert(
    fc.asyncProperty(fc.json({ maxDepth: 5, depthSize: 'large' }), fc.nat(60), async (json, shift) => {
      const text = `[${json},[${json}]]`;
      expect(JSON.stringify(await parseJsonBody(padded(text, shift)))).toBe(JSON.stringify(JSON.parse(text)));
    }),
    { seed: 5, numRuns: 30 },
  );
  for (const text of [tricky, JSON.stringify({ events: Array(2000).fill({}) })]) {
    expect(JSON.stringify(await parseJsonBody(padded(text)))).toBe(JSON.stringify(JSON.parse(text)));
  }
});

it.each(['{"events":[{"a":}]}', '{"events":[{"a":1]]}', '{"events":[{}{}]}', '{"events":[{}', '{"events":[{"]}'])(
  'refuses %s',
  async (text) => {
    await expect(parseJsonBody(padded(text))).rejects.toMatchObject({ code: 'malformed_json' });
  },
);

it('lets other work run while it parses', async () => {
  let hasRun = false;
  setImmediate(() => {
    hasRun = true;
  });
  await parseJsonBody(padded('{"events":[{}]}'));
  expect(hasRun).toBe(true);
});
