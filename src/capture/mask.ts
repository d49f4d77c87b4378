import { isPlainWord, maskAssignments } from './mask-assignments.js';
import { REDACTED } from './secret-names.js';

/** Ends an error's text that was cut. */
export const TRUNCATED = '[TRUNCATED]';

// No shape starts after `]`, so a marker never uncovers a new match. Every pattern either consumes the run that it
// scans or can start only once in it, which keeps the time linear.
const START = '(?<![\\w\\]])';

const KEY_LABEL = '[A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----';
const PRIVATE_KEY = new RegExp(`-----BEGIN ${KEY_LABEL}[^]*?(?:-----END ${KEY_LABEL}|$)`, 'g');

const USERINFO = new RegExp(`://(?<=${START}[a-z][a-z\\d+.-]*://)[^\\s"'\`[\\]<>/?#,;]+@`, 'gi');

const JWT = /(?<![\w\]-])eyJ[\w-]*\.eyJ[\w-]*\.[\w-]*/g;

const PROVIDER_TOKEN = new RegExp(
  `${START}(?:${[
    '[sr]k_(?:live|test)_[A-Za-z0-9]{10,}',
    'whsec_[A-Za-z0-9+/]{16,}={0,2}',
    '(?:xox[abprs]|xapp)-[A-Za-z0-9-]{10,}',
    '(?:gh[pousr]|github_pat)_\\w{20,}',
    '(?:glpat|sk)-[\\w-]{20,}',
    'A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])',
    'AIza[\\w-]{35}(?![\\w-])',
    '(?:wsk|fr)_[\\w-]{32}(?![\\w-])',
    'npm_[A-Za-z0-9]{36}(?![A-Za-z0-9])',
    'hf_[A-Za-z0-9]{30,}',
    'SG\\.[\\w-]{16,}\\.[\\w-]{16,}',
  ].join('|')})`,
  'g',
);

const WEBHOOK_URL = /(hooks\.slack\.com\/services\/T\w+\/B\w+\/|discord(?:app)?\.com\/api\/webhooks\/\d+\/)[\w-]+/g;

const SCHEME_CREDENTIAL = new RegExp(
  `(?=[\\w.~+/-])(?<=${START}(?:bearer|basic|digest)[ \\t]+)[\\w.~+/-]*[\\w~+/-]=*`,
  'gi',
);
const MIN_CREDENTIAL_LENGTH = 8;
const PARAMETER = /^[a-z_-]+=$/;

/** Replaces the secrets in free text, such as an error's message, by their shape. Masking twice changes nothing. */
export function maskText(text: string): string {
  const ending = text.endsWith(TRUNCATED) ? TRUNCATED : '';
  const withoutTokens = text
    .slice(0, text.length - ending.length)
    .replace(PRIVATE_KEY, REDACTED)
    .replace(USERINFO, `://${REDACTED}@`)
    .replace(JWT, REDACTED)
    .replace(PROVIDER_TOKEN, REDACTED)
    .replace(WEBHOOK_URL, `$1${REDACTED}`);
  return maskAssignments(withoutTokens).replace(SCHEME_CREDENTIAL, maskCredential) + ending;
}

function maskCredential(credential: string): string {
  const isProse = credential.split('-').every((part) => isPlainWord(part) || /^\d+$/.test(part));
  return credential.length < MIN_CREDENTIAL_LENGTH || isProse || PARAMETER.test(credential) ? credential : REDACTED;
}
