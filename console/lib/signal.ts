import { useLayoutEffect, useState } from 'preact/hooks';

/** A value outside the component tree that components can follow. */
export class Signal<T> {
  #value: T;
  readonly #listeners = new Set<() => void>();

  constructor(value: T) {
    this.#value = value;
  }

  get value(): T {
    return this.#value;
  }

  set(value: T): void {
    this.#value = value;
    for (const listener of this.#listeners) listener();
  }

  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

export function useSignal<T>(signal: Signal<T>): T {
  const [, redraw] = useState<T>();
  const { value } = signal;
  useLayoutEffect(() => {
    if (signal.value !== value) redraw(signal.value);
    return signal.subscribe(() => redraw(signal.value));
  }, [signal]);
  return value;
}
