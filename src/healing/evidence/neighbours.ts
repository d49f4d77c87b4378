import { WILDCARD } from '../../json/pointer.js';
import { Forecast } from './forecast.js';
import type { Entry } from './history.js';
import { areEqual, isDate, isFilled, type Marks } from './marks.js';
import { HABIT, MIN_PAST, type Neighbour, type Sign } from './signs.js';

const MAX_NEIGHBOURS = 24;
const MAX_PATHS = 2000;
/** A path identifies its record if this share of its values are new. */
const KEY_NOVELTY = 0.9;

/** The past of every path, read or not: which keys are new, which identify a record, and which could be exchanged. */
export class Neighbours {
  readonly #paths = new Map<string, Forecast>();
  readonly #learnt = new Set<string>();

  learn({ id, records }: Entry): void {
    this.#learnt.add(id);
    for (const [path, cell] of records.flatMap((record) => [...record])) {
      if (!this.#paths.has(path) && this.#paths.size < MAX_PATHS) this.#paths.set(path, new Forecast());
      this.#paths.get(path)?.learn(cell);
    }
  }

  follow({ records }: Entry): void {
    for (const [path, cell] of records.flatMap((record) => [...record])) this.#paths.get(path)?.follow(cell);
  }

  forget({ id, records }: Entry): void {
    if (!this.#learnt.delete(id)) return;
    for (const [path, cell] of records.flatMap((record) => [...record])) {
      const forecast = this.#paths.get(path);
      forecast?.learn(cell, -1);
      if (forecast && forecast.column.records <= 0) this.#paths.delete(path);
    }
  }

  hasNewKey(record: Marks): boolean {
    return this.#paths.size > 0 && [...record.keys()].some((path) => !this.#paths.has(path));
  }

  /** Whether most of the paths that identify a record agree. A sibling may share all the other values. */
  areSame(record: Marks, earlier: Marks, butFor: string): boolean {
    const keys = [...record].filter(([path, [mark]]) => {
      const column = this.#paths.get(path)?.column;
      if (path === butFor || !column || !mark || mark.kind === 'group' || isDate(mark)) return false;
      // Where records keep coming again, even their ids are seldom new.
      return column.novelty > KEY_NOVELTY || (['uuid', 'prefixed'].includes(mark.kind) && column.hashes.size >= HABIT);
    });
    return keys.filter(([path, cell]) => areEqual(cell, earlier.get(path) ?? [])).length > keys.length / 2;
  }

  /** The paths that a source could have changed places with: the other sources first, then its siblings. */
  of(source: string, record: Marks, sources: readonly string[]): Neighbour[] {
    const parent = source.slice(0, source.lastIndexOf('/') + 1);
    const siblings = [...record.keys()].filter((path) => path.startsWith(parent) && !path.includes('/', parent.length));
    const neighbours: Neighbour[] = [];
    for (const path of new Set([...sources, ...siblings])) {
      const [mark, forecast] = [record.get(path)?.[0], this.#paths.get(path)];
      if (path === source || path === parent + WILDCARD || !mark || mark.kind === 'group') continue;
      if (forecast && forecast.column.filled >= MIN_PAST) neighbours.push({ path, mark, forecast });
      if (neighbours.length === MAX_NEIGHBOURS) break;
    }
    return neighbours;
  }

  /** Two fields that change places take their gaps along, so a gap in its usual place speaks against a swap. */
  gapSign(source: string, other: string, record: Marks): Sign | undefined {
    const isThere = isFilled([record], source);
    if (isThere === isFilled([record], other)) return undefined;
    const [own = 0, others = 0, all = 0] = [source, other, ''].map((path) => this.#paths.get(path)?.column.filled ?? 0);
    const weight = Math.log((all - others + 0.5) / (all - own + 0.5)) * (isThere ? -1 : 1);
    return { suspicion: { kind: 'swap', other }, weight: Math.min(0, weight || 0) };
  }
}
