// Evidence as a reviewer reads it. It holds counts and kinds, and never a value.
import { redactPath } from '../../json/keys.js';
import { type Bar, Column, plot, powerOfTen } from './column.js';
import { type Conversion, conversionOf } from './conversion.js';
import { IMPOSSIBLE_DATE, KINDS, STEPS_PER_DECADE } from './marks.js';
import { ratioOf } from './signs.js';
import type { Doubt, Watch } from './watch.js';
import type { Weighing } from './weigh.js';

/** What the stream shows of one target's new source. */
export interface Finding {
  readonly target: string;
  readonly previous: string;
  readonly source: string;
  /** Whether it is enough for the source to be read unattended. */
  readonly isProven: boolean;
  readonly sentences: readonly string[];
  readonly plot: readonly Bar[];
  readonly conversion?: Conversion;
}

/** What the stream shows of a change of meaning. */
export interface Account {
  readonly kind: Doubt['suspicion']['kind'];
  readonly message: string;
  /** How many payloads that spoke for it were delivered before it was suspected. */
  readonly slipped: number;
  readonly plot: readonly Bar[];
  readonly conversion?: Conversion;
  /** The path that has the source's values now, where two have changed places. */
  readonly swappedWith?: string;
}

/** Fewer records than this may be a customer's next order, and not the same one again. */
const FEW = 3;

export function findingOf(target: string, previous: string, weighing: Weighing, isProven: boolean): Finding {
  const { source, twice, again, vocabulary, distribution, conversion, before, after } = weighing;
  const [is, was] = [redactPath(source), `the old ${redactPath(previous)}`];
  const sentences = [
    twice.trials > 0 && `${is} was equal to ${was} in ${twice.agreed} of ${twice.trials} payloads that had both.`,
    (again.agreed > 0 || again.trials >= FEW) &&
      `${is} is equal to ${was} in ${again.agreed} of ${again.trials} records seen before.`,
    vocabulary.weight !== 0 &&
      vocabulary.trials >= FEW &&
      `${vocabulary.agreed} of ${vocabulary.trials} values of ${is} are ones that ${was} had.`,
    Math.abs(distribution) >= 1 &&
      `The ${after.length} values of ${is} are ${distribution > 0 ? '' : 'not '}spread like the ${before.length} of ${was}.`,
    conversion && conversionInWords(conversion, is, was),
  ].filter((sentence) => typeof sentence === 'string');
  return {
    target,
    previous,
    source,
    isProven,
    sentences,
    plot: plot(before, after),
    ...(conversion && { conversion }),
  };
}

export function accountOf(watch: Watch, doubt: Doubt): Account {
  const { suspicion, reading } = doubt;
  const { slipped, past, before, after, pairs } = watch.report(doubt);
  const now = new Column(after);
  const [was, is] = [past, now].map(({ kinds }) => KINDS[kinds.commonest ?? 'text']);
  const account = (what: string, more?: Partial<Account>): Account => {
    return {
      kind: suspicion.kind,
      message: `${redactPath(reading.source)} ${what}.`,
      slipped,
      plot: plot(before, after),
      ...more,
    };
  };
  switch (suspicion.kind) {
    case 'unit': {
      const { factor } = suspicion;
      const times = powerOfTen(Math.abs(Math.round(Math.log10(factor))));
      const conversion = { kind: 'scale', scale: Number((1 / factor).toPrecision(1)) } as const;
      return account(
        `is about ${times} times ${factor > 1 ? 'larger' : 'smaller'} than before, as if its unit had changed`,
        { conversion },
      );
    }
    case 'factor': {
      const shifts = pairs.map((pair) => ratioOf(pair).shift).sort((a, b) => a - b);
      const shift = shifts[shifts.length >> 1] ?? 0;
      const times = Number((10 ** (Math.abs(shift) / STEPS_PER_DECADE)).toPrecision(3));
      const conversion = conversionOf(pairs);
      return account(
        `is about ${times} times ${shift > 0 ? 'larger' : 'smaller'} than in the same records before, as if its unit had changed`,
        conversion?.kind === 'scale' ? { conversion } : {},
      );
    }
    case 'swap': {
      // Both paths get the same words, by which their two changes are told as one.
      const paths = [reading.source, suspicion.other].map(redactPath).sort();
      return {
        ...account(''),
        message: `${paths.join(' and ')} seem to have changed places.`,
        swappedWith: suspicion.other,
      };
    }
    case 'gone':
      return account(`is missing or empty, and had a value in ${past.filled} of ${past.records} records before`);
    case 'frozen':
      return account('stays at one value, and used to change from one record to the next');
    case 'size':
      return account('is far larger or smaller than it ever was, or has lost its decimals');
    case 'spelling':
      return account(
        'is spelt unlike before: it is far longer or shorter, or lacks a sort of character that it always had',
      );
    case 'vocabulary':
      return account(`has only values that it never had, where it kept to the same ${past.hashes.size}`);
    case 'rewritten':
      return account('has another value than before in every record that comes again');
    case 'zone':
      return account('has moved by whole hours in the records that come again, as if its time zone had changed');
    case 'prefix':
      return account('is an id with another prefix than before');
    case 'sign':
      return account(
        `is ${past.kinds.of('negative') > past.values / 2 ? 'positive' : 'a negative number'}, which it hardly ever was`,
        { conversion: { kind: 'scale', scale: -1 } },
      );
    case 'dayAndMonth':
      return account(
        `seems to have the ${now.sizes.has(IMPOSSIBLE_DATE) ? 'day where the month' : 'month where the day'} was`,
      );
    case 'form': {
      const conversion = conversionOf(pairs);
      return account(`is ${is}, where it was ${was}`, conversion?.kind === 'time' ? { conversion } : {});
    }
  }
}

function conversionInWords(conversion: Conversion, is: string, was: string): string {
  if (conversion.kind === 'scale') return `${is} times ${conversion.scale} gives ${was}.`;
  if (conversion.kind === 'codes')
    return `Each of the ${conversion.codes} codes of ${is} stands for one code of ${was}.`;
  return `${is} has the times of ${was} as ${conversion.is}, where that had ${conversion.was}.`;
}
