import { z } from 'zod';
import type { Engine } from '../../engine/engine.js';
import { unseenWarnings } from '../../engine/lifecycle/rule-document.js';
import { freedBy } from '../../engine/rules/effects.js';
import { eventsSchema } from '../../engine/rules/event-types.js';
import { hideKeys, pathHider } from '../../engine/rules/hidden-keys.js';
import { diffFields } from '../../engine/rules/mappings.js';
import { RULE_STATES, type Rule, ruleNotFound } from '../../engine/rules/rule.js';
import { readPayload } from '../../formats/payload.js';
import { eventTypesOf } from '../../gateway/inputs/arrivals.js';
import { providerOf } from '../../gateway/inputs/http/settings.js';
import { viewOf } from '../../gateway/inputs/view.js';
import { eventOf, findRoute, type Route } from '../../gateway/route.js';
import type { GatewayStore } from '../../gateway/store.js';
import type { Page } from '../../json/page.js';
import { diffShapes } from '../../shape/diff.js';
import type { Shape } from '../../shape/shape.js';
import { answers, answersPage, paging } from '../http/answers.js';
import type { App } from '../http/app.js';
import { requirePermission } from '../http/guard.js';
import { Refusal } from '../http/refusal.js';
import { onlyRoutedType } from '../rule-files.js';
import type { Services } from '../services.js';
import { time, word } from './query.js';
import { correctRule, findingsOf } from './rules-evidence.js';
import { previewRule } from './rules-preview.js';
import { offerReplay, replayChanged } from './rules-replay.js';
import {
  previewSchema,
  type RuleChangeView,
  type RuleDetailView,
  type RuleView,
  replaySchema,
  ruleChangeSchema,
  ruleDetailSchema,
  ruleSchema,
} from './rules-views.js';

/** A sample may be as large as a payload, and a shape nearly so. */
const BODY_LIMIT = 32 * 2 ** 20;
const MAX_TRIED_MESSAGES = 1000;
/** The console shows a generated id by its first digits. */
const SHORT_ID = /^rule_[0-9a-f]{6,19}$/;

const READ = { permission: 'read' } as const;
const REVIEW = { permission: 'review' } as const;

const state = z.enum(RULE_STATES);
const params = z.object({ id: word });
const place = { contract: word.optional(), scope: word.optional() };
const inferredCasts = z.array(z.string()).optional();

const events = eventsSchema.optional().describe('The event types that the rule is for. `*` stands for any text.');

export const changeStart = time
  .transform((at) => new Date(at).toISOString())
  .optional()
  .describe('When the change of meaning began that the rule undoes, if the evidence has it wrong.');

const expectation = {
  from: state.optional().describe('The state that the rule is believed to be in. In any other, the answer is 409.'),
  restore: z.boolean().default(false).describe('Goes ahead although another rule has replaced this one.'),
};

const listQuery = z.strictObject({
  ...place,
  state: z
    .string()
    .transform((text) => text.split(','))
    .pipe(z.array(state))
    .optional()
    .describe('One state, or several with commas between them.'),
  holding: z.stringbool().optional().describe('Only the rules that have messages behind them, all on one page.'),
  ...paging,
});

const newRule = z.strictObject({
  fields: z.array(z.unknown()).describe('An SML field list.'),
  replaces: word.optional().describe('A rule to retire in favour of this one, which takes its shape unless given one.'),
  ...place,
  message: word.optional().describe('A stored message whose shape the rule is for.'),
  sample: z.strictObject({ body: z.string(), mediaType: z.string().default('application/json') }).optional(),
  shape: z.array(z.unknown()).optional(),
  source: word.optional().describe('The fingerprint of `shape`, where some of its keys are redacted.'),
  ...expectation,
  events,
  since: changeStart,
  state: state.exclude(['retired']).optional(),
  notes: z.array(z.string().max(1000)).max(20).optional(),
  inferredCasts,
});

const previewBody = z.strictObject({
  fields: z.array(z.unknown()).optional().describe("By default the rule's own."),
  rule: word.optional().describe('Tries the messages behind this rule.'),
  ...place,
  events,
  messages: z.array(word).min(1).max(MAX_TRIED_MESSAGES).optional(),
  limit: z.int().min(0).max(MAX_TRIED_MESSAGES).default(20).describe('How many of the tried messages are shown.'),
  tries: z
    .int()
    .min(1)
    .max(MAX_TRIED_MESSAGES)
    .default(MAX_TRIED_MESSAGES)
    .describe("How many of a rule's messages are tried."),
  inferredCasts,
});

const replayPage = z.strictObject({ cursor: word.optional() });

