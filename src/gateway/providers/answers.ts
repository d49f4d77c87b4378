import type { Answer } from './provider.js';

export const ACCEPTED: Answer = { status: 202 };
export const OK: Answer = { status: 200 };

/** Tells Twilio to do nothing further. */
export const TWIML: Answer = {
  status: 200,
  headers: { 'content-type': 'text/xml; charset=utf-8' },
  body: '<?xml version="1.0" encoding="UTF-8"?><Response/>',
};

/** Repeats text that the caller chose, in a way that no browser takes for a page. */
export function echo(body: string, mediaType = 'text/plain'): Answer {
  return {
    status: 200,
    headers: { 'content-type': `${mediaType}; charset=utf-8`, 'x-content-type-options': 'nosniff' },
    body,
  };
}
