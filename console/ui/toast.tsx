import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { Signal, useSignal } from '../lib/signal.js';
import { Icon } from './icon.js';

const SHOWN_MS = 6000;
const latest = new Signal<{ text: string } | undefined>(undefined);

/** Says that something was done. It outlasts a move to another page. */
export function toast(text: string): void {
  latest.set({ text });
}

export function Toasts(): VNode {
  const current = useSignal(latest);
  useEffect(() => {
    const timer = current && setTimeout(() => latest.set(undefined), SHOWN_MS);
    return () => clearTimeout(timer);
  }, [current]);
  return (
    <div role="status">
      {current && (
        <p class="toast">
          <Icon name="check" />
          {current.text}
        </p>
      )}
    </div>
  );
}
