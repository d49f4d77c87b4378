import fc from 'fast-check';
import { expect, test } from 'vitest';
import { maskText } from './mask.js';

const tail = (length) => 'A1'.repeat(length).slice(0, length);

// What stands between « and » must be masked, and all else kept.
test.each([
  'key «-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----» is bad',
  '«-----BEGIN PGP PRIVATE KEY BLOCK-----\nnever closed»',
  'postgres://«app:p@ss»@db:5432/app, https://example.com/a@b',
  'jwt «eyJhbGciOi.eyJzdWIi.c2ln» expired',
  ...['sk_live_', 'rk_test_', 'xoxb-', 'xapp-'].map((prefix) => `«${prefix}${tail(10)}» ${prefix}${tail(9)}`),
  ...['ghp_', 'github_pat_', 'glpat-', 'sk-'].map((prefix) => `«${prefix}${tail(20)}» ${prefix}${tail(19)}`),
  ...Object.entries({ AKIA: 16, AIza: 35, wsk_: 32, npm_: 36 }).map(
    ([prefix, length]) => `«${prefix}${tail(length)}» ${prefix}${tail(length + 1)}`,
  ),
  `«whsec_${tail(16)}» «hf_${tail(30)}» «SG.${tail(16)}.${tail(16)}» task-${tail(20)}`,
  'https://hooks.slack.com/services/T01/B02/«abc123» https://discord.com/api/webhooks/12/«a-b»',
  'GET /a?key=«k1»&page_token=p1&sig=«s1» key=k2',
  'password=«hunter2»; DB_PASSWORD=«x», stripeApiKey: «k-1» primary_key=7',
  '{"password":"«a \\" b»","token": "«t»","user":"ada"}',
  '"{\\"client_secret\\":\\"«abc»\\",\\"id\\":1}"',
  'Authorization: Bearer «abc.def» and more',
  'Authorization: Custom «9f8e7d»',
  'Cookie: «a=1; b=2»\nHost: example.com',
  'sent Basic «dXNlcjpwYXNz». Then bearer «abc12345»...',
  'password: required, secret=null, token: abc123, password:nospace',
  'cookie: was not set; authorization: failed for this user',
  'Bearer realm="api", Basic authentication, bearer short1, Digest well-known-2024',
  'order 550e8400-e29b-41d4-a716-446655440000 has hash 9f86d081884c7d659a2feaa0c55ad015',
])('masks %j', (marked) => {
  const masked = marked.replace(/«[^»]*»/g, '[REDACTED]');
  expect(maskText(marked.replace(/[«»]/g, ''))).toBe(masked);
  expect(maskText(masked)).toBe(masked);
});

test('masking twice changes nothing', () => {
  const pieces = [
    ...[
      'password',
      'token',
      'key',
      'Authorization',
      'Cookie',
      'api_key',
      'Bearer ',
      'Basic',
      'word',
      'null',
      'x9y8z7w6',
    ],
    ...['https://', 'eyJa.eyJb.c', `sk_live_${tail(10)}`, `AKIA${tail(16)}`, '[REDACTED]', '[TRUNCATED]', ': '],
    ...'=: "\'\\\n@?&.-_[]/',
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 12, size: 'max' }).map((parts) => parts.join(''));
  fc.assert(
    fc.property(text, (given) => maskText(maskText(given)) === maskText(given)),
    { seed: 5, numRuns: 5000 },
  );
});

// A pattern that took quadratic time would need many minutes for any of these.
test.each([
  ...['a', ' ', '\\', 'A', 'aB', 'a.', 'a-', 'eyJ', 'eyJ.', 'eyJa-', 'a://', '://a', 'sk-', 'SG.', 'SG.a-', 'AIza-'],
  ...['a=', 'a ', 'a\\', 'password=', 'password: a ', 'password="', 'cookie: a ', 'Bearer ', 'Bearer .', '.'],
  ...['-----BEGIN ', '-----BEGIN PRIVATE KEY-----', 'hooks.slack.com/services/T', 'authorization: a '],
])('masks half a megabyte of %j', (piece) => {
  const run = piece.repeat(500_000 / piece.length);
  for (const start of ['', 'Bearer ', 'secret=1 x']) {
    expect(maskText(`${start}${run}=\n"\npassword=hunter2`)).not.toContain('hunter2');
  }
});
