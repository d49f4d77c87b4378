import { concatBytes } from '@noble/hashes/utils.js';
import { findHead, type HeaderHints } from '../header.js';
import type { TableLimits } from '../limits.js';
import { foldHeader, showHeader } from '../names.js';
import { parseNumberFormat } from '../numbers.js';
import { TableError } from '../record.js';
import { findReturnedHead } from '../returned.js';
import type { Located, TableSource } from '../text-table.js';
import { Archive, notAWorkbook } from './archive.js';
import { readPart, unescapeText } from './part.js';
import { type Book, type Outline, outlineSheet, readSheet } from './sheet.js';
import { readStyles } from './styles.js';

const MAX_SHEETS_SEARCHED = 100;
/** A workbook's shared texts are all held in memory. */
const MAX_STRINGS_BYTES = 128 * 2 ** 20;

interface WorkbookOptions extends HeaderHints {
  readonly sheet?: string | number;
  readonly numberFormat?: string;
}

interface Sheet {
  readonly name: string;
  readonly path: string;
  readonly isVisible: boolean;
}

interface Relation {
  readonly id: string;
  readonly type: string;
  readonly path: string;
}

/** Finds the table in a workbook: on the named sheet, the only one in use, or the one with the expected headers. */
export function locateInWorkbook(source: TableSource, options: WorkbookOptions, limits: TableLimits): Located {
  if (typeof source === 'string') throw notAWorkbook();
  const { sheets, read } = openWorkbook(
    typeof source === 'function' ? concatBytes(...source()) : source,
    limits,
    options,
  );
  const locate = (sheet: Sheet): Located => {
    const contents = read(sheet);
    return { ...contents, head: findHead(contents.records(), options) };
  };
  // A download of refused rows has its own layout, whatever the settings say of the partner's files.
  const only = sheets.length === 1 && sheets[0] && read(sheets[0]);
  const returned = only && findReturnedHead(only.records(), options.expectedHeaders);
  if (only && returned) return { ...only, head: returned };
  if (options.sheet !== undefined) return locate(namedSheet(sheets, options.sheet));

  const visible = sheets.filter((sheet) => sheet.isVisible);
  if (visible.length > MAX_SHEETS_SEARCHED) throw severalSheets(sheets);
  const used = visible.map(locate).filter(({ head }) => head);
  const most = Math.max(...used.map(({ head }) => head?.matches ?? 0));
  // A sheet with most of the same headers may hold more of the records, so it is never passed over.
  const [best, rival] = used.filter(({ head }) => most === 0 || (head?.matches ?? 0) * 2 > most);
  if (rival) throw severalSheets(sheets);
  return best ?? { head: undefined, records: () => [] };
}

/** A workbook's sheets, and a way to read each as it is, with no row taken for the header. */
export function openWorkbook(
  bytes: Uint8Array,
  limits: TableLimits,
  { numberFormat }: WorkbookOptions = {},
): { sheets: Sheet[]; read(sheet: Sheet): Omit<Located, 'head'> } {
  const archive = new Archive(bytes, limits.unpackedBytes);
  const main = readRelations(archive, '').find(({ type }) => type === 'officeDocument');
  if (!main) throw notAWorkbook();
  const relations = readRelations(archive, main.path);
  const sheetPaths = new Map(relations.filter(({ type }) => type === 'worksheet').map(({ id, path }) => [id, path]));
  let is1904 = false;
  const sheets = [
    ...readPart<Sheet>(archive, main.path, {
      open(name, attributes) {
        if (name === 'workbookPr') is1904 ||= attributes.date1904 === '1' || attributes.date1904 === 'true';
        const id = Object.entries(attributes).find(([key]) => key.endsWith(':id'))?.[1];
        const path = name === 'sheet' && sheetPaths.get(id ?? '');
        if (!path) return undefined;
        return { name: attributes.name ?? '', path, isVisible: (attributes.state ?? 'visible') === 'visible' };
      },
    }),
  ];
  if (sheets.length === 0 || new Set(sheets.map(({ path }) => path)).size < sheets.length) throw notAWorkbook();

  // Some writers list a part that they do not write.
  const [strings, styles] = ['sharedStrings', 'styles'].map((name) =>
    relations.find(({ type, path }) => type === name && archive.has(path)),
  );
  const outlines = new Map<string, Outline>();
  let book: Book | undefined;
  const read = ({ path }: Sheet): Omit<Located, 'head'> => {
    const outline = outlines.get(path) ?? outlineSheet(archive, path, limits);
    outlines.set(path, outline);
    book ??= {
      archive,
      strings: strings ? readStrings(archive, strings.path) : [],
      styles: styles ? readStyles(archive, styles.path) : [],
      is1904,
      decimal: numberFormat ? parseNumberFormat(numberFormat).decimal : '.',
    };
    return { filledRows: outline.filledRows, records: () => readSheet(book as Book, outline) };
  };
  return { sheets, read };
}

/** The parts that a part refers to. The path of the package itself is empty. */
function readRelations(archive: Archive, path: string): Relation[] {
  const folder = path.slice(0, path.lastIndexOf('/') + 1);
  const relations = readPart<Relation>(archive, `${folder}_rels/${path.slice(folder.length)}.rels`, {
    open(name, { Id = '', Type = '', Target = '' }) {
      if (name !== 'Relationship') return undefined;
      const type = Type.slice(Type.lastIndexOf('/') + 1);
      return { id: Id, type, path: resolvePath(folder, Target) };
    },
  });
  return [...relations];
}

function resolvePath(folder: string, target: string): string {
  const segments: string[] = [];
  for (const segment of (/^[\\/]/.test(target) ? target : folder + target).split(/[\\/]/)) {
    if (segment === '..') segments.pop();
    else if (segment !== '' && segment !== '.') segments.push(segment);
  }
  return segments.join('/');
}

function readStrings(archive: Archive, path: string): string[] {
  archive.checkSize(path, MAX_STRINGS_BYTES);
  let runs: string[] = [];
  const strings = readPart<string>(archive, path, {
    close(name, text) {
      if (name === 't') runs.push(text);
      if (name !== 'si') return undefined;
      const whole = unescapeText(runs.join(''));
      runs = [];
      return whole;
    },
  });
  return [...strings];
}

function namedSheet(sheets: readonly Sheet[], wanted: string | number): Sheet {
  const byName = typeof wanted === 'string' && sheets.find(({ name }) => foldHeader(name) === foldHeader(wanted));
  const sheet = sheets.find(({ name }) => name === wanted) || byName || sheets[Number(wanted) - 1];
  if (sheet) return sheet;
  const message = `The workbook has no sheet "${wanted}", only ${list(sheets)}. Rename the one that holds the table.`;
  throw new TableError('sheet_not_found', message);
}

function severalSheets(sheets: readonly Sheet[]): TableError {
  const message = `Several sheets could hold the table: ${list(sheets)}. Remove or hide all but one.`;
  return new TableError('ambiguous_sheet', message);
}

function list(sheets: readonly Sheet[]): string {
  return sheets
    .slice(0, 20)
    .map(({ name }) => `"${showHeader(name)}"`)
    .join(', ');
}
