import { setTimeout as sleep } from 'node:timers/promises';
import { plainSchema, type Schema } from '../../contract/contract.js';
import type { Proposal } from '../../healing/propose/proposal.js';
import { propose } from '../../healing/propose/propose.js';
import { DriftgateError, describeError } from '../../json/error.js';
import { REDACTED, redactPath } from '../../json/keys.js';
import { segmentsOf, WILDCARD } from '../../json/pointer.js';
import type { Field } from '../../mapping/fields.js';
import { bind, isInput, nodeOf } from '../../mapping/nodes.js';
import type { Marker, Shape } from '../../shape/shape.js';
import type { Arrival } from '../resolution/arrival.js';
import { type Draft, isMapTable } from '../resolution/draft.js';
import { type Question, type Resolved, type ResolveOptions, resolve } from '../resolution/resolve.js';
import { isWaiting } from '../rules/rule.js';
import type { Delay } from '../runtime/drift-limits.js';
import type { Scope } from '../runtime/scope.js';
import { lacksMembersOnly } from '../runtime/trial.js';
import { DEFAULT_TIMEOUT_MS, type SynthesisRequest, type Synthesizer } from '../synthesizer.js';
import { applyAnswer, verifyAnswer } from './answer.js';

const ASKING: Delay = { reason: 'A model is being asked about this shape.', retryAfterMs: 1000 };
const CLOSING: Delay = { reason: 'The engine closed while a model was being asked.', retryAfterMs: 1000 };
const MAX_OPEN_QUESTIONS = 8;
/** The claim outlasts the model's time by what storing the rule may take. */
const CLAIM_MARGIN_MS = 5000;
const POLL_MS = 100;

/** Resolves shapes with a model's help. One question a shape serves every payload, and every node of the store. */
export class Consultant {
  readonly #synthesizer: Synthesizer;
  readonly #timeoutMs: number;
  readonly #open = new Map<string, Promise<Resolved | Delay>>();
  readonly #closing = new AbortController();

