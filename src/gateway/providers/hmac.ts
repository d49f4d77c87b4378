import type { KeyObject } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import {
  FIVE_MINUTES_MS,
  headerOf,
  hmac,
  isAmong,
  type Part,
  requireFresh,
  requireHeader,
  requireTimestamp,
  SignatureMismatch,
  signingKey,
  textKeys,
  unauthentic,
  withPrefix,
} from './checks.js';
import type { Encoding, Scheme, SchemeOptions, Signable } from './provider.js';

/** How a provider writes an HMAC into its headers. Most differ in nothing else. */
export interface HmacFormat {
  readonly header: string;
  /** Another name under which the header may come. */
  readonly alias?: string;
  readonly algorithm?: string;
  readonly encoding: Encoding;
  /** What stands before a signature. */
  readonly prefix?: string;
  /** What stands between entries, where the header has several. */
  readonly separator?: string;
  /** Rewrites the header into the spelling that `sign` gives, where others are allowed too. */
  normalize?(value: string): string;
  /** In a header of its own, or in an entry with this prefix. It counts seconds, unless `unitMs` says otherwise. */
  readonly timestamp?: ({ readonly header: string } | { readonly prefix: string }) & { readonly unitMs?: number };
  /** What is signed, where it is more than the body. */
  signed?(request: Signable, timestamp: string): Part[];
  /** What to check first when a signature does not match, where it is more than the secret. */
  readonly suspects?: string;
}

export const SECRET_AND_URL = "the source's secret, that publicUrl is the address which the sender calls";

export function hmacScheme(format: HmacFormat, options: SchemeOptions): Scheme {
  const { header, prefix = '', separator, timestamp: clock } = format;
  const { tolerance = FIVE_MINUTES_MS } = options;
  const unitMs = clock?.unitMs ?? 1000;
  const keys = textKeys(options);

  function signatureOf(key: KeyObject, request: Signable, timestamp: string): string {
    return hmac(key, format.signed?.(request, timestamp) ?? [request.body], format.encoding, format.algorithm);
  }

  return {
    verify(request) {
      const entries = entriesOf(format, request.headers);
      const given = withPrefix(entries, prefix);
      if (given.length === 0) throw unauthentic(`The ${header} header has no signature that starts with "${prefix}".`);
      const timestamp = timestampOf(format, request.headers, entries);
      if (!keys.some((key) => isAmong(signatureOf(key, request, timestamp), given))) {
        throw new SignatureMismatch(format.suspects);
      }
      if (clock) requireFresh(Number(timestamp) * unitMs, request.now, tolerance);
    },

    sign(draft) {
      const timestamp = String(Math.floor(draft.now / unitMs));
      const signature = prefix + signatureOf(signingKey(keys), draft, timestamp);
      if (!clock) return { headers: { [header]: signature } };
      if ('header' in clock) return { headers: { [header]: signature, [clock.header]: timestamp } };
      return { headers: { [header]: [clock.prefix + timestamp, signature].join(separator) } };
    },
  };
}

function entriesOf({ header, alias, separator, normalize }: HmacFormat, headers: IncomingHttpHeaders): string[] {
  const value = (alias && headerOf(headers, alias)) ?? requireHeader(headers, header);
  return separator ? value.split(separator).map((entry) => entry.trim()) : [normalize?.(value) ?? value];
}

function timestampOf({ timestamp }: HmacFormat, headers: IncomingHttpHeaders, entries: readonly string[]): string {
  if (!timestamp) return '';
  return requireTimestamp(
    'header' in timestamp ? requireHeader(headers, timestamp.header) : withPrefix(entries, timestamp.prefix)[0],
  );
}
