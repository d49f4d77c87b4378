import type { TableOptions } from '../formats/table/table.js';
import type { VerifiedContract } from '../imports/verify.js';
import { DriftgateError } from '../json/error.js';
import { placeOfRow } from './ids.js';

export interface Source {
  readonly routes: readonly Route[];
  /** How long a message's identity makes a second one a duplicate. */
  readonly dedupeWindow: number;
  readonly table?: TableOptions;
  /** Whether it takes files, and makes a message of each row. */
  readonly rows: boolean;
  /** Whether one bad row holds its whole file. */
  readonly atomic: boolean;
  /** With one, files are read as pre-flight reads them, and nothing is healed. */
  readonly importContract?: VerifiedContract;
}

export interface Route {
  /** Event types, in which `*` stands for any text. Without them the route matches every message. */
  readonly event?: readonly string[];
  /** Without a contract the original bytes are forwarded. */
  readonly contract?: string;
  /** The rules of one scope are kept apart from all others. It is the source's name unless the route names one. */
  readonly scope: string;
  readonly to: readonly string[];
  /** Request headers to pass on, in lower case. */
  readonly headers: readonly string[];
  readonly journey?: RouteJourney;
}

export interface RouteJourney {
  readonly project: string;
  readonly environment: string;
  /** The id, and each alias, is a pointer into the output. */
  readonly entity: { readonly type: string; readonly id: string };
  readonly aliases: Readonly<Record<string, string>>;
}

export function sourceOf(sources: ReadonlyMap<string, Source>, name: string): Source {
  const source = sources.get(name);
  if (source) return source;
  throw new DriftgateError('source_not_found', `The source ${name} is gone. Configure it again, then replay.`);
}

/** Whether a message is a file whose rows are to become messages. */
export function isFile(sources: ReadonlyMap<string, Source>, { id, source }: { id: string; source: string }): boolean {
  return sources.get(source)?.rows === true && !placeOfRow(id);
}

/** The first route that matches one of the message's event types. */
export function findRoute(routes: readonly Route[], eventTypes: readonly string[]): Route | undefined {
  const types = eventTypes.length > 0 ? eventTypes : [''];
  return routes.find(({ event }) => !event || event.some((pattern) => types.some((type) => matches(pattern, type))));
}

// Not a regular expression: with several wildcards one would backtrack on text that the sender chooses.
function matches(pattern: string, text: string): boolean {
  if (!pattern.includes('*')) return pattern === text;
  const [first = '', ...middle] = pattern.split('*');
  const last = middle.pop() ?? '';
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const part of middle) {
    const found = text.indexOf(part, position);
    if (found === -1) return false;
    position = found + part.length;
  }
  return text.length - last.length >= position && text.endsWith(last);
}
