import { type Json, stringify } from '../../json/json.js';

/** Prints one line of JSON Lines. */
export function printJsonLine(value: unknown): void {
  process.stdout.write(`${stringify(value as Json)}\n`);
}
