// Asks a vendor's API for one page, with the source's credentials, which go to no other origin.
import { DriftgateError } from '../../../json/error.js';
import { retryAfterMs } from '../../retry-after.js';
import { Postponed } from '../input.js';
import { type Answer, type RequestLimits, request } from '../request.js';
import type { PollSettings } from './settings.js';

const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];

type OAuth = NonNullable<PollSettings['oauth']>;

/** `url` is where the answer came from, after any redirect. */
export type Get = (url: URL, signal: AbortSignal, etag?: string) => Promise<Answer & { readonly url: URL }>;

export function createClient({ url: start, headers, oauth, timeout }: PollSettings, maxBytes: number): Get {
  const { origin } = new URL(start);
  let token: { value: string; renewAt: number } | undefined;

  async function send(url: URL, limits: RequestLimits, etag: string | undefined): Promise<Answer> {
    const isStale = !token || token.renewAt <= Date.now();
    if (oauth && isStale) token = await fetchToken(oauth, limits);
    const all = {
      accept: 'application/json, */*;q=0.5',
      'user-agent': 'Driftgate',
      ...headers,
      ...(token && { authorization: `Bearer ${token.value}` }),
      ...(etag && { 'if-none-match': etag }),
    };
    const answer = await request(url, { headers: all }, limits);
    if (answer.status !== 401) return answer;
    // A token can be revoked before its time, so one that was not just made gets a second try.
    token = undefined;
    return isStale ? answer : send(url, limits, etag);
  }

  return async (first, signal, etag) => {
    let url = first;
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      if (url.origin !== origin || url.username || url.password) throw foreign(origin);
      const answer = await send(url, { signal, timeoutMs: timeout, maxBytes }, etag);
      const location = REDIRECTS.includes(answer.status) && answer.headers.get('location');
      if (!location) return { ...(answer.status === 304 && etag ? answer : successful(answer, url)), url };
      url = urlAt(location, url);
    }
    throw new DriftgateError('too_many_redirects', `${url.host} redirects over and over. Check poll.url.`);
  };
}

export function urlAt(reference: string, base: URL): URL {
  if (URL.canParse(reference, base.href)) return new URL(reference, base);
  throw new DriftgateError('invalid_link', `${base.host} gave a link that is no URL. Check poll.next.`);
}

/** The client credentials grant of RFC 6749, section 4.4. */
async function fetchToken(oauth: OAuth, limits: RequestLimits): Promise<{ value: string; renewAt: number }> {
  const { tokenUrl, clientId, clientSecret, scope, audience, credentialsIn } = oauth;
  const body = new URLSearchParams({
    grant_type: 'client_credentials',
    ...(scope && { scope }),
    ...(audience && { audience }),
    ...(credentialsIn === 'body' && { client_id: clientId, client_secret: clientSecret }),
  });
  const basic = btoa(`${encodeURIComponent(clientId)}:${encodeURIComponent(clientSecret)}`);
  const headers = {
    accept: 'application/json',
    ...(credentialsIn === 'header' && { authorization: `Basic ${basic}` }),
  };
  const url = new URL(tokenUrl);
  const answer = await request(url, { method: 'POST', headers, body }, limits);
  if (answer.status === 429 || answer.status >= 500) successful(answer, url);

  const { access_token: value, expires_in: seconds } = await new Response(new Uint8Array(answer.body))
    .json()
    .then(Object, () => ({}));
  if (answer.status === 200 && typeof value === 'string' && /^[!-~]+$/.test(value)) {
    return { value, renewAt: Number(seconds) > 0 ? Date.now() + Number(seconds) * 900 : Infinity };
  }
  throw new DriftgateError(
    'oauth_refused',
    `${url.host} gave no access token (${answer.status}). Check poll.oauth: the client, its secret and credentialsIn.`,
  );
}

function successful(answer: Answer, { host }: URL): Answer {
  const { status, headers } = answer;
  if (status >= 200 && status < 300) return answer;
  const waitMs = retryAfterMs(headers.get('retry-after') ?? undefined);
  if (status === 429 || waitMs) throw new Postponed(host, status, waitMs);
  const fix =
    status >= 500 ? 'It is asked again.' : 'Check poll.url, and the credentials in poll.headers or poll.oauth.';
  throw new DriftgateError(`http_${status}`, `${host} answered ${status}. ${fix}`);
}

function foreign(origin: string): DriftgateError {
  return new DriftgateError(
    'foreign_origin',
    `A link or a redirect leads away from ${origin}, and is not followed. If the API has moved, change poll.url.`,
  );
}
