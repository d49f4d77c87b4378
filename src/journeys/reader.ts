import { z } from 'zod';
import { DriftgateError } from '../json/error.js';
import { type Page, type Paging, toPage } from '../json/page.js';
import type { Keyring } from '../keyring/keyring.js';
import type { Tokenizer } from './identifiers.js';
import { presentEvent, presentJourney, presentListed, presentStep } from './present.js';
import type { Access, JourneyFilter, JourneyStore, Window } from './store.js';
import type { EventView, JourneyView, ListedView, StepView } from './views.js';

const listPosition = z.tuple([z.int(), z.string().regex(/^[^\0]+$/)]);
const timelinePosition = z.tuple([z.int(), z.int32()]);

/** Reads journeys. What is out of reach is answered exactly like what does not exist. */
export class JourneyReader {
  readonly #store: JourneyStore;
  readonly #keyring: Keyring;
  readonly #tokenize: Tokenizer;

  constructor(store: JourneyStore, keyring: Keyring, tokenize: Tokenizer) {
    this.#store = store;
    this.#keyring = keyring;
    this.#tokenize = tokenize;
  }

  async event(access: Access, id: string): Promise<EventView> {
    const [event] = await this.#store.events(access, [id]);
    const [journey] = event ? await this.#store.journeys(access, [event.journeyId]) : [];
    if (!event || !journey) throw notFound('event');
    return presentEvent(this.#keyring, event, journey);
  }

  async journey(access: Access, id: string): Promise<JourneyView> {
    const [journey] = await this.#store.journeys(access, [id]);
    if (!journey) throw notFound('journey');
    return presentJourney(this.#keyring, journey);
  }

  async timeline(access: Access, id: string, paging: Paging): Promise<Page<StepView>> {
    const steps = await this.#store.timeline(access, id, windowOf(paging, timelinePosition));
    if (!steps) throw notFound('journey');
    const page = toPage(steps, paging.limit, (step) => cursorOf(step.timestamp, step.position));
    return { ...page, items: page.items.map(presentStep) };
  }

  async list(access: Access, filter: JourneyFilter, paging: Paging): Promise<Page<ListedView>> {
    const journeys = await this.#store.list(access, filter, windowOf(paging, listPosition));
    const page = toPage(journeys, paging.limit, ({ id, summary }) => cursorOf(summary.lastStep.at, id));
    return { ...page, items: page.items.map((journey) => presentListed(this.#keyring, journey)) };
  }

  /** Finds by an entity id, an alias, or a journey, trace, span, message or correlation id. */
  search(access: Access, value: string, filter: JourneyFilter, paging: Paging): Promise<Page<ListedView>> {
    const identifier = { journeyId: value, token: this.#tokenize(access.project, value) };
    return this.list(access, { ...filter, identifier }, paging);
  }
}

export function notFound(what: 'event' | 'journey'): DriftgateError {
  return new DriftgateError('not_found', `There is no such ${what}. Check its id, project and environment.`);
}

function cursorOf(...position: (string | number)[]): string {
  return Buffer.from(JSON.stringify(position)).toString('base64url');
}

function windowOf<Position>({ limit, cursor }: Paging, position: z.ZodType<Position>): Window<Position> {
  try {
    const after = cursor ? position.parse(JSON.parse(Buffer.from(cursor, 'base64url').toString())) : undefined;
    return { limit: limit + 1, after };
  } catch {
    throw new DriftgateError('invalid_cursor', 'The cursor is not valid. Pass the nextCursor of an earlier page.');
  }
}
