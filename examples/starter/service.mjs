// A stand-in for your service: it checks each delivery's signature and prints it.
// Run it with: node --env-file=.env service.mjs
// A real service would use a Standard Webhooks library, and remember each webhook-id to drop repeats.
import { createHmac, timingSafeEqual } from 'node:crypto';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

function fail(message) {
  console.error(message);
  process.exit(1);
}

if (!process.env.BILLING_SECRET) fail('BILLING_SECRET is not set. Run: node --env-file=.env service.mjs');
const key = Buffer.from(process.env.BILLING_SECRET.replace('whsec_', ''), 'base64');
const url = new URL(process.env.BILLING_URL ?? 'http://127.0.0.1:9000/hooks');

function isSigned(headers, body) {
  const { 'webhook-id': id, 'webhook-timestamp': time, 'webhook-signature': signatures = '' } = headers;
  const expected = Buffer.from(`v1,${createHmac('sha256', key).update(`${id}.${time}.${body}`).digest('base64')}`);
  const matches = (given) => given.length === expected.length && timingSafeEqual(given, expected);
  return Math.abs(Date.now() / 1000 - time) < 300 && signatures.split(' ').some((one) => matches(Buffer.from(one)));
}

createServer(async (request, response) => {
  const body = await text(request);
  const signed = isSigned(request.headers, body);
  console.log(signed ? `${request.headers['webhook-id']} ${body}` : 'Refused a request with a wrong signature.');
  response.writeHead(signed ? 204 : 401).end();
})
  .on('error', ({ code }) =>
    fail(`Cannot listen on ${url.host} (${code}). Put another BILLING_URL in .env, and restart the gateway.`),
  )
  .listen(url.port, url.hostname, () => console.log(`The service is listening on ${url}`));
