import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import { unescape as percentDecode } from 'node:querystring';
import { fastifyCookie, Signer } from '@fastify/cookie';
import type { FastifyRequest } from 'fastify';
import { Refusal } from './refusal.js';
import { Throttle } from './throttle.js';

export interface Admin {
  /** The name that the audit trail shows. Whoever has the token chooses it. */
  readonly actor: string;
}

export const ACTOR_HEADER = 'driftgate-actor';
/** Another site cannot set a header of ours without a CORS preflight, which is never granted. */
const CONSOLE_HEADER = 'driftgate-console';
const COOKIE = 'driftgate_session';
const SESSION_SECONDS = 12 * 3600;
const MAX_ACTOR_LENGTH = 100;

/** Knows an administrator by the token as Bearer, or by the console's cookie. */
export class AdminAuth {
  readonly #digest: Buffer;
  readonly #signer: Signer;
  readonly #throttle = new Throttle();

  constructor(token: string) {
    this.#digest = sha256(token);
    // Keyed by the token, so that a session holds on every node, and a new token ends them all.
    this.#signer = new Signer(createHmac('sha256', token).update('session').digest('hex'));
  }

  isToken(candidate: string): boolean {
    return timingSafeEqual(sha256(candidate), this.#digest);
  }

  identify(request: FastifyRequest): Admin | undefined {
    const { authorization } = request.headers;
    if (authorization === undefined) return this.#session(request);
    const token = /^bearer (.+)$/i.exec(authorization)?.[1];
    return token !== undefined && this.isToken(token) ? { actor: namedActor(request) } : undefined;
  }

  require(request: FastifyRequest): Admin {
    this.checkThrottle(request);
    const admin = this.identify(request);
    if (admin) return admin;
    if (request.headers.authorization !== undefined) this.recordFailure(request);
    throw new Refusal(
      401,
      'unauthorized',
      'Send the admin token as `Authorization: Bearer`, or sign in to the console.',
    );
  }

  checkThrottle(request: FastifyRequest): void {
    this.#throttle.check(request.ip);
  }

  recordFailure(request: FastifyRequest): void {
    this.#throttle.fail(request.ip);
  }

  /** The `Set-Cookie` value that signs an actor in, or without one signs out. */
  sessionCookie(actor: string | undefined, secure: boolean): string {
    const value = actor === undefined ? '' : this.#signer.sign(`${Date.now() + SESSION_SECONDS * 1000} ${actor}`);
    const maxAge = actor === undefined ? 0 : SESSION_SECONDS;
    return fastifyCookie.serialize(COOKIE, value, { httpOnly: true, sameSite: 'strict', path: '/', secure, maxAge });
  }

  #session({ headers, method }: FastifyRequest): Admin | undefined {
    if (method !== 'GET' && method !== 'HEAD' && headers[CONSOLE_HEADER] === undefined) return undefined;
    const cookie = fastifyCookie.parse(headers.cookie ?? '')[COOKIE];
    const [, expiresAt, actor] = /^(\d+) (.+)$/s.exec((cookie && this.#signer.unsign(cookie).value) || '') ?? [];
    return actor !== undefined && Number(expiresAt) > Date.now() ? { actor } : undefined;
  }
}

export function cleanActor(name: string): string {
  return name
    .replace(/\p{Cc}/gu, ' ')
    .trim()
    .slice(0, MAX_ACTOR_LENGTH)
    .toWellFormed();
}

/** The header is percent-encoded, so that any name fits in it. */
function namedActor({ headers }: FastifyRequest): string {
  return cleanActor(percentDecode(String(headers[ACTOR_HEADER] ?? ''))) || 'admin';
}

function sha256(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}
