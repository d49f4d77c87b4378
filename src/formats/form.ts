import { hexToBytes } from '@noble/hashes/utils.js';
import { getOwn, type JsonObject, setOwn } from '../json/json.js';
import { decodeBytes } from './text.js';

const ESCAPES = /(?:%[0-9a-fA-F][0-9a-fA-F])+/g;

/** SHIPRTCL 3.2. Unlike `URLSearchParams`, it refuses escapes that are not valid in the charset. */
export function parseForm(text: string, charset: string | undefined): JsonObject {
  const form: Record<string, string | string[]> = {};
  for (const [pair] of text.matchAll(/[^&]+/g)) {
    const equals = pair.includes('=') ? pair.indexOf('=') : pair.length;
    const name = decodeComponent(pair.slice(0, equals), charset);
    const value = decodeComponent(pair.slice(equals + 1), charset);
    const isList = name.endsWith('[]');
    const key = isList ? name.slice(0, -2) : name;
    const earlier = getOwn(form, key);
    if (Array.isArray(earlier)) earlier.push(value);
    else if (earlier !== undefined) setOwn(form, key, [earlier, value]);
    else setOwn(form, key, isList ? [value] : value);
  }
  return form;
}

function decodeComponent(text: string, charset: string | undefined): string {
  return text.replaceAll('+', ' ').replace(ESCAPES, (run) => decodeBytes(hexToBytes(run.replaceAll('%', '')), charset));
}
