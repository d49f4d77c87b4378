// Changes of meaning under the same shape: what the evidence shows of each, and the two answers that a person can give.
import { z } from 'zod';
import type { MeaningChange } from '../../engine/evidence/evidence-store.js';
import { type Suggestion, suggestFor } from '../../engine/rules/conversions.js';
import { exactness, NO_TYPE, patternsOf } from '../../engine/rules/event-types.js';
import { pathHider } from '../../engine/rules/hidden-keys.js';
import type { Rule } from '../../engine/rules/rule.js';
import { readsOf } from '../../mapping/nodes.js';
import { answers } from '../http/answers.js';
import type { App } from '../http/app.js';
import { Refusal } from '../http/refusal.js';
import type { Services } from '../services.js';
import { word } from './query.js';
import { changeRule, changeStart } from './rules.js';
import { predecessorsOf } from './rules-replay.js';
import { conversionSchema, plotSchema, ruleChangeSchema } from './rules-views.js';

type Parts = Pick<Services, 'engine' | 'gateway'>;

export interface ChangeView extends MeaningChange {
  /** How many messages it holds. */
  readonly held: number;
  /** The active rule that reads the source. */
  readonly rule: string | null;
  /** What correcting it in one step would do. Null where a person has to edit the rule. */
  readonly correction: string | null;
}

const MAX_ACTIVE_RULES = 1000;

const params = z.object({ id: word });
const reason = z.string().trim().max(1000).optional();

const changeSchema = z.object({
  id: z.string(),
  contract: z.string(),
  scope: z.string(),
  event: z.string().optional(),
  state: z
    .enum(['waiting', 'stopped'])
    .describe('One that is waiting ends by itself if the next payloads are ordinary.'),
  kind: z.string(),
  message: z.string(),
  target: z.string(),
  source: z.string(),
  swappedWith: z.string().optional(),
  rules: z.array(z.string()).describe('The rules that have read payloads since it began.'),
  rule: z.string().nullable().describe('The active rule that reads the source.'),
  since: z.string().describe('When it began.'),
  stoppedAt: z.string().describe('When payloads began to be held.'),
  held: z.int(),
  slipped: z.int().describe('How many messages were delivered between the two times.'),
  plot: plotSchema,
  conversion: conversionSchema.optional(),
  correction: z.string().nullable().describe('What correcting it in one step would do.'),
});

export function changeRoutes(api: App, parts: Parts): void {
  const { engine } = parts;

  api.get(
    '/changes',
    {
      config: { permission: 'read' },
      schema: {
        summary: 'List the changes of meaning that hold messages, newest first',
        querystring: z.strictObject({ contract: word.optional(), scope: word.optional() }),
        response: answers(z.object({ items: z.array(changeSchema) })),
      },
    },
    async ({ query }) => {
      const changes = await engine.listChanges(query);
      return { data: { items: await Promise.all(changes.map((change) => view(parts, change))) } };
    },
  );

  api.get(
    '/changes/:id',
    {
      config: { permission: 'read' },
      schema: { summary: 'Show a change of meaning, with its evidence', params, response: answers(changeSchema) },
    },
    async ({ params }) => ({ data: await view(parts, await find(parts, params.id)) }),
  );

  api.post(
    '/changes/:id/accept',
    {
      config: { permission: 'review' },
      schema: {
        summary: 'Take the new behaviour for right, and release the messages that it holds',
        params,
        body: z.strictObject({ reason }).nullish(),
        response: answers(z.object({ released: z.int() })),
      },
    },
    async ({ params, body, actor }) => {
      const { id, held } = await view(parts, await find(parts, params.id));
      await engine.acceptChange(id, actor, body?.reason);
      return { data: { released: held } };
    },
  );

  api.post(
    '/changes/:id/correct',
    {
      config: { permission: 'review' },
      schema: {
        summary: 'Give the rule the suggested conversion, and offer a replay of what slipped through',
        params,
        body: z.strictObject({ reason, since: changeStart }).nullish(),
        response: answers(ruleChangeSchema),
      },
    },
    async ({ params, body, actor }) => {
      const change = await find(parts, params.id);
      const { rule, suggestion } = await readerOf(parts, change);
      if (!rule || !suggestion) {
        throw new Refusal(
          400,
          'no_correction',
          'The evidence suggests no conversion. Edit the rule, or accept the change.',
        );
      }
      const notes = [`It undoes a change of meaning: ${change.message}`, ...(body?.reason ? [body.reason] : [])];
      // The evidence speaks of one event type, so the rule stays as it is for its others.
      const hasOtherTypes = patternsOf(rule).some((type) => type !== NO_TYPE && type !== change.event);
      const { id, scope, shape, source, inferredCasts } = rule;
      const place = hasOtherTypes
        ? { scope, shape, source, inferredCasts, event: change.event ?? NO_TYPE }
        : { replaces: id, from: 'active' as const };
      const add = (): Promise<Rule> =>
        engine.addRule(rule.contract, {
          ...place,
          fields: suggestion.fields,
          notes,
          actor,
          correctsSince: body?.since,
        });
      return { data: await changeRule(parts, add) };
    },
  );
}

async function find({ engine }: Parts, id: string): Promise<MeaningChange> {
  const change = (await engine.listChanges()).find((change) => change.id === id);
  if (change) return change;
  throw new Refusal(404, 'change_not_found', 'There is no open change with this id. It may have been settled.');
}

/** The oldest is corrected, since its repairs inherit from it. */
async function readerOf({ engine }: Parts, change: MeaningChange): Promise<{ rule?: Rule; suggestion?: Suggestion }> {
  const { contract, scope, rules } = change;
  const { items } = await engine.listRules({ contract, scope, states: ['active'], limit: MAX_ACTIVE_RULES });
  for (const rule of items.toReversed()) {
    const versions = [rule.id, ...(await predecessorsOf(engine, rule)).map((earlier) => earlier.rule)];
    const isReader = exactness(rule, change.event ?? NO_TYPE) >= 0 && versions.some((id) => rules.includes(id));
    if (isReader && readsOf(rule.fields, rule.shape).some(({ path }) => path === change.source)) {
      return { rule, suggestion: suggestFor(change, rule.fields) };
    }
  }
  return {};
}

async function view(parts: Parts, change: MeaningChange): Promise<ChangeView> {
  const { id, source, swappedWith } = change;
  const { rule, suggestion } = await readerOf(parts, change);
  const hide = pathHider(rule?.shape ?? []);
  return {
    ...change,
    source: hide(source),
    swappedWith: swappedWith && hide(swappedWith),
    held: await parts.gateway.messages.count({ change: id, status: 'held' }),
    rule: rule?.id ?? null,
    correction: suggestion?.words ?? null,
  };
}