  constructor(synthesizer: Synthesizer) {
    this.#synthesizer = synthesizer;
    this.#timeoutMs = synthesizer.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  }

  async resolve(scope: Scope, arrival: Arrival, wait: boolean): Promise<Resolved | Delay> {
    const key = JSON.stringify([scope.place, arrival.fingerprint.id]);
    for (; !this.#closing.signal.aborted; await sleep(POLL_MS)) {
      const outcome = await this.#try(key, scope, arrival, wait);
      if (outcome !== ASKING || !wait) return outcome;
    }
    return CLOSING;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await Promise.allSettled(this.#open.values());
  }

  async #try(key: string, scope: Scope, arrival: Arrival, wait: boolean): Promise<Resolved | Delay> {
    if (this.#open.has(key)) return ASKING;
    const outcome = await this.#resolveOrAsk(scope, arrival);
    if (!('draft' in outcome)) return outcome;
    if (this.#open.has(key) || this.#open.size >= MAX_OPEN_QUESTIONS) return ASKING;

    const consultation = this.#consult(scope, arrival).finally(() => this.#open.delete(key));
    this.#open.set(key, consultation);
    if (wait) return consultation;
    // If the store fails meanwhile, the payload's next try asks again.
    consultation.catch(() => {});
    return ASKING;
  }

  #resolveOrAsk(scope: Scope, arrival: Arrival): Promise<Resolved | Delay | Question> {
    const wantsModel = (draft: Draft): boolean =>
      !isMapTable(scope, arrival) && needsModel(draft, scope.shared.policy.threshold);
    return resolve(scope, arrival, { wantsModel });
  }

  async #consult(scope: Scope, arrival: Arrival): Promise<Resolved | Delay> {
    const release = await scope.store.claim(scope.place, arrival.fingerprint.id, this.#timeoutMs + CLAIM_MARGIN_MS);
    if (!release) return ASKING;
    try {
      // Another node may have finished between the first look and the claim.
      const question = await this.#resolveOrAsk(scope, arrival);
      if (!('draft' in question)) return question;
      const delay = scope.shared.limits.startSynthesis(scope.place, question.view.all.filter(isWaiting).length);
      if (delay) return delay;
      const answer = await this.#answer(scope, arrival, question.draft);
      if (this.#closing.signal.aborted) return CLOSING;
      return await resolve(scope, arrival, { answer });
    } finally {
      await release();
    }
  }

  /** A model that fails leaves the deterministic proposal, with a note of why. */
  async #answer(
    { shared: { contract, policy } }: Scope,
    { payload, peers }: Arrival,
    draft: Draft,
  ): Promise<ResolveOptions['answer']> {
    const { shape } = draft.stored.rule;
    const asked = `A model was asked. Key names redacted from its request: ${countRedacted(shape)}.`;
    const request = requestFor(
      shape,
      plainSchema(contract),
      draft.proposal,
      openTargets(draft.proposal, policy.threshold),
    );
    try {
      const choices = verifyAnswer(await this.#ask(request), shape, contract);
      return (proposal, view) => {
        const repaired = view.all.flatMap(({ rule }) => (rule.id === proposal.basedOn ? rule : []));
        const merged = applyAnswer(proposal, choices, openTargets(proposal, policy.threshold), (options) =>
          propose(shape, contract, repaired, {
            ...options,
            sample: payload.value,
            peers: peers?.map(({ value }) => value),
          }),
        );
        if (merged) return { proposal: merged, model: this.#synthesizer.name ?? 'custom', notes: [asked] };
        return { proposal, notes: [asked, 'The model filled none of the open targets.'] };
      };
    } catch (error) {
      const { code, message } = describeError(error);
      const notes = [asked, code === 'internal_error' ? `The model failed. ${message}` : message];
      return (proposal) => ({ proposal, notes });
    }
  }

  /** The time-out holds also for a synthesizer that ignores its signal. */
  async #ask(request: SynthesisRequest): Promise<unknown> {
    const asking = new AbortController();
    const signal = AbortSignal.any([asking.signal, this.#closing.signal]);
    const timeUp = sleep(this.#timeoutMs, undefined, { signal }).then(() => {
      throw new DriftgateError('model_timeout', `The model gave no answer within ${this.#timeoutMs} ms.`);
    });
    try {
      return await Promise.race([timeUp, (async () => this.#synthesizer.synthesize(request, signal))()]);
    } finally {
      asking.abort();
    }
  }
}

// What a model is asked

/** A larger shape is left to a person: its prompt would be slow and dear, and a sender chooses its size. */
const MAX_SKELETON_PATHS = 2000;

/**
 * Whether a required target is empty or a guess is doubtful. An empty optional target alone is no reason to ask, since
 * a model's hand in a rule sends it to review; nor is a bad value, which no new rule may get round.
 */
function needsModel({ stored, proposal, trial }: Draft, threshold: number): boolean {
  if (stored.unnamed || stored.rule.shape.length > MAX_SKELETON_PATHS) return false;
  const lacksRequired = proposal.unresolved.length > 0 && trial.errors.length > 0 && lacksMembersOnly(trial);
  return lacksRequired || doubtfulTargets(proposal, threshold).length > 0;
}

function openTargets(proposal: Proposal, threshold: number): string[] {
  return [
    ...new Set([...proposal.unresolved.filter((target) => !isInput(target)), ...doubtfulTargets(proposal, threshold)]),
  ].sort();
}

function requestFor(shape: Shape, schema: Schema, proposal: Proposal, open: string[]): SynthesisRequest {
  const request = { skeleton: skeletonOf(shape), schema, resolved: settled(proposal.fields, open), unresolved: open };
  return structuredClone(request);
}

function countRedacted(shape: Shape): number {
  return shape.filter(({ path }) => redactPath(path).endsWith(`/${REDACTED}`)).length;
}

/** The contract does not describe an expression's inputs, so a model could tell nothing of them. */
function doubtfulTargets({ links }: Proposal, threshold: number): string[] {
  return links
    .filter(({ target, confidence }) => confidence < threshold && !isInput(target))
    .map(({ target }) => target);
}

/** Sorted anew, as even the order of redacted keys would tell something of them. */
function skeletonOf(shape: Shape): Shape {
  const merged = new Map<string, Marker[]>();
  for (const { path, types } of shape) {
    const shown = redactPath(path);
    merged.set(shown, [...new Set([...(merged.get(shown) ?? []), ...types])].sort());
  }
  return [...merged].map(([path, types]) => ({ path, types })).sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** Nothing that a person wrote leaves: no constant, table of codes or expression. */
function settled(fields: readonly Field[], open: readonly string[], scope = ''): Field[] {
  return fields
    .filter(({ to }) => !open.includes(scope + to))
    .map((field) => {
      const node = nodeOf(field);
      const pointer = 'pointer' in node ? redactPointer(node.pointer) : undefined;
      const inner = node.kind === 'list' ? settled(node.members, open, `${scope}${node.to}/${WILDCARD}`) : undefined;
      return bind({ to: node.to }, { pointer, cast: field.cast, inner });
    });
}

function redactPointer(pointer: string): string {
  return segmentsOf(pointer)
    .map((segment) => (segment === '0' ? '/0' : redactPath(`/${segment}`)))
    .join('');
}
