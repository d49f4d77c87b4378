import { type Host, Stream } from './stream.js';

/** The most that one scope keeps in memory, over all its event types. A mark takes about 500 bytes. */
const MAX_MARKS = 200_000;
const MAX_STREAMS = 200;

/** The streams of one scope that are in memory. One that has to go is read from the store when it is needed again. */
export class Streams {
  readonly #host: Host;
  /** The one that was opened longest ago comes first. */
  readonly #byEvent = new Map<string, Stream>();

  constructor(host: Host) {
    this.#host = host;
  }

  of(event: string): Stream {
    const known = this.#byEvent.get(event);
    if (known) return known;
    const stream = new Stream(this.#host, event);
    this.#byEvent.set(event, stream);
    return stream;
  }

  /** The stream, with all that the store has of it. */
  async open(event: string): Promise<Stream> {
    const stream = this.of(event);
    this.#byEvent.delete(event);
    this.#byEvent.set(event, stream);
    await stream.refresh();
    let marks = [...this.#byEvent.values()].reduce((sum, other) => sum + other.marks, 0);
    for (const [name, other] of this.#byEvent) {
      if (other === stream || (marks <= MAX_MARKS && this.#byEvent.size <= MAX_STREAMS)) break;
      marks -= other.marks;
      this.#byEvent.delete(name);
      await other.save();
    }
    return stream;
  }

  outdate(): void {
    for (const stream of this.#byEvent.values()) stream.outdate();
  }

  async save(): Promise<void> {
    await Promise.all([...this.#byEvent.values()].map((stream) => stream.save()));
  }
}