export function ruleRoutes(api: App, services: Services): void {
  const { engine } = services;

  api.get(
    '/rules',
    {
      config: READ,
      schema: { summary: 'List rules, newest first', querystring: listQuery, response: answersPage(ruleSchema) },
    },
    async ({ query }) => ({ data: await list(services, query) }),
  );

  api.get(
    '/rules/:id',
    {
      config: READ,
      schema: {
        summary: 'Show a rule, and how it differs from the one before',
        params,
        response: answers(ruleDetailSchema),
      },
    },
    async ({ params }) => ({ data: await detail(services, await findRule(engine, params.id)) }),
  );

  api.post(
    '/rules/:id/transition',
    {
      config: REVIEW,
      schema: {
        summary: "Change a rule's state. To activate it releases the messages that it holds",
        params,
        body: z.strictObject({ state, ...expectation, events, reason: z.string().trim().max(1000).optional() }),
        response: answers(ruleChangeSchema),
      },
    },
    async ({ params, body: { state, reason, events: event, ...expected }, actor }) => {
      const rule = await findRule(engine, params.id);
      const move = (): Promise<Rule> => engine.transition(rule.id, state, actor, reason, { ...expected, event });
      return { data: await changeRule(services, move, rule) };
    },
  );

  api.post(
    '/rules/:id/correct',
    {
      config: REVIEW,
      schema: {
        summary: 'Give a waiting rule the conversions that its evidence suggests, and activate it',
        params,
        response: answers(ruleChangeSchema),
      },
    },
    async ({ params, actor }) => {
      const rule = await findRule(engine, params.id);
      return { data: await changeRule(services, () => correctRule(services, rule, actor)) };
    },
  );

  api.post(
    '/rules',
    {
      config: REVIEW,
      bodyLimit: BODY_LIMIT,
      schema: { summary: "Add a person's rule", body: newRule, response: answers(ruleChangeSchema) },
    },
    async ({ body, actor }) => ({ data: await changeRule(services, () => add(services, body, actor)) }),
  );

  api.post(
    '/rules/preview',
    {
      config: READ,
      schema: { summary: 'Try fields on stored messages', body: previewBody, response: answers(previewSchema) },
    },
    async ({ body, role, actor }, reply) => {
      // An expression could spell out a masked value.
      if (body.fields) requirePermission(role, 'review');
      const rule = body.rule === undefined ? undefined : await findRule(engine, body.rule);
      const { contract, scope } = rule ?? body;
      if (contract === undefined || !(rule ?? body.messages)) {
        throw new Refusal(400, 'messages_required', 'Name a rule, or a contract and the messages to try.');
      }
      const isAbandoned = (): boolean => reply.raw.destroyed;
      return { data: await previewRule(services, { ...body, rule, contract, scope, actor, isAbandoned }) };
    },
  );

  api.get(
    '/rules/:id/replay',
    {
      config: READ,
      schema: {
        summary: 'Show the delivered messages whose output a correction changes',
        params,
        querystring: replayPage,
        response: answers(replaySchema),
      },
    },
    async ({ params, query }) => ({
      data: await offerReplay(services, await findRule(engine, params.id), query.cursor),
    }),
  );

  api.post(
    '/rules/:id/replay',
    {
      config: { permission: 'replay' },
      schema: {
        summary: 'Replay the delivered messages whose output a correction changes',
        params,
        body: replayPage.nullish(),
        response: answers(replaySchema),
      },
    },
    async ({ params, body, actor }) => ({
      data: await replayChanged(services, await findRule(engine, params.id), actor, body?.cursor),
    }),
  );
}

async function findRule(engine: Engine, id: string): Promise<Rule> {
  const whole = await engine.getRule(id);
  if (whole) return whole;
  const [rule, another] = SHORT_ID.test(id) ? (await engine.listRules({ idPrefix: id, limit: 2 })).items : [];
  if (another) throw new Refusal(400, 'ambiguous_id', 'Several rules have an id that starts so. Give more of it.');
  if (!rule) throw ruleNotFound();
  return rule;
}

/** The rules that have messages behind them, and how to show any rule with those. */
async function backlog(store: GatewayStore): Promise<{ holders: string[]; view(rule: Rule): RuleView }> {
  const groups = (await store.reports.waiting()).filter(({ status }) => status !== 'received');
  return {
    holders: [...new Set(groups.flatMap(({ rule }) => rule ?? []))],
    view(rule) {
      const own = groups.filter((group) => group.rule === rule.id);
      const awaitsEvidence = rule.state !== 'active' && own.some(({ waiting }) => waiting);
      return { ...hideKeys(rule), waiting: own.reduce((sum, { count }) => sum + count, 0), awaitsEvidence };
    },
  };
}

async function list(
  { engine, store }: Pick<Services, 'engine' | 'store'>,
  query: z.output<typeof listQuery>,
): Promise<Page<RuleView>> {
  const { state: states, holding, ...filter } = query;
  const { holders, view } = await backlog(store);
  if (!holding) {
    const { items, nextCursor } = await engine.listRules({ ...filter, states });
    return { items: items.map(view), nextCursor };
  }
  const isWanted = ({ contract, scope, state }: Rule): boolean =>
    contract === (filter.contract ?? contract) &&
    scope === (filter.scope ?? scope) &&
    (states?.includes(state) ?? true);
  const rules = await Promise.all(holders.map((id) => engine.getRule(id)));
  const items = rules.flatMap((rule) => (rule && isWanted(rule) ? view(rule) : []));
  return {
    items: items.sort((a, b) => b.provenance.createdAt.localeCompare(a.provenance.createdAt)),
    nextCursor: null,
  };
}

