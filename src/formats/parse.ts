import type { Json } from '../json/json.js';
import { fieldsOf, flatForm } from './form.js';
import { checkSize } from './limits.js';
import { charsetOf, formatOf } from './media-type.js';
import { type ParseOptions, readPayload } from './payload.js';
import { parseDelimited } from './table/table.js';
import { type Body, decodeText } from './text.js';

export type { Body, ParseOptions };

/**
 * Turns a body into its JSON value, as section 3 of SHIPRTCL says. No type is inferred from text.
 *
 * @example parse('a=1&b[]=2', 'application/x-www-form-urlencoded') // { a: '1', b: ['2'] }
 */
export function parse(body: Body, mediaType: string, options: ParseOptions = {}): Json {
  const format = formatOf(mediaType);
  if (format !== 'csv' && format !== 'tsv' && format !== 'form') return readPayload(body, mediaType, options).value;
  checkSize(body, options.maxBytes);
  if (format === 'form') return flatForm(fieldsOf(body, charsetOf(mediaType)));
  return parseDelimited(decodeText(body, charsetOf(mediaType)), format === 'csv' ? ',' : '\t');
}
