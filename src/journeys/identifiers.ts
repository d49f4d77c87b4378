import { createHmac, createSecretKey } from 'node:crypto';

const UUID = /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
const TOKEN_LENGTH = 20;

/** Gives the token under which an identifier is found in a project. Without the secret it tells nothing. */
export type Tokenizer = (project: string, identifier: string) => string;

export function createTokenizer(secret: Uint8Array): Tokenizer {
  const key = createSecretKey(secret);
  return (project, identifier) => {
    const trimmed = identifier.trim();
    const normal = UUID.test(trimmed) ? trimmed.toLowerCase() : trimmed;
    return createHmac('sha256', key).update(`${project}\0${normal}`).digest('base64url').slice(0, TOKEN_LENGTH);
  };
}

export function maskIdentifier(value: string): string {
  return value.length <= 8 ? '…' : `${value.slice(0, 4)}…${value.slice(-3)}`.toWellFormed();
}
