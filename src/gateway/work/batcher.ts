import { setImmediate as nextTurn } from 'node:timers/promises';

interface Entry<Item, Answer> {
  readonly item: Item;
  resolve(answer: Answer): void;
  reject(error: unknown): void;
}

/** Group commit: what is added while one batch is being written goes out together in the next. */
export class Batcher<Item, Answer = void> {
  readonly #write: (items: Item[]) => Promise<readonly Answer[]>;
  readonly #maxItems: number;
  readonly #queue: Entry<Item, Answer>[] = [];
  #draining: Promise<void> | undefined;

  /** `write` gives one answer an item, in their order. If it throws, every item of the batch fails. */
  constructor(write: (items: Item[]) => Promise<readonly Answer[]>, maxItems: number) {
    this.#write = write;
    this.#maxItems = maxItems;
  }

  get waiting(): number {
    return this.#queue.length;
  }

  add(item: Item): Promise<Answer> {
    this.#draining ??= this.#drain();
    return new Promise((resolve, reject) => this.#queue.push({ item, resolve, reject }));
  }

  /** Resolves when all that was added has been written, or has failed. */
  async idle(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    // The requests that this turn of the event loop has yet to read join the first batch.
    await nextTurn();
    while (this.#queue.length > 0) {
      const batch = this.#queue.splice(0, this.#maxItems);
      try {
        const answers = await this.#write(batch.map(({ item }) => item));
        for (const [index, { resolve }] of batch.entries()) resolve(answers[index] as Answer);
      } catch (error) {
        for (const { reject } of batch) reject(error);
      }
    }
    this.#draining = undefined;
  }
}
