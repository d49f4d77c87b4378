import { readExactNumber, readJsonCarefully } from '../../src/formats/json-reader.js';
import type { Json } from '../../src/json/json.js';

const MAX_DEPTH = 1024;
const LONG_NUMBER = /[:,[]-?\d{16}|^\s*-?\d{16}/;

/** `JSON.parse`, but an integer beyond 2^53 becomes a bigint and so keeps its digits. The text is compact JSON. */
export function parseExact(text: string): Json {
  return LONG_NUMBER.test(text) ? readJsonCarefully(text, MAX_DEPTH, readExactNumber) : JSON.parse(text);
}
