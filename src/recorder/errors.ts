import type { EventError } from '../capture/event.js';
import { UNCAPTURABLE } from '../capture/fit.js';
import { isError } from '../capture/storable.js';
import { isObject } from './host.js';

/** What is recorded of something thrown. A stack never is: it holds paths of the machine, and the message again. */
export function describeThrown(thrown: unknown): EventError {
  try {
    if (isError(thrown)) {
      return { message: String(thrown.message), type: textOf(thrown.name), code: textOf(Reflect.get(thrown, 'code')) };
    }
    return { message: textOf(isObject(thrown) && thrown.message) ?? String(thrown) };
  } catch {
    return { message: UNCAPTURABLE };
  }
}

/** An error that the host wrote out for `record()`, or else one that it caught. */
export function describeStated(error: unknown): EventError {
  if (!isObject(error) || isError(error)) return describeThrown(error);
  return { ...describeThrown(error), type: textOf(error.type), code: textOf(error.code), stack: textOf(error.stack) };
}

/** The error that an `isFailure` answer stands for, if any. */
export function describeFailure(name: string, answer: unknown): EventError | undefined {
  if (!answer) return undefined;
  const { message, code } = isObject(answer) ? answer : { message: answer, code: undefined };
  return { message: textOf(message) || `${name} reported a failed result.`, code: textOf(code) || 'result_failed' };
}

function textOf(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}
