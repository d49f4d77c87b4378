/** One page of a list. `nextCursor` is null on the last. */
export interface Page<Item> {
  readonly items: Item[];
  readonly nextCursor: string | null;
}

export interface Paging {
  readonly limit: number;
  readonly cursor?: string;
}

/** Makes a page from up to `limit + 1` items: the one too many shows that more follow. */
export function toPage<Item>(items: readonly Item[], limit: number, cursorOf: (item: Item) => string): Page<Item> {
  const last = items.length > limit ? items[limit - 1] : undefined;
  return { items: items.slice(0, limit), nextCursor: last === undefined ? null : cursorOf(last) };
}
