// OpenTelemetry's API keeps its state under registered symbols, so that its copies find one another. Reading them
// needs no package, and finds the very copy that the host uses.
const API = Symbol.for('opentelemetry.js.api.1');
const SPAN = Symbol.for('OpenTelemetry Context Key SPAN');

export interface Trace {
  readonly traceId: string;
  readonly spanId: string;
}

interface Api {
  context?: { active(): { getValue(key: symbol): { spanContext(): Trace } | undefined } };
}

export function activeTrace(): Trace | undefined {
  const span = (globalThis as { [API]?: Api })[API]?.context?.active().getValue(SPAN)?.spanContext();
  if (!span || !/^(?!0+$)[\da-f]{32}$/i.test(span.traceId) || !/^[\da-f]{16}$/i.test(span.spanId)) return undefined;
  return { traceId: span.traceId, spanId: span.spanId };
}
