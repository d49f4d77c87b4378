import { resolvePointer } from '../../src/json/pointer.js';
import { startEngine } from './engine.js';

export const repeat = (count, make) => Array.from({ length: count }, (_, n) => make(n));

/**
 * An engine whose rule copies a sample's keys, or its id and these paths. `deliver` offers what was held once more, as
 * the gateway does.
 */
export async function copying(
  sample,
  paths = Object.fromEntries(Object.keys(sample).map((key) => [key, `/${key}`])),
  typeOfAbsent = 'number',
) {
  const sources = Object.entries({ id: '/id', ...paths });
  const typeOf = (value) => ((value ?? null) === null ? typeOfAbsent : typeof value);
  const properties = Object.fromEntries(
    sources.map(([key, from]) => [key, { type: typeOf(resolvePointer(sample, from)) }]),
  );
  const { engine, send, write } = await startEngine({
    contract: { id: 'records.v1', schema: { type: 'object', required: ['id'], properties } },
  });
  await write(
    sample,
    sources.map(([key, from]) => ({ to: `/${key}`, from })),
  );
  async function deliver(payloads) {
    const results = [];
    for (const payload of payloads) results.push(await send(payload));
    for (const [n, { status }] of results.entries()) if (status !== 'translated') results[n] = await send(payloads[n]);
    return results.flatMap(({ status, output }) => (status === 'translated' ? output : []));
  }
  return { engine, send, deliver };
}
