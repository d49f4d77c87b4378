import type { Engine } from '../../engine/engine.js';
import type { AuditEvent } from '../../engine/events.js';
import { type RowEngine, resolveHeader } from '../../engine/rows.js';
import type { Row } from '../../formats/table/row.js';
import { DriftgateError } from '../../json/error.js';
import type { Content, Origin, Verdict } from '../message.js';
import { eventOf, findRoute, type Route, type Source } from '../route.js';
import type { Reader } from './readers.js';
import type { Opened } from './reading.js';
import type { FileStore, MintedTerms } from './store.js';

const PART_OF_ATOMIC = {
  path: '',
  message: 'This source takes a file whole or not at all, and these are only its refused rows. Send the whole file.',
};

export interface Examiner {
  readonly engine: RowEngine & Pick<Engine, 'listRules'>;
  readonly files: Pick<FileStore, 'terms'>;
  readonly secret: Uint8Array;
}

/** What is to become of a file. Its rows become messages only when the status is `split`. */
export interface Examination extends Pick<Opened, 'returned'> {
  readonly verdict: Verdict;
  /** The row that its header was resolved with. */
  readonly sample?: Row;
  /** Whether the reader can now check its rows. */
  readonly isCheckable?: boolean;
  readonly retryAfterMs?: number;
  /** The engine's, to commit with the verdict. */
  readonly events?: readonly AuditEvent[];
}

/** Opens a file in the reader, and makes the checks that concern it as a whole. A `preview` makes no rule and no event. */
export async function examine(
  examiner: Examiner,
  reader: Reader,
  source: Source,
  file: Origin,
  content: Content,
  mode?: 'preview',
): Promise<Examination> {
  const route = findRoute(source.routes, content.envelope.eventTypes);
  if (!route) return { verdict: { status: 'ignored' } };
  const place = route.contract === undefined ? {} : { contract: route.contract, scope: route.scope };
  try {
    const found = await openAndResolve(examiner, reader, source, route, file, content, mode);
    const verdict = { ...place, ...found.verdict };
    if (!source.atomic || verdict.status !== 'split') return { ...found, verdict };
    if (found.returned) return { ...found, verdict: { ...verdict, status: 'quarantined', errors: [PART_OF_ATOMIC] } };
    const { errors } = await reader('tally', []);
    // The verdict names no rule, because it is the sender who must act.
    return { ...found, verdict: errors.length > 0 ? { ...verdict, status: 'held', rule: undefined, errors } : verdict };
  } catch (error) {
    if (!(error instanceof DriftgateError) || !isFaultOfFile(error)) throw error;
    return {
      verdict: { ...place, status: 'quarantined', errors: [{ path: '', message: error.message }, ...error.details] },
    };
  }
}

function isFaultOfFile({ code }: DriftgateError): boolean {
  return code !== 'internal_error' && code !== 'reader_stopped' && !code.startsWith('store_');
}

async function openAndResolve(
  { engine, files, secret }: Examiner,
  reader: Reader,
  source: Source,
  route: Route,
  { id, source: name, receivedAt }: Origin,
  content: Content,
  mode?: 'preview',
): Promise<Examination> {
  const { mediaType, eventTypes } = content.envelope;
  const { scope } = route;
  const contract = engine.contracts.find((known) => known.id === route.contract);
  const event = eventOf(route, eventTypes);
  const opening = {
    body: content.packed ?? content.body,
    mediaType,
    // With the source and the route in the secret, equal rows of another source or route get other digests.
    secret: JSON.stringify([Buffer.from(secret).toString('hex'), name, route.contract, route.to.toSorted()]),
  };
  const verdictOn = ({ rowCount: rows, problems: errors }: Opened): Verdict =>
    errors.length > 0 ? { status: 'quarantined', errors, rows } : { status: 'split', rows };

  if (source.importContract) {
    const opened = await reader('open', {
      ...opening,
      imported: { verified: source.importContract, receivedAt, contract: route.when ? undefined : contract },
    });
    return { verdict: verdictOn(opened), returned: opened.returned, isCheckable: opened.problems.length === 0 };
  }
  if (!contract) {
    const opened = await reader('open', { ...opening, table: source.table });
    await reader('checkBy', { key: source.key });
    return { verdict: verdictOn(opened), returned: opened.returned, isCheckable: true };
  }

  const minted = inForce(await files.terms(contract.id, scope), receivedAt);
  const table = { ...minted.table, ...source.table };
  const expectedHeaders = await engine.expectedHeaders(contract.id, scope);
  const opened = await reader('open', { ...opening, table: { ...table, expectedHeaders } });
  const emitted: AuditEvent[] = [];
  const options = { scope, table, event, receivedAt, wait: false, emit: (told: AuditEvent) => void emitted.push(told) };
  const { sample, rule, obstacle } = await resolveHeader(engine, contract.id, opened, options, mode);
  const { status = 'split', errors, fingerprint, retryAfterMs } = obstacle ?? {};
  const { waiting, change } = (obstacle ?? {}) as Pick<Verdict, 'waiting' | 'change'>;
  const verdict: Verdict = { status, errors, fingerprint, rule: rule?.id, waiting, change, rows: opened.rowCount };
  const events = emitted.map((told) => ({ ...told, data: { ...told.data, message: id, ...(change && { change }) } }));
  if (obstacle) return { verdict, sample, retryAfterMs, events };

  const key = source.key ?? minted.uniqueKey;
  const { items: otherRules } = key ? await engine.listRules({ contract: contract.id, scope }) : { items: [] };
  const keySeparator = source.key ? undefined : minted.keySeparator;
  // A file with no sound row has no rule, and no key to look for.
  await reader('checkBy', rule ? { contract, rule, key, keySeparator, otherRules } : {}, minted);
  return { verdict, sample, events, returned: opened.returned, isCheckable: true };
}

function inForce(terms: MintedTerms | undefined, at: number): MintedTerms {
  return terms && !(Date.parse(terms.expiresAt ?? '') <= at) ? terms : {};
}
