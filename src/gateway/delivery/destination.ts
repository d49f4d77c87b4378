export interface Destination {
  readonly url: string;
  /** Standard Webhooks secrets. Each signs every attempt, so a receiver can move from one to the next. */
  readonly secret: readonly string[];
  /** The waits between attempts, in milliseconds. */
  readonly retry: readonly number[];
  readonly timeout: number;
  /** The most requests in flight from one node. */
  readonly concurrency: number;
  readonly headers: Readonly<Record<string, string>>;
}
