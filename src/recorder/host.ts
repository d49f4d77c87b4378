// Values of the host are not trusted to match their types.

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return (isObject(value) || typeof value === 'function') && typeof Reflect.get(value, 'then') === 'function';
}

/** Keeps a promise that nobody will wait for from ending the process when it rejects. */
export function disregard(value: unknown): void {
  if (value instanceof Promise) value.catch(() => {});
}
