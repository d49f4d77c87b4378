import { journeyHeaders } from './journeys/link.js';
import type { Content, JourneyLink, Parcel, Verdict } from './message.js';
import type { Route } from './route.js';
import type { Job } from './store.js';

export const RULE_HEADER = 'shiprtcl-rule';
export const SUPERSEDES_HEADER = 'driftgate-supersedes';

const MAX_HEADER_TEXT = 256;

interface Makings {
  readonly job: Job;
  readonly route: Route;
  readonly content: Content;
  readonly verdict: Verdict;
  /** The translated body. Without it the original bytes are forwarded. */
  readonly body?: Uint8Array;
  readonly journey?: JourneyLink;
}

/** Freezes what a message's deliveries will send. */
export function packParcel({ job, route, content, verdict, body, journey }: Makings): Parcel {
  const { envelope } = content;
  const headers: Record<string, string> = {
    'content-type': body ? 'application/json' : (envelope.originalType ?? envelope.mediaType),
    'driftgate-message-id': job.id,
    'driftgate-source': job.source,
    'driftgate-received-at': new Date(job.receivedAt).toISOString(),
  };
  const add = (name: string, value: string | undefined): void => {
    if (value !== undefined) headers[name] = value;
  };
  add('driftgate-event', headerText(envelope.eventTypes[0]));
  add('driftgate-sender-id', headerText(envelope.senderId));
  add('shiprtcl-fingerprint', verdict.fingerprint);
  add(RULE_HEADER, headerText(verdict.rule));
  for (const name of route.headers) add(name, envelope.headers?.[name]);
  if (journey) Object.assign(headers, journeyHeaders(journey));
  return { headers, body: body ?? content.original ?? content.body, contract: verdict.contract, journey };
}

/** A sender's text as a header value: cut, and percent-encoded wherever it is not printable ASCII. */
function headerText(text: string | undefined): string | undefined {
  return text
    ?.slice(0, MAX_HEADER_TEXT)
    .toWellFormed()
    .replace(/[^ -$&-~]/gu, encodeURIComponent);
}