async function detail(services: Pick<Services, 'engine' | 'gateway' | 'store'>, stored: Rule): Promise<RuleDetailView> {
  const { engine, store } = services;
  const rule = (await backlog(store)).view(stored);
  const base = rule.basedOn === null ? undefined : await engine.getRule(rule.basedOn);
  const findings = await findingsOf(services, stored);
  // A link's reasons have the counts of the time when it was made, and the findings have them as of now.
  const countless = (sentence: string): string => sentence.replace(/\d+/g, '');
  const found = new Set(findings.flatMap(({ sentences }) => sentences.map(countless)));
  const hide = pathHider([...stored.shape, ...(base?.shape ?? [])]);
  const previous = base ? hideKeys(base) : null;
  return {
    ...rule,
    links: rule.links.map((link) => ({
      ...link,
      reasons: link.reasons.filter((reason) => !found.has(countless(reason))),
    })),
    findings: findings.map((finding) => ({
      ...finding,
      source: hide(finding.source),
      previous: hide(finding.previous),
    })),
    history: await engine.history(rule.id),
    previous,
    diff: {
      shape: diffShapes(previous?.shape ?? [], rule.shape),
      fields: diffFields(previous?.fields ?? [], rule.fields),
    },
  };
}

/** Adds a rule, or moves the one that is given as it was before, and tells what followed from that. */
export async function changeRule(
  services: Pick<Services, 'engine' | 'gateway'>,
  make: () => Promise<Rule>,
  before?: Rule,
): Promise<RuleChangeView> {
  const waiting = await services.gateway.messages.waitingByRule();
  const rule = await make();
  const effects = rule.effects?.slice(before?.effects?.length) ?? [];
  const freed = [...freedBy(effects), ...(rule.state === 'active' || rule.state === 'retired' ? [rule.id] : [])];
  const isHeldAgain = !before && rule.state !== 'active';
  return {
    ...hideKeys(rule),
    released: isHeldAgain ? 0 : freed.reduce((sum, id) => sum + (waiting.get(id) ?? 0), 0),
    warnings: unseenWarnings(rule.fields, [rule.shape]),
    effects,
    replay: await offerReplay(services, rule),
  };
}

async function add(
  { engine, gateway, config }: Pick<Services, 'engine' | 'gateway' | 'config'>,
  body: z.output<typeof newRule>,
  actor: string,
): Promise<Rule> {
  const message = body.message === undefined ? undefined : await gateway.messages.find(body.message);
  const replaced = body.replaces === undefined ? undefined : await findRule(engine, body.replaces);
  const known = replaced ?? message;
  const contract = body.contract ?? known?.contract;
  if (contract === undefined) throw new Refusal(400, 'contract_required', 'Name a contract, or a rule to replace.');

  const used = config.scopesOf(contract);
  const scope = body.scope ?? known?.scope ?? (used.length === 1 ? used[0] : undefined);
  // A rule in a scope that no route has would be accepted, and never run.
  const scopes = new Set([
    ...used,
    ...Object.values(config.sources).flatMap(({ routes }) => routes.map((route) => route.scope)),
  ]);
  if (!known?.scope && !scopes.has(scope ?? '') && engine.contracts.some(({ id }) => id === contract)) {
    throw new Refusal(400, 'invalid_scope', `Name the scope of a route: ${[...scopes].join(', ')}.`);
  }
  const sample = message
    ? await gateway.inspector.sample(message.id)
    : body.sample && { ...body.sample, event: typeOfSample(config, { contract, scope }, body.sample) };
  const event = body.events ?? (known ? undefined : onlyRoutedType(config.sources, { contract, scope }));
  return engine.addRule(contract, {
    ...body,
    scope,
    event,
    sample,
    replaces: replaced?.id,
    correctsSince: body.since,
    shape: body.shape as Shape | undefined,
    actor,
  });
}

/** The event type that a sample would have, if it were sent to a source that would take it to this contract and scope. */
function typeOfSample(
  { sources }: Services['config'],
  { contract, scope }: { contract: string; scope?: string },
  sample: { body: string; mediaType: string },
): string | undefined {
  const isForRule = (route?: Route): boolean => route?.contract === contract && route.scope === scope;
  for (const { verify, ...source } of Object.values(sources)) {
    if (!verify || source.rows || !source.routes.some(isForRule)) continue;
    const { value } = readPayload(sample.body, sample.mediaType, { table: source.table });
    const types = eventTypesOf(providerOf({ ...source, verify }), viewOf({}, value));
    const route = findRoute(source.routes, types);
    if (isForRule(route)) return eventOf(route, types);
  }
  return undefined;
}
