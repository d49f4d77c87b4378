import type { IncomingHttpHeaders } from 'node:http';
import { isNumeric, type Json } from '../../json/json.js';
import { resolvePointer } from '../../json/pointer.js';
import { headerOf } from '../providers/checks.js';
import type { View } from '../providers/provider.js';

/** Ids and event types are stored, shown and passed on in headers. A longer one is taken as missing. */
const MAX_TEXT_LENGTH = 1024;

/** `exact` gives the value with every digit of its numbers. It has a cost, so text is read without it. */
export function viewOf(headers: IncomingHttpHeaders, value: Json, exact = (): Json => value): View {
  return {
    exact,
    header: (name) => textOf(headerOf(headers, name)),
    field(pointer) {
      const found = resolvePointer(value, pointer);
      return textOf(typeof found === 'number' ? resolvePointer(exact(), pointer) : found);
    },
  };
}

function textOf(value: Json | undefined): string | undefined {
  if (typeof value !== 'string' && !isNumeric(value)) return undefined;
  const text = String(value);
  return text.length <= MAX_TEXT_LENGTH && text.trim() !== '' && !/[\p{Cc}\p{Cs}]/u.test(text) ? text : undefined;
}
