import { expect, test } from 'vitest';
import { startGateway } from './support/gateway.js';

async function failFiveTimes(gateway, headersOf) {
  for (let attempt = 0; attempt < 5; attempt++) {
    const headers = { authorization: 'Bearer mistyped', ...headersOf(attempt) };
    expect((await gateway.api('/api/messages', undefined, { headers })).status).toBe(401);
  }
}

test('five bad tokens lock an address out of the admin routes, but not out of intake', async () => {
  const gateway = await startGateway();
  await failFiveTimes(gateway, (attempt) => ({ 'x-forwarded-for': `192.0.2.${attempt}` }));
  for (const path of ['/api/messages', '/metrics']) {
    const { status, error, headers } = await gateway.api(path);
    expect([status, error.code]).toEqual([429, 'too_many_attempts']);
    expect(Number(headers.get('retry-after'))).toBeGreaterThan(200);
  }
  expect((await gateway.send({ id: 'o1', amount: 5 })).status).toBe(202);
});

test('behind a trusted proxy, only the client that the proxy names is locked out', async () => {
  const gateway = await startGateway({ env: { TRUSTED_PROXY_COUNT: '1' } });
  await failFiveTimes(gateway, (attempt) => ({ 'x-forwarded-for': `198.51.100.${attempt}, 192.0.2.1` }));
  const from = (address) => gateway.api('/api/messages', undefined, { headers: { 'x-forwarded-for': address } });
  expect([(await from('192.0.2.1')).status, (await from('192.0.2.2')).status]).toEqual([429, 200]);
});
