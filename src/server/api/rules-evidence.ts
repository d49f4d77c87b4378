// The evidence for a rule that waits, and the edit that it suggests.
import { Masking } from '../../capture/masking.js';
import { suggestFor } from '../../engine/rules/conversions.js';
import type { Rule } from '../../engine/rules/rule.js';
import { readPayload } from '../../formats/payload.js';
import type { Finding } from '../../healing/evidence/report.js';
import type { Json } from '../../json/json.js';
import { Refusal } from '../http/refusal.js';
import type { Services } from '../services.js';

type Parts = Pick<Services, 'engine' | 'gateway'>;

/** The most messages from each side of a change that are read for their codes, and the largest. */
const READ = { messages: 200, bytes: 2 ** 20 };

/** The evidence keeps no code, so a table of them is spelt out from the stored messages, with their secrets masked. */
export async function findingsOf({ engine, gateway }: Parts, rule: Rule): Promise<readonly Finding[]> {
  const findings = await engine.findings(rule.id);
  if (!rule.basedOn || findings.every(({ conversion }) => conversion?.kind !== 'codes')) return findings;
  const payloads: Json[] = [];
  for (const id of [rule.id, rule.basedOn]) {
    const { items } = await gateway.messages.list({ rule: id, limit: READ.messages });
    for (const message of items.filter(({ size }) => size <= READ.bytes)) {
      const { payload, body, mediaType, table } = await gateway.inspector.sample(message.id);
      payloads.push(new Masking((payload ?? readPayload(body, mediaType, { table })).value).payload);
    }
  }
  return engine.findings(rule.id, payloads);
}

/** Replaces a rule that waits with one that has each conversion that its evidence suggests. */
export async function correctRule(parts: Parts, rule: Rule, actor: string): Promise<Rule> {
  let { fields } = rule;
  const notes: string[] = [];
  for (const finding of rule.state === 'active' ? [] : await findingsOf(parts, rule)) {
    const suggestion = suggestFor(finding, fields);
    fields = suggestion?.fields ?? fields;
    if (suggestion) notes.push(finding.sentences.at(-1) as string);
  }
  if (notes.length === 0) {
    throw new Refusal(400, 'no_correction', 'The evidence suggests no conversion. Edit the rule, or activate it.');
  }
  return parts.engine.addRule(rule.contract, { replaces: rule.id, from: rule.state, fields, notes, actor });
}
