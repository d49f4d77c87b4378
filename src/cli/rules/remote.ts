// What the rule commands ask of a running gateway, and those that only list, show, move or replay.
import type { Contract } from '../../contract/contract.js';
import type { Expectation } from '../../engine/lifecycle/requests.js';
import { toEditableDocument } from '../../engine/lifecycle/rule-document.js';
import type { Rule, RuleState } from '../../engine/rules/rule.js';
import type { Page } from '../../json/page.js';
import type { RehearsalView } from '../../server/api/message-views.js';
import type { ReplayView, RuleChangeView, RuleDetailView, RuleView } from '../../server/api/rules-views.js';
import { printRehearsal } from '../messages/print.js';
import { type Api, type ApiOptions, connect } from '../shared/api.js';
import { counted, print, printJson, printPage, printTable } from '../shared/output.js';
import { formatDocument } from './files.js';
import { printBlocked, printChange, printDetail, printList } from './print.js';

export interface Options extends ApiOptions {
  readonly json?: boolean;
  readonly contract?: string;
  readonly scope?: string;
}

export function rulePath(id: string): string {
  return `/api/rules/${encodeURIComponent(id)}`;
}

/** Every page of the gateway's rules, oldest first. */
export async function allRules(api: Api, filter: Record<string, string | undefined>): Promise<Rule[]> {
  const rules: Rule[] = [];
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page: Page<RuleView> = await api.get('/api/rules', { ...filter, limit: 200, cursor });
    rules.push(...page.items);
    cursor = page.nextCursor;
  }
  return rules.reverse();
}

export async function fetchContract(api: Api, contractId: string): Promise<Contract> {
  const { shiprtcl, id, schema, mapHints, singletons } = await api.get<Contract>(
    `/api/contracts/${encodeURIComponent(contractId)}`,
  );
  return { shiprtcl, id, schema, mapHints, singletons };
}

export async function list(
  options: Options & { state?: string; quiet?: boolean; limit: string; cursor?: string },
): Promise<void> {
  const { contract, scope, state, limit, cursor } = options;
  const page = await connect(options).get<Page<RuleView>>('/api/rules', { contract, scope, state, limit, cursor });
  printPage(page, options.quiet ? (rules) => printTable(rules.map(({ id }) => [id])) : printList, options);
}

export async function show(id: string, options: Options & { document?: boolean }): Promise<void> {
  const detail = await connect(options).get<RuleDetailView>(rulePath(id));
  if (options.document) return print(formatDocument(toEditableDocument(detail)));
  return options.json ? printJson(detail) : printDetail(detail, options);
}

export async function move(
  id: string,
  state: RuleState,
  options: Options & Expectation & { reason?: string; event?: string[] },
): Promise<void> {
  const { reason, event: events, from, restore } = options;
  const body = { state, reason, events, from, restore };
  const changed = await connect(options).post<RuleChangeView>(`${rulePath(id)}/transition`, body);
  return options.json ? printJson(changed) : printChange(changed, options);
}

export async function correct(id: string, options: Options): Promise<void> {
  const changed = await connect(options).post<RuleChangeView>(`${rulePath(id)}/correct`, {});
  return options.json ? printJson(changed) : printChange(changed, options);
}

export async function replay(id: string, options: Options & { dryRun?: boolean }): Promise<void> {
  const api = connect(options);
  const path = `${rulePath(id)}/replay`;
  const total = { count: 0, blocked: 0, compared: 0, items: [] as readonly RehearsalView[] };
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page: ReplayView = await (options.dryRun ? api.get(path, { cursor }) : api.post(path, { cursor }));
    for (const name of ['count', 'blocked', 'compared'] as const) total[name] += page[name];
    if (total.items.length === 0) total.items = page.items;
    cursor = page.nextCursor;
  }
  if (options.json) return printJson(total);
  if (options.dryRun) total.items.forEach(printRehearsal);
  print(
    `${options.dryRun ? 'Would replay' : 'Replaying'} ${counted(total.count, 'message')}, of ${total.compared} compared.`,
  );
  printBlocked(total.blocked);
}
