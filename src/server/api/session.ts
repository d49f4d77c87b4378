import { randomBytes } from 'node:crypto';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { type AdminAuth, cleanActor } from '../http/admin-auth.js';
import { answers } from '../http/answers.js';
import type { App } from '../http/app.js';
import { Refusal } from '../http/refusal.js';
import type { Services } from '../services.js';

const CODE_LIFETIME_MS = 3_600_000;

/** Codes that sign in once, so that a link never has to hold the admin token. */
export class SignInCodes {
  readonly #issued = new Map<string, { actor: string; expiresAt: number }>();

  issue(actor: string): string {
    const code = randomBytes(18).toString('base64url');
    this.#issued.set(code, { actor, expiresAt: Date.now() + CODE_LIFETIME_MS });
    return code;
  }

  /** Gives the actor that the code was issued to. */
  redeem(code: string): string | undefined {
    const issued = this.#issued.get(code);
    this.#issued.delete(code);
    return issued && issued.expiresAt > Date.now() ? issued.actor : undefined;
  }
}

const credentials = z.union([
  z.strictObject({ token: z.string(), name: z.string().transform(cleanActor).pipe(z.string().min(1)) }),
  z.strictObject({ code: z.string() }),
]);
const session = answers(z.object({ actor: z.string().nullable() }));

export function sessionRoutes(app: App, { config }: Services, admin: AdminAuth, codes: SignInCodes): void {
  const isSecure = ({ protocol, headers }: FastifyRequest): boolean =>
    protocol === 'https' || (headers.origin ?? config.publicUrl ?? '').startsWith('https:');

  app.post(
    '/api/session',
    { schema: { summary: 'Sign in to the console', security: [], body: credentials, response: session } },
    (request, reply) => {
      admin.checkThrottle(request);
      const { body } = request;
      const actor = 'code' in body ? codes.redeem(body.code) : admin.isToken(body.token.trim()) && body.name;
      if (!actor) {
        admin.recordFailure(request);
        const cause = 'code' in body ? 'This link was used before, or has expired.' : 'This is not the admin token.';
        throw new Refusal(401, 'unauthorized', cause);
      }
      return reply.header('set-cookie', admin.sessionCookie(actor, isSecure(request))).send({ data: { actor } });
    },
  );

  app.get('/api/session', { schema: { summary: 'Who is signed in', response: session } }, (request, reply) =>
    reply.header('cache-control', 'no-store').send({ data: admin.require(request) }),
  );

  app.delete('/api/session', { schema: { summary: 'Sign out', security: [], response: session } }, (request, reply) =>
    reply.header('set-cookie', admin.sessionCookie(undefined, isSecure(request))).send({ data: { actor: null } }),
  );
}
