import { z } from 'zod';
import { describeError } from '../../json/error.js';
import { dateReader } from './dates.js';
import { parseNumberFormat } from './numbers.js';
import { MAX_FOOTER_ROWS } from './rows.js';
import { encodingNamed } from './text-table.js';

/** Text that `parse` accepts. Its error is the issue's message. */
function textFor(parse: (text: string) => unknown): z.ZodString {
  return z.string().superRefine((text, context) => {
    try {
      parse(text);
    } catch (error) {
      context.addIssue({ code: 'custom', message: describeError(error).message });
    }
  });
}

/** A source's `table:` in the configuration. */
export const tableOptionsSchema = z.strictObject({
  delimiter: z
    .string()
    .regex(/^[^"\r\n ]$/, 'must be one character, such as ";" or "\\t"')
    .optional(),
  encoding: textFor(encodingNamed).optional(),
  headerRow: z.int().min(1).optional(),
  footerRows: z.int().min(0).max(MAX_FOOTER_ROWS).optional(),
  sheet: z.union([z.string().min(1), z.int().min(1)]).optional(),
  numberFormat: textFor(parseNumberFormat).optional(),
  dateFormat: textFor(dateReader).optional(),
});

export type TableSettings = z.output<typeof tableOptionsSchema>;
