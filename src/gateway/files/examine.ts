import { type RowFile, readPlainRows } from '../../engine/rows.js';
import { DriftgateError, type Problem } from '../../json/error.js';
import type { Context } from '../context.js';
import type { Content, Verdict } from '../message.js';
import { findRoute, type Route, type Source } from '../route.js';
import type { Job } from '../store.js';
import { checkAgainst } from './import-contract.js';
import type { FileRow } from './row-content.js';

const MAX_LISTED_ERRORS = 100;

/** What is to become of a file. Its rows become messages only when the status is `split`. */
export interface Examination extends Pick<RowFile, 'sample' | 'errorsOf'> {
  readonly verdict: Verdict;
  readonly rows: readonly FileRow[];
  readonly retryAfterMs?: number;
}

/** Makes the checks that concern a file as a whole. A `preview` makes no rule and no event. */
export async function examine(
  context: Context,
  source: Source,
  job: Pick<Job, 'receivedAt'>,
  content: Content,
  mode?: 'preview',
): Promise<Examination> {
  const route = findRoute(source.routes, content.envelope.eventTypes);
  if (!route) return withoutRows({ status: 'ignored' });
  const place = route.contract === undefined ? {} : { contract: route.contract, scope: route.scope };

  try {
    const file = await readFile(context, source, route, job, content, mode);
    const { rows, obstacle, rule } = file;
    const about = { ...place, rule: rule?.id, fingerprint: obstacle?.fingerprint, rows: rows.length };
    const errors = obstacle?.errors ?? (source.atomic ? firstErrors(file) : []);
    const status = obstacle?.status ?? (errors.length > 0 ? 'held' : 'split');
    return { ...file, verdict: { ...about, status, errors }, retryAfterMs: obstacle?.retryAfterMs };
  } catch (error) {
    if (!(error instanceof DriftgateError)) throw error;
    return withoutRows({
      ...place,
      status: 'quarantined',
      errors: [{ path: '', message: error.message }, ...error.details],
    });
  }
}

async function readFile(
  { engine, validators }: Context,
  { table, importContract }: Source,
  { contract, scope }: Route,
  { receivedAt }: Pick<Job, 'receivedAt'>,
  { body, envelope: { mediaType } }: Content,
  mode?: 'preview',
): Promise<RowFile> {
  if (importContract) {
    const validate = contract === undefined ? undefined : validators.get(contract);
    return checkAgainst(importContract, { body, mediaType, receivedAt }, validate);
  }
  if (contract === undefined) return readPlainRows({ body, mediaType, table }, { maxBytes: Infinity });
  return engine.readRows(contract, { body, mediaType, scope, table, wait: false }, mode);
}

function firstErrors({ rows, errorsOf }: RowFile): Problem[] {
  const errors: Problem[] = [];
  for (const row of rows) {
    if (errors.push(...errorsOf(row)) >= MAX_LISTED_ERRORS) break;
  }
  return errors;
}

function withoutRows(verdict: Verdict): Examination {
  return { verdict, rows: [], errorsOf: () => [] };
}
