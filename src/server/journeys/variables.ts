import { DEFAULT_MAX_EVENT_BYTES } from '../../capture/limits.js';
import { DriftgateError } from '../../json/error.js';

const DEFAULT_STATEMENT_TIMEOUT_MS = 15_000;

/** A hundred events of this size still fit in one string. */
const MAX_EVENT_BYTES = 4 * 1024 * 1024;
const MAX_TIMEOUT_MS = 2 ** 31 - 1;

export interface Variables {
  readonly maxEventBytes: number;
  /** Zero for none. */
  readonly statementTimeoutMs: number;
  readonly allowFullPayload: boolean;
}

/** Reads the environment variables that the ingestion contract names. An empty one counts as unset. */
export function readVariables(env: NodeJS.ProcessEnv): Variables {
  return {
    maxEventBytes: readInteger(env, 'MAX_EVENT_PAYLOAD_BYTES', 1, MAX_EVENT_BYTES) ?? DEFAULT_MAX_EVENT_BYTES,
    statementTimeoutMs:
      readInteger(env, 'DATABASE_STATEMENT_TIMEOUT_MS', 0, MAX_TIMEOUT_MS) ?? DEFAULT_STATEMENT_TIMEOUT_MS,
    allowFullPayload: readFlag(env, 'ALLOW_FULL_PAYLOAD_CAPTURE'),
  };
}

function readInteger(env: NodeJS.ProcessEnv, name: string, min: number, max: number): number | undefined {
  const text = env[name]?.trim();
  if (!text) return undefined;
  const value = Number(text);
  if (Number.isInteger(value) && value >= min && value <= max) return value;
  throw new DriftgateError('invalid_config', `${name} must be a whole number from ${min} to ${max}.`);
}

function readFlag(env: NodeJS.ProcessEnv, name: string): boolean {
  const text = env[name]?.trim().toLowerCase() || 'false';
  if (text === 'true' || text === '1') return true;
  if (text === 'false' || text === '0') return false;
  throw new DriftgateError('invalid_config', `${name} must be true or false.`);
}
