import { storableText } from '../capture/text.js';
import type { Diagnostics } from './diagnostics.js';
import { isObject } from './host.js';

/** The end of the year 9999, after which a timestamp has another form. */
const LATEST_TIME = 253_402_300_799_999;

/** Reads the arguments of one call. A bad one is reported and replaced, so that the step is still recorded. */
export class Arguments {
  readonly #call: string;
  readonly #diagnostics: Diagnostics;

  constructor(call: string, diagnostics: Diagnostics) {
    this.#call = call;
    this.#diagnostics = diagnostics;
  }

  options<T extends object>(options: T | undefined): Partial<T> {
    if (options === undefined) return {};
    if (isObject(options)) return this.#diagnostics.guard(() => ({ ...options })) ?? {};
    this.#diagnostics.miscalled(this.#call, 'the options must be an object');
    return {};
  }

  name(name: unknown): string {
    if (typeof name === 'string' && storableText(name) !== '') return name;
    this.#diagnostics.miscalled(this.#call, 'the name must be a string that is not empty');
    return this.#call;
  }

  /** A time, a duration or a count. */
  number(option: string, value: unknown): number | undefined {
    if (value === undefined || (typeof value === 'number' && value >= 0 && value <= LATEST_TIME)) return value;
    this.#diagnostics.miscalled(this.#call, `${option} must be a number from 0 to ${LATEST_TIME}`);
    return undefined;
  }
}
