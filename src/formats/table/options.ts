import { z } from 'zod';
import { describeError } from '../../json/error.js';
import { dateReader } from './dates.js';
import { MAX_FOOTER_ROWS } from './limits.js';
import { parseNumberFormat } from './numbers.js';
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
    .optional()
    .describe('Such as `;`. By default, whichever fits.'),
  encoding: textFor(encodingNamed)
    .optional()
    .describe('Such as `windows-1252`. By default, the declared one, else UTF-8.'),
  headerRow: z.int().min(1).optional().describe("The header's line. By default it is found."),
  footerRows: z
    .int()
    .min(0)
    .max(MAX_FOOTER_ROWS)
    .optional()
    .describe('How many last rows to drop. With 0, every row is a record. By default a likely footer is reported.'),
  sheet: z
    .union([z.string().min(1), z.int().min(1)])
    .optional()
    .describe('A name, or a place from 1. By default, the only visible sheet in use or with the known headers.'),
  numberFormat: textFor(parseNumberFormat)
    .optional()
    .describe("`1,234.56`, `1.234,56`, `1 234,56`, `1'234.56` or `1234.56`. By default, as the column shows."),
  dateFormat: textFor(dateReader)
    .optional()
    .describe('Such as `DD.MM.YYYY`, `MM/DD/YY` or `D MMM YYYY`. By default, as the column shows.'),
});

export type TableSettings = z.output<typeof tableOptionsSchema>;
