import { InvalidArgumentError, Option } from 'commander';
import { isShapePath } from '../../contract/contract.js';
import { tableOptionsSchema } from '../../formats/table/options.js';
import type { TableOptions } from '../../formats/table/table.js';
import { DriftgateError } from '../../json/error.js';

/** How a command reads its payload files. */
export interface ReadingFlags {
  readonly mediaType?: string;
}

const TABLE_OPTIONS = [
  new Option('--delimiter <char>', 'what separates cells, or "tab" (default: whichever fits)').argParser((text) =>
    /^(?:tab|\\t)$/i.test(text) ? '\t' : text,
  ),
  new Option('--encoding <name>', 'such as windows-1252 (default: UTF-8, or what the byte order mark says)'),
  new Option('--header-row <line>', "the header's line (default: found under any title rows)").argParser(Number),
  new Option('--footer-rows <count>', 'how many rows at the end are not records').argParser(Number),
  new Option('--sheet <name>', "a workbook's sheet, by name or by place from 1"),
  new Option('--number-format <example>', 'how numbers are written, such as 1.234,56'),
  new Option('--date-format <pattern>', 'how dates are written, such as DD.MM.YYYY'),
].map((option) => option.helpGroup('Tables (CSV, TSV, XLSX):'));

/** The flags of `ReadingFlags` and `tableOptionsOf`. */
export const READING_OPTIONS: readonly Option[] = [
  new Option('--media-type <type>', "the payloads' media type (default: by the file's extension)"),
  ...TABLE_OPTIONS,
];

export const MAP_HINT_OPTION = new Option(
  '--map-hint <path>',
  'the shape path of an object whose keys are data (may be repeated)',
).argParser((path: string, earlier: readonly string[] = []) => {
  if (isShapePath(path)) return [...earlier, path];
  throw new InvalidArgumentError('It must be a shape path, such as /items/~*/metadata.');
});

/** The table options among a command's flags, checked as those in the configuration are. */
export function tableOptionsOf(flags: ReadingFlags): TableOptions {
  const names = TABLE_OPTIONS.map((option) => option.attributeName());
  const given = Object.entries(flags).filter(([name]) => names.includes(name));
  const parsed = tableOptionsSchema.safeParse(Object.fromEntries(given));
  if (parsed.success) return parsed.data;
  const details = parsed.error.issues.map(({ path, message }) => ({
    path: TABLE_OPTIONS[names.indexOf(String(path[0]))]?.long ?? '',
    message,
  }));
  throw new DriftgateError('invalid_argument', 'A table option is not valid.', { details });
}
