import { setImmediate } from 'node:timers/promises';

/** Short, as the batch that is being written needs a turn of the event loop between any two of its statements. */
const SLICE_MS = 0.25;

/** Like `map`, but it gives way to the event loop between slices of the work, so that webhooks are answered meanwhile. */
export async function mapInSlices<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Result,
): Promise<Result[]> {
  const results: Result[] = [];
  let sliceEnd = performance.now() + SLICE_MS;
  for (const item of items) {
    if (performance.now() > sliceEnd) {
      await setImmediate();
      sliceEnd = performance.now() + SLICE_MS;
    }
    results.push(work(item));
  }
  return results;
}
