import { isUtf8 } from 'node:buffer';
import { setImmediate } from 'node:timers/promises';
import { mapInSlices } from '../../journeys/pace.js';
import { type JsonObject, setOwn } from '../../json/json.js';
import { Refusal } from '../http/refusal.js';

/** About as much as is parsed, or scanned, in a few milliseconds. */
const SLICE_BYTES = 1024 * 1024;
/** A batch's envelopes are inside two containers: the body, and its `events`. */
const PIECE_DEPTH = 2;
const MAX_PIECES = 1000;
const [QUOTE, BACKSLASH, OPEN_BRACKET, CLOSE_BRACKET, OPEN_BRACE, CLOSE_BRACE] = Buffer.from('"\\[]{}');

type Piece = readonly [start: number, end: number];

export function malformedJson(): Refusal {
  return new Refusal(400, 'malformed_json', 'The body is empty, or is not valid JSON in UTF-8.');
}

/**
 * Gives what `JSON.parse` would. One call on a batch of 25 MiB would stop the event loop for a good part of a second,
 * so a large body is parsed an envelope at a time.
 */
export async function parseJsonBody(body: Buffer): Promise<unknown> {
  if (!isUtf8(body)) throw malformedJson();
  const pieces = body.length > SLICE_BYTES ? await findPieces(body) : [];
  let frame = '';
  let position = 0;
  for (const [index, [start, end]] of pieces.entries()) {
    frame += `${body.toString('utf8', position, start)}[${index}]`;
    position = end;
  }
  const root = parse(`${frame}${body.toString('utf8', position)}`.replace(/^\uFEFF/, ''));
  if (pieces.length === 0) return root;

  const values = await mapInSlices(pieces, ([start, end]) => parse(body.toString('utf8', start, end)));
  for (const container of Object.values(root as JsonObject)) {
    if (typeof container !== 'object' || container === null) continue;
    for (const [key, member] of Object.entries(container)) {
      if (Array.isArray(member)) setOwn(container as Record<string, unknown>, key, values[member[0] as number]);
    }
  }
  return root;
}

/** Where each object or array at the depth of an envelope lies. None, if there are far more than a batch has. */
async function findPieces(body: Buffer): Promise<Piece[]> {
  const scanner = new Scanner();
  for (let start = 0; start < body.length; start += SLICE_BYTES) {
    scanner.scan(body, start, Math.min(start + SLICE_BYTES, body.length));
    if (scanner.pieces.length > MAX_PIECES) return [];
    await setImmediate();
  }
  return scanner.pieces;
}

class Scanner {
  readonly pieces: Piece[] = [];
  #depth = 0;
  #pieceStart = 0;
  #inString = false;
  #escaped = false;

  scan(body: Buffer, start: number, end: number): void {
    for (let index = start; index < end; index++) {
      const byte = body[index];
      if (this.#escaped) this.#escaped = false;
      else if (byte === QUOTE) this.#inString = !this.#inString;
      else if (this.#inString) this.#escaped = byte === BACKSLASH;
      else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
        if (this.#depth++ === PIECE_DEPTH) this.#pieceStart = index;
      } else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) {
        if (--this.#depth === PIECE_DEPTH) this.pieces.push([this.#pieceStart, index + 1]);
      }
    }
  }
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw malformedJson();
  }
}
