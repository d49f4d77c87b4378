// Tells totals and sign-offs from records. They have as many cells as a record, and often pass its contract.
import { readWithComma, readWithPoint } from './numbers.js';
import { extentOf, type Fault, isFilled } from './record.js';

type Cells = readonly string[];

const MAX_LABEL = 80;
/** A total is checked against the sum of at most this many records. */
const MAX_SUMMED = 500;

const TOTAL_WORD = '(?:sub-?)?total(?:s|e|es)?|sous-total|sum|(?:gesamt|zwischen)?summe|gesamt|(?:sub)?totaal';
/** A label that no record has, such as `Subtotal`, `Net total:` or `Total (12 rows)`. */
const TOTAL = new RegExp(
  `^\\s*(?:(?:grand|sub|net|gross|overall|running) )?(?:${TOTAL_WORD})(?: (?:due|amount|net|gross))?\\b[\\s:]*(?:\\(.*\\))?$`,
  'i',
);
/** A label that a record may have too, such as `Total inflows` or `Total Recall`. */
const MAYBE_TOTAL = new RegExp(
  `^\\s*(?:${TOTAL_WORD}|(?:closing|ending|net) balance)\\b|\\b(?:${TOTAL_WORD})[\\s:]{0,3}$`,
  'i',
);
const SIGN_OFF = /^[-*=#\s]*(?:end of |(?:generated|exported|printed) |page \d|(?:total:? )?\d+ (?:rows|records))/i;
const SUBTOTAL = /sub[- ]?total|sous-total|zwischensumme/i;
/** What a total's label has in it. Most rows have none of it, and need no further look. */
const HINT = /tot|sum|gesamt|balance/i;

export const FOOTER: Fault = {
  code: 'footer_row',
  message: 'This looks like a total or a footer, not a record. Remove it, or tell the receiver that it is a record.',
};

/** Looks at each row of one pass over a table, in their order. */
export class Footers {
  /** The records since the last total. */
  #group: Cells[] = [];
  #last: Cells | undefined;
  #followsGap = false;
  #hasSeenTotal = false;
  /** While in a block of lines that a total began after a blank row: how many cells that total has filled. */
  #summaryWidth = 0;

  seeGap(): void {
    this.#followsGap = true;
    this.#summaryWidth = 0;
  }

  /** A `total` is no record wherever it stands. A `remark` is none if no record follows it. */
  see(cells: Cells): 'total' | 'remark' | 'record' {
    const label = this.#totalLabelOf(cells);
    if (label !== undefined) {
      if (this.#followsGap && !SUBTOTAL.test(label)) this.#summaryWidth = filledIn(cells);
      [this.#group, this.#hasSeenTotal] = [[], true];
      return 'total';
    }
    if (this.#last && this.#isRemark(cells)) return 'remark';
    if (this.#group.length <= MAX_SUMMED) this.#group.push(cells);
    this.#last = cells;
    this.#followsGap = false;
    this.#summaryWidth = 0;
    return 'record';
  }

  /** A total has a label and figures. A label that a record could have counts only if something else agrees. */
  #totalLabelOf(cells: Cells): string | undefined {
    const at = cells.findIndex(isFilled);
    // The label may stand behind the name or the date of its group.
    const isSecond = !HINT.test(cells[at] ?? '');
    const label = cells[isSecond ? at + 1 : at] ?? '';
    if (label.length > MAX_LABEL || !HINT.test(label)) return undefined;
    const [isSure, isSubtotal] = [TOTAL.test(label), SUBTOTAL.test(label) || /grand total/i.test(label)];
    if (isSecond ? !isSure : !isSure && !isSubtotal && !MAYBE_TOTAL.test(label)) return undefined;

    const standsApart = this.#followsGap || (this.#last !== undefined && filledIn(cells) + 2 <= filledIn(this.#last));
    const hasWords = cells.slice(isSecond ? at + 2 : at + 1).some((cell) => /\p{L}{4}/u.test(cell));
    if (isSecond) return (isSubtotal && !hasWords) || this.#isSum(cells) ? label : undefined;
    const isPlain = hasWords
      ? isSure && standsApart
      : isSure || isSubtotal || (standsApart && this.#last !== undefined);
    return isPlain || this.#isSum(cells) ? label : undefined;
  }

  /** Whether one of its figures is the sum of those above it. One record alone may be equal by chance. */
  #isSum(cells: Cells): boolean {
    const group = this.#group;
    if (group.length < (this.#hasSeenTotal ? 1 : 2) || group.length > MAX_SUMMED) return false;
    return [readWithPoint, readWithComma].some((read) =>
      cells.some((cell, at) => {
        const sum = group.reduce((total, row) => total + Number(read(row[at] || '0')), 0);
        return sum !== 0 && Math.abs(Number(read(cell)) - sum) < 0.005;
      }),
    );
  }

  /** A lone remark such as `End of report`, or a line under a total, such as `Balance` or `VAT`. */
  #isRemark(cells: Cells): boolean {
    const [label = ''] = cells;
    if (this.#summaryWidth > 0 && filledIn(cells) <= this.#summaryWidth) return true;
    return extentOf(cells) === 1 && (SIGN_OFF.test(label) || (this.#followsGap && label.trim().includes(' ')));
  }
}

function filledIn(cells: Cells): number {
  return cells.filter(isFilled).length;
}
