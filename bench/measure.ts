/** Runs once and gives its figure, such as milliseconds or a rate. */
export type Contender = () => number | Promise<number>;

/** Runs the contenders in turns, so that a busy machine slows all alike, and gives each one's median. */
export async function interleave<Name extends string>(
  contenders: Record<Name, Contender>,
  rounds: number,
): Promise<Record<Name, number>> {
  const runs = Object.entries<Contender>(contenders).map(([name, run]) => ({ name, run, figures: [] as number[] }));
  for (let round = 0; round < rounds; round++) {
    for (const { run, figures } of runs) figures.push(await run());
  }
  return Object.fromEntries(runs.map(({ name, figures }) => [name, percentile(figures, 50)])) as Record<Name, number>;
}

export function percentile(figures: readonly number[], percent: number): number {
  const sorted = figures.toSorted((a, b) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor((sorted.length * percent) / 100))] ?? Number.NaN;
}

/** The milliseconds that the work takes. */
export async function time(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export interface Target {
  readonly atLeast?: number;
  readonly atMost?: number;
}

/** Prints one figure, and whether it meets its target. */
export function report(label: string, figure: number, unit: string, target?: Target): void {
  const shown = figure >= 100 ? Math.round(figure).toLocaleString('en') : figure.toPrecision(3);
  const { atLeast = -Infinity, atMost = Infinity } = target ?? {};
  const bound = target?.atLeast === undefined ? `at most ${atMost}` : `at least ${atLeast}`;
  const verdict = target ? `  (${bound}: ${figure >= atLeast && figure <= atMost ? 'met' : 'MISSED'})` : '';
  console.log(`  ${label.padEnd(62)} ${shown.padStart(9)} ${unit}${verdict}`);
}
