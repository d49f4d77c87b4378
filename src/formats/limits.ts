import { DriftgateError } from '../json/error.js';
import type { Body } from './text.js';

export const DEFAULT_MAX_BYTES = 25 * 2 ** 20;
export const DEFAULT_MAX_DEPTH = 128;
/** No setting goes above this, so that whatever is parsed can be walked without overflowing the stack. */
const HIGHEST_MAX_DEPTH = 512;

export function depthLimit(maxDepth: number = DEFAULT_MAX_DEPTH): number {
  return Math.min(maxDepth, HIGHEST_MAX_DEPTH);
}

/** Throws `payload_too_large`. Text is measured as UTF-8. */
export function checkSize(body: Body, maxBytes: number = DEFAULT_MAX_BYTES): void {
  const mustEncode = typeof body === 'string' && body.length <= maxBytes && body.length * 3 > maxBytes;
  if ((mustEncode ? new TextEncoder().encode(body) : body).length <= maxBytes) return;
  throw new DriftgateError(
    'payload_too_large',
    `The payload is larger than ${maxBytes} bytes. Send it in parts, or raise maxBytes.`,
  );
}
