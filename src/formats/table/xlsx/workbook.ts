import { concatBytes } from '@noble/hashes/utils.js';
import type { HeaderHints } from '../header.js';
import { findHead } from '../header.js';
import { foldHeader, showHeader } from '../names.js';
import { parseNumberFormat } from '../numbers.js';
import { TableError, type TableRecord } from '../record.js';
import type { Located, TableSource } from '../text-table.js';
import { Archive, notAWorkbook } from './archive.js';
import { readPart, unescapeText } from './part.js';
import { type Book, readSheet } from './sheet.js';
import { readStyles } from './styles.js';

const MAX_SHEETS_SEARCHED = 100;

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
export function locateInWorkbook(source: TableSource, options: WorkbookOptions): Located {
  if (typeof source === 'string') throw notAWorkbook();
  const archive = new Archive(typeof source === 'function' ? concatBytes(...source()) : source);
  const { book, sheets } = openBook(archive, options.numberFormat);
  const locate = ({ path }: Sheet): Located => {
    const records = (): Iterable<TableRecord> => readSheet(book, path);
    return { head: findHead(records(), options), records };
  };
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

function openBook(archive: Archive, numberFormat?: string): { book: Book; sheets: Sheet[] } {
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
  const [strings, styles] = ['sharedStrings', 'styles'].map((name) => relations.find(({ type }) => type === name));
  const book = {
    archive,
    strings: strings ? readStrings(archive, strings.path) : [],
    styles: styles ? readStyles(archive, styles.path) : [],
    is1904,
    decimal: numberFormat ? parseNumberFormat(numberFormat).decimal : '.',
  };
  return { book, sheets };
}

/** The parts that a part refers to. The path of the package itself is empty. */
function readRelations(archive: Archive, path: string): Relation[] {
  const folder = path.slice(0, path.lastIndexOf('/') + 1);
  const relations = readPart<Relation>(archive, `${folder}_rels/${path.slice(folder.length)}.rels`, {
    open(name, { Id = '', Type = '', Target = '' }) {
      if (name !== 'Relationship') return undefined;
      const type = Type.slice(Type.lastIndexOf('/') + 1);
      return { id: Id, type, path: Target.startsWith('/') ? Target.slice(1) : folder + Target };
    },
  });
  return [...relations];
}

function readStrings(archive: Archive, path: string): string[] {
  let runs: string[] = [];
  const strings = readPart<string>(archive, path, {
    close(name, text, parent) {
      // An `rPh` element holds a guide to pronunciation, which is no part of the cell's text.
      if (name === 't' && parent !== 'rPh') runs.push(text);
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
  throw new TableError('sheet_not_found', `The workbook has no such sheet. Set \`sheet\` to one of ${list(sheets)}.`);
}

function severalSheets(sheets: readonly Sheet[]): TableError {
  const message = `Several sheets could hold the table. Keep one, or set \`sheet\` (--sheet) to one of ${list(sheets)}.`;
  return new TableError('ambiguous_sheet', message);
}

function list(sheets: readonly Sheet[]): string {
  return sheets
    .slice(0, 20)
    .map(({ name }) => `"${showHeader(name)}"`)
    .join(', ');
}
