import { generateKeyPairSync, sign as signEcdsa } from 'node:crypto';
import * as octokit from '@octokit/webhooks-methods';
import { Paddle } from '@paddle/paddle-node-sdk';
import { EventWebhook } from '@sendgrid/eventwebhook';
import { Webhook, WebhookAsymmetric } from 'standardwebhooks';
import Stripe from 'stripe';
import { expect, test } from 'vitest';
import { bodiesOf, outcome, preset, STANDARD_SECRET } from '../../../test/support/sources.js';

const body = '{"id":"e1","object":"event","note":"café 🌱"}';

test('standardwebhooks agrees in both directions', async () => {
  const vendor = new Webhook(STANDARD_SECRET);
  const { receive, sign } = preset('standard-webhooks');
  const now = Date.now();
  const headers = {
    'webhook-id': 'm1',
    'webhook-timestamp': String(Math.floor(now / 1000)),
    'webhook-signature': `v9,unknown v1,b2xk ${vendor.sign('m1', new Date(now), body)}`,
  };
  expect(await outcome(receive({ headers, body, now }))).toBe('accepted');
  expect(vendor.verify(body, sign(body, { now }).headers)).toEqual(JSON.parse(body));
});

test('standardwebhooks agrees on the challenge for a public key', async () => {
  const secret = 'whpk_6kpsY+KcUgq+9VB7Ey7F+ZVHdq6+vnuSQh7qaRRG0iw=';
  const { receive } = preset('standard-webhooks', { secret, endpointId: 'ep1' });
  const { answer } = await receive({ headers: { 'webhook-challenge': 'abc' } });
  expect(answer.headers['webhook-challenge-response']).toBe(
    new WebhookAsymmetric('ep1', [secret]).endpointVerificationResponse('abc'),
  );
});

test('stripe agrees in both directions', async () => {
  const secret = 'whsec_demo';
  const { receive, sign } = preset('stripe', { secret });
  const now = Date.now();
  const header = Stripe.webhooks.generateTestHeaderString({ payload: body, secret });
  const send = (value) => outcome(receive({ headers: { 'stripe-signature': value }, body, now }));
  expect(await send(`v1=00,${header},v0=00`)).toBe('accepted');
  expect(await send(header.replace('v1=', 'v0='))).toBe('invalid_signature');
  expect(Stripe.webhooks.constructEvent(body, sign(body, { now }).headers['stripe-signature'], secret).id).toBe('e1');
});

test.each(['github', 'meta'])('octokit agrees with %s in both directions', async (scheme) => {
  const { receive, sign } = preset(scheme);
  const headers = { 'x-hub-signature-256': await octokit.sign('demo-key', body) };
  expect(await outcome(receive({ headers, body }))).toBe('accepted');
  expect(await octokit.verify('demo-key', body, sign(body).headers['x-hub-signature-256'])).toBe(true);
});

test("Paddle's package accepts our signature", async () => {
  const { headers } = preset('paddle').sign(body, { now: Date.now() });
  const { webhooks } = new Paddle('unused');
  expect(await webhooks.isSignatureValid(body, 'demo-key', headers['paddle-signature'])).toBe(true);
});

test("a batch that SendGrid's package accepts is verified with its line breaks, and split", async () => {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const batch = '[{"sg_event_id":"a","event":"open"},\r\n{"sg_event_id":"b","event":"click"}]\r\n';
  const signature = signEcdsa('sha256', Buffer.from(`1700000000${batch}`), privateKey).toString('base64');
  const secret = publicKey.export({ format: 'der', type: 'spki' }).toString('base64');
  const vendor = new EventWebhook();
  expect(vendor.verifySignature(vendor.convertPublicKeyToECDSA(secret), batch, signature, '1700000000')).toBe(true);

  const headers = {
    'x-twilio-email-event-webhook-signature': signature,
    'x-twilio-email-event-webhook-timestamp': '1700000000',
  };
  const send = (options, sent = batch) => preset('sendgrid', options).receive({ headers, body: sent });
  const reception = await send({ secret });
  expect(bodiesOf(reception)).toHaveLength(2);
  expect(reception.arrivals).toMatchObject([
    { senderId: 'a', eventTypes: ['open'] },
    { senderId: 'b', eventTypes: ['click'] },
  ]);
  expect(await outcome(send({ secret: publicKey.export({ format: 'pem', type: 'spki' }) }))).toBe('accepted');
  expect(await outcome(send({ secret }, batch.trim()))).toBe('invalid_signature');
  expect(await outcome(send({ secret, tolerance: '5m' }))).toBe('invalid_signature');
});
