const WIDTH = 30;
const REDRAW_MS = 80;
const CLEAR_LINE = '\r\x1b[K';

export interface ProgressBar {
  show(done: number, total?: number): void;
  clear(): void;
}

/** A bar that redraws its own line, or nothing where the stream is no terminal. */
export function progressBar(stream: Pick<NodeJS.WriteStream, 'isTTY' | 'write'>): ProgressBar | undefined {
  if (!stream.isTTY) return undefined;
  let drawnAt = -Infinity;
  return {
    show(done, total) {
      if (performance.now() - drawnAt < REDRAW_MS) return;
      drawnAt = performance.now();
      const bar = '█'.repeat(total ? Math.round((WIDTH * done) / total) : 0).padEnd(WIDTH, '░');
      const rows = done.toLocaleString('en');
      const text = total ? `Checking ${rows} of ${total.toLocaleString('en')} rows` : `Reading ${rows} rows`;
      stream.write(`${CLEAR_LINE}${bar} ${text}`);
    },
    clear: () => stream.write(CLEAR_LINE),
  };
}
