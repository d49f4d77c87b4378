import { type EventError, OPERATIONS, type Operation } from '../capture/event.js';
import { Arguments } from './arguments.js';
import type { Emitter, Target } from './emitter.js';
import { describeStated, describeThrown } from './errors.js';
import { activeTrace } from './trace.js';
import { createWrapper, type Wrapper } from './wrap.js';

export interface RecordOptions {
  operation: Operation;
  name: string;
  input?: unknown;
  output?: unknown;
  error?: EventError | Error;
  /** Other ids of the record, by their type. A search for any of them finds the journey. */
  aliases?: Record<string, string>;
  /** The alias types that a reader may see in full. The others are shown masked. */
  displayableAliases?: readonly string[];
  metadata?: Record<string, unknown>;
  durationMs?: number;
  /** In milliseconds since the epoch. The default is now. */
  startedAt?: number;
}

/** What can be recorded on one journey, or on several at once. */
export interface Steps {
  record(step: RecordOptions): void;
  transform: Wrapper;
  persist: Wrapper;
  publish: Wrapper;
  deliver: Wrapper;
  fail(name: string, error: unknown, options?: { metadata?: Record<string, unknown> }): void;
  finish(options?: { status?: 'completed' | 'failed' }): void;
}

export function createSteps(emitter: Emitter, targets: readonly Target[]): Steps {
  const { diagnostics } = emitter;
  const argumentsOf = (call: string): Arguments => new Arguments(call, diagnostics);
  return {
    record: (step) => recordStep(emitter, targets, 'record', argumentsOf('record').options(step)),
    transform: createWrapper(emitter, targets, 'transform'),
    persist: createWrapper(emitter, targets, 'persist'),
    publish: createWrapper(emitter, targets, 'publish'),
    deliver: createWrapper(emitter, targets, 'deliver'),
    fail(name, error, options) {
      const { metadata } = argumentsOf('fail').options(options);
      recordStep(emitter, targets, 'fail', { operation: 'failed', name, error: describeThrown(error), metadata });
    },
    finish(options) {
      const { status = 'completed' } = argumentsOf('finish').options(options);
      if (status !== 'completed' && status !== 'failed') {
        diagnostics.miscalled('finish', 'the status must be completed or failed');
        return;
      }
      recordStep(emitter, targets, 'finish', { operation: status, name: 'finish' });
    },
  };
}

export function recordStep(
  emitter: Emitter,
  targets: readonly Target[],
  call: string,
  { operation, error, ...given }: Partial<RecordOptions>,
): void {
  const { diagnostics } = emitter;
  if (operation === undefined || !OPERATIONS.includes(operation)) {
    diagnostics.miscalled(call, `the operation must be one of ${OPERATIONS.join(', ')}`);
    return;
  }
  const args = new Arguments(call, diagnostics);
  diagnostics.guard(() => {
    const step = {
      operation,
      name: args.name(given.name),
      startedAt: args.number('startedAt', given.startedAt) ?? Date.now(),
      durationMs: args.number('durationMs', given.durationMs),
      aliases: given.aliases,
      displayableAliases: given.displayableAliases as string[] | undefined,
      error: error === undefined || error === null ? undefined : describeStated(error),
      trace: diagnostics.guard(activeTrace),
    };
    const payloads = {
      input: emitter.capture(given.input),
      output: emitter.capture(given.output),
      metadata: emitter.capture(given.metadata),
    };
    for (const target of targets) emitter.emit(target, step, payloads);
  });
}
