import { fitLabel } from '../capture/fit-fields.js';
import { Arguments } from './arguments.js';
import type { Emitter, Target } from './emitter.js';
import { asContext, type JourneyContext, UNKNOWN_ENTITY } from './identity.js';
import { createSteps, recordStep, type Steps } from './steps.js';

export interface IdentifyOptions {
  /** The alias types that a reader may see in full. The others are shown masked. */
  displayableAliases?: readonly string[];
  name?: string;
}

/** The history of one record. */
export interface Journey extends Steps {
  /** Gives the record other ids, by their type. A search for any of them finds the journey. */
  identify(aliases: Record<string, string>, options?: IdentifyOptions): void;
  /** Names the journey in lists, from this handle's next event on. A label is never redacted. */
  label(text: string): void;
  context(): JourneyContext;
}

/** Several journeys that go through one step together. The step runs once, and each journey gets an event. */
export interface JourneyGroup extends Steps {
  journeys(): JourneyContext[];
}

const targetOf = new WeakMap<object, Target>();

export function createJourney(emitter: Emitter, context: JourneyContext): Journey {
  const target: Target = { context: Object.freeze(context) };
  const journey: Journey = {
    ...createSteps(emitter, [target]),
    identify(aliases, options) {
      const { name = 'identify', displayableAliases } = new Arguments('identify', emitter.diagnostics).options(options);
      recordStep(emitter, [target], 'identify', { operation: 'identified', name, aliases, displayableAliases });
    },
    label(text) {
      target.label = fitLabel(text, emitter.reportLoss) ?? target.label;
    },
    context: () => target.context,
  };
  targetOf.set(journey, target);
  return journey;
}

export function createGroup(emitter: Emitter, members: Iterable<unknown>): JourneyGroup {
  const { diagnostics } = emitter;
  const byId = new Map<string, Target>();
  for (const member of diagnostics.guard(() => [...members]) ?? []) {
    const target = targetOf.get(member as object) ?? diagnostics.guard(() => targetOfContext(member));
    if (!target) diagnostics.report({ kind: 'capture_error', code: 'not_a_journey', detail: { call: 'across' } });
    else if (!byId.has(target.context.journeyId)) byId.set(target.context.journeyId, target);
  }
  const targets = [...byId.values()];
  return { ...createSteps(emitter, targets), journeys: () => targets.map(({ context }) => context) };
}

function targetOfContext(member: unknown): Target | undefined {
  const context = asContext(member);
  return context && { context: Object.freeze({ ...context, entity: context.entity ?? UNKNOWN_ENTITY }) };
}
