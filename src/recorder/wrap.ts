import type { Operation } from '../capture/event.js';
import type { Captured } from '../capture/payload.js';
import { isJsonObject } from '../json/json.js';
import { Arguments } from './arguments.js';
import type { Emitter, Target } from './emitter.js';
import { describeFailure, describeThrown } from './errors.js';
import { disregard, isThenable } from './host.js';
import type { JourneyContext } from './identity.js';
import { activeTrace } from './trace.js';

type Projection<Value, Result = unknown> = (value: Value, context: JourneyContext) => Result;

export interface WrapOptions<Input = unknown, Output = unknown> {
  /** Above 1, the step is recorded as `retried`. */
  attempt?: number;
  metadata?: Record<string, unknown>;
  /** Marks a result as failed although nothing was thrown. A string or an object says why. */
  isFailure?: (result: Output) => boolean | string | { message?: string; code?: string } | null | undefined;
  /** What to record in place of the input. Like the next two, it must be synchronous. */
  captureInput?: Projection<Input>;
  captureOutput?: Projection<Output>;
  /** Metadata that only the result can give. */
  metadataFrom?: Projection<Output, Record<string, unknown> | undefined>;
}

/** Runs `fn` once and records it. What `fn` returns or throws passes through, synchronously if `fn` is so. */
export type Wrapper = <Input, Result>(
  name: string,
  input: Input,
  fn: (input: Input) => Result,
  options?: WrapOptions<Input, Awaited<Result>>,
) => Result extends PromiseLike<infer Value> ? Promise<Value> : Result;

type Outcome = { result: unknown } | { thrown: unknown };

const OPERATION_OF = {
  transform: 'transformed',
  persist: 'persisted',
  publish: 'published',
  deliver: 'delivered',
} as const satisfies Record<string, Operation>;

type Call = keyof typeof OPERATION_OF;

export function createWrapper(emitter: Emitter, targets: readonly Target[], call: Call): Wrapper {
  const { diagnostics } = emitter;

  function wrap(name: string, input: unknown, fn: (input: unknown) => unknown, options?: WrapOptions): unknown {
    if (typeof fn !== 'function') return diagnostics.miscalled(call, 'the third argument must be the function to run');
    const end = diagnostics.guard(() => begin(emitter, targets, call, name, input, options));
    const returned = (result: unknown): unknown => {
      diagnostics.guard(() => end?.({ result }));
      return result;
    };
    const threw = (thrown: unknown): never => {
      diagnostics.guard(() => end?.({ thrown }));
      throw thrown;
    };

    let result: unknown;
    try {
      result = fn(input);
    } catch (thrown) {
      threw(thrown);
    }
    // The host gets a new promise. Listening to its own would hide a rejection that it leaves unhandled, and would run
    // a lazy thenable, such as a query builder, twice.
    const promise = diagnostics.guard(() => isThenable(result) && Promise.resolve(result).then(returned, threw));
    return promise || returned(result);
  }

  return wrap as Wrapper;
}

/** Copies the input before the host's function can change it, and gives the function that records the outcome. */
function begin(
  emitter: Emitter,
  targets: readonly Target[],
  call: Call,
  givenName: string,
  input: unknown,
  givenOptions: WrapOptions | undefined,
): (outcome: Outcome) => void {
  const { diagnostics } = emitter;
  const args = new Arguments(call, diagnostics);
  const name = args.name(givenName);
  const options = args.options(givenOptions);
  const attempt = args.number('attempt', options.attempt) ?? 1;
  const operation: Operation = attempt > 1 ? 'retried' : OPERATION_OF[call];
  const inputs = captureEach(emitter, targets, input, options.captureInput);
  const trace = diagnostics.guard(activeTrace);
  const startedAt = Date.now();
  const started = performance.now();

  return (outcome) => {
    const durationMs = performance.now() - started;
    const { isFailure, captureOutput, metadataFrom, metadata } = options;
    const error =
      'thrown' in outcome
        ? describeThrown(outcome.thrown)
        : isFailure && diagnostics.guard(() => describeFailure(name, synchronous(isFailure(outcome.result))));
    const step = { operation, name, startedAt, durationMs, trace, error: error || undefined };

    const outputs = 'result' in outcome ? captureEach(emitter, targets, outcome.result, captureOutput) : [];
    const found =
      'result' in outcome && metadataFrom ? captureEach(emitter, targets, outcome.result, metadataFrom) : [];
    const stated = emitter.capture(metadata);
    const counted = attempt !== 1 || metadata !== undefined ? emitter.capture({ attempt }) : {};
    for (const [index, target] of targets.entries()) {
      emitter.emit(target, step, {
        input: inputs[index] ?? {},
        output: outputs[index] ?? {},
        metadata: addMetadata(emitter, addMetadata(emitter, stated, found[index] ?? {}), counted),
      });
    }
  };
}

/** One copy for each journey: the same one, unless a projection can tell the journeys apart. */
function captureEach(
  emitter: Emitter,
  targets: readonly Target[],
  value: unknown,
  project: Projection<unknown> | undefined,
): Captured[] {
  if (project === undefined || !emitter.capturesPayloads) {
    const copy = emitter.capture(value);
    return targets.map(() => copy);
  }
  return targets.map(({ context }) => {
    try {
      return emitter.capture(synchronous(project(value, context)));
    } catch (error) {
      return { omitted: 'projection_failed', error };
    }
  });
}

function synchronous(answer: unknown): unknown {
  if (!isThenable(answer)) return answer;
  disregard(answer);
  throw new TypeError('A function in the options returned a promise. It must be synchronous.');
}

/** Metadata stays as it was when the addition cannot be used. */
function addMetadata(emitter: Emitter, base: Captured, { value, cuts, omitted, error }: Captured): Captured {
  if (value === undefined && !omitted) return base;
  if (!isJsonObject(value)) {
    const detail = { field: 'metadata', error };
    emitter.reportLoss({ kind: 'payload_omitted', code: omitted ?? 'unserialisable', detail });
    return base;
  }
  const members = base.value ?? {};
  if (base.omitted || !isJsonObject(members)) return base;
  return { value: { ...members, ...value }, cuts: base.cuts ?? cuts };
}
