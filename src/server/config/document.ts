import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseEnv } from 'node:util';
import { parseDocument } from 'yaml';
import { z } from 'zod';
import { decodeText } from '../../formats/text.js';
import { DriftgateError, type Problem } from '../../json/error.js';
import { isJsonObject, type Json, type JsonObject } from '../../json/json.js';

export type Env = Readonly<Record<string, string | undefined>>;

const VARIABLE = /\$(\$?)\{(\w+)(?::-([^}]*))?\}/g;

/** The environment, with a `.env` file beside the configuration filling in what it leaves unset. */
export function withEnvFile(configFile: string, env: Env): Env {
  const file = join(dirname(configFile), '.env');
  return existsSync(file) ? { ...parseEnv(decodeText(readFileSync(file))), ...env } : env;
}

/** The file's YAML, with `${NAME}` still in it. */
export function readConfigDocument(file: string): JsonObject {
  if (!existsSync(file)) {
    throw new DriftgateError(
      'config_not_found',
      `There is no ${file}. Run \`driftgate init\`, or name a file with --config.`,
    );
  }
  const text = decodeText(readFileSync(file));
  const document = parseDocument(text);
  const [error] = document.errors;
  if (error) {
    // The parser's own message quotes the line, which may hold a secret.
    const kind = error.code.toLowerCase().replaceAll('_', ' ');
    const line = error.linePos?.[0].line ?? 1;
    const hint = /[{[].*\$\{/.test(text.split('\n')[line - 1] ?? '')
      ? `Inside { } or [ ], put quotes around '\${NAME}'.`
      : 'Check the indentation and the quotes, here and on the line above.';
    throw invalidConfig(file, [{ path: `line ${line}`, message: `is not valid YAML (${kind}). ${hint}` }]);
  }
  const value: unknown = document.toJS() ?? {};
  if (!isJsonObject(value))
    throw invalidConfig(file, [{ path: '', message: 'It must be a mapping of keys to values.' }]);
  return Object.fromEntries(Object.entries(value).filter(([, section]) => section !== null));
}

/** Fills in the variables and checks the result. Variables are read after the YAML, so their text is never syntax. */
export function parseConfig<Schema extends z.ZodType>(
  file: string,
  document: JsonObject,
  env: Env,
  schema: Schema,
): z.output<Schema> {
  const unset: Problem[] = [];
  const parsed = schema.safeParse(expand(document, [], env, unset), { error: listKnownKeys });
  if (unset.length > 0) throw invalidConfig(file, unset);
  if (!parsed.success) throw invalidConfig(file, parsed.error.issues.flatMap(toProblems));
  return parsed.data;
}

export function invalidConfig(file: string, details: readonly Problem[]): DriftgateError {
  return new DriftgateError('invalid_config', `${file} cannot be used as it is.`, { details });
}

function expand(value: Json, path: readonly string[], env: Env, unset: Problem[]): Json {
  if (Array.isArray(value)) return value.map((item, index) => expand(item, [...path, String(index)], env, unset));
  if (isJsonObject(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, expand(item, [...path, key], env, unset)]),
    );
  }
  if (typeof value !== 'string') return value;
  return value.replace(VARIABLE, (whole, escaped: string, variable: string, fallback?: string) => {
    if (escaped) return whole.slice(1);
    const text = env[variable] || fallback;
    if (text === undefined)
      unset.push({ path: path.join('.'), message: `needs the environment variable ${variable}, which is not set` });
    return text ?? '';
  });
}

function listKnownKeys({ code, inst }: z.core.$ZodRawIssue): string | undefined {
  if (code !== 'unrecognized_keys' || !(inst instanceof z.ZodObject)) return undefined;
  return `is not a known key. Here they are ${Object.keys(inst.shape).join(', ')}`;
}

function toProblems(issue: z.core.$ZodIssue): Problem[] {
  const path = issue.path.join('.');
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => ({ path: path ? `${path}.${key}` : key, message: issue.message }));
  }
  if (issue.code === 'invalid_key') return issue.issues.map(({ message }) => ({ path, message }));
  return [{ path, message: issue.message.endsWith('received undefined') ? 'is required' : issue.message }];
}
