import type { FastifyReply, FastifyRequest } from 'fastify';
import { createReceiver, type Receiver } from '../../gateway/inputs/http/receiver.js';
import { DriftgateError } from '../../json/error.js';
import type { Config } from '../config/load.js';
import { type App, toRefused } from '../http/app.js';
import { inSource, readOptionsOf } from '../inputs.js';
import type { Services } from '../services.js';

type IntakeRequest = FastifyRequest<{ Params: { source: string }; Body: Buffer | undefined }>;

const NO_BODY = Buffer.alloc(0);

/** For each source that has `verify`. One that only fetches takes no requests. Throws when settings cannot work. */
export function createReceivers({ sources, publicUrl, limits }: Config): Map<string, Receiver> {
  const receivers = new Map<string, Receiver>();
  for (const [name, source] of Object.entries(sources)) {
    const { verify, dedupeWindow } = source;
    const context = { ...readOptionsOf(source, limits), publicUrl, dedupeWindow };
    try {
      if (verify) receivers.set(name, createReceiver({ ...source, verify }, context));
    } catch (error) {
      throw inSource(name, error);
    }
  }
  return receivers;
}

export function takeRawBodies(scope: Pick<App, 'removeAllContentTypeParsers' | 'addContentTypeParser'>): void {
  scope.removeAllContentTypeParsers();
  scope.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
}

export function intakeRoutes(
  app: App,
  { config, gateway }: Pick<Services, 'config' | 'gateway'>,
  receivers: ReadonlyMap<string, Receiver>,
): void {
  function receiverOf({ params }: IntakeRequest): Receiver {
    const receive = receivers.get(params.source);
    if (receive) return receive;
    throw new DriftgateError('source_not_found', 'The configuration has no source of this name that takes requests.');
  }

  async function take(request: IntakeRequest, reply: FastifyReply): Promise<unknown> {
    const { method, url, headers, params, body = NO_BODY } = request;
    const { arrivals, answer, refusal } = await receiverOf(request)({ method, url, headers, body, now: Date.now() });
    const receipts = await gateway.intake.accept(params.source, arrivals, headers);
    if (refusal) throw refusal;

    reply.code(answer.status).headers(answer.headers ?? {});
    if (answer.body !== undefined) return Buffer.from(answer.body);
    if (answer.status !== 202) return reply.send();
    return { data: receipts.length === 1 ? receipts[0] : { messages: receipts } };
  }

  app.register(async (scope) => {
    // A signature covers the bytes as they were sent, so nothing is parsed before the source has verified them.
    takeRawBodies(scope);
    scope.route({
      method: ['POST', 'GET'],
      url: '/in/:source',
      bodyLimit: config.limits.maxBytes,
      exposeHeadRoute: false,
      config: { permission: 'public' },
      schema: { summary: "Take a sender's payload. GET serves handshakes", security: [] },
      onRequest(request: IntakeRequest, _reply, done) {
        // An unknown source is refused before its body is read.
        receiverOf(request);
        done();
      },
      // Also a body that was too large, or found no room, and so never reached the handler.
      onError(request: IntakeRequest, _reply, error, done) {
        const { source } = request.params;
        const isRefusal = error instanceof DriftgateError || error.code?.startsWith('FST_ERR_CTP_');
        if (isRefusal && receivers.has(source)) gateway.steps.emit('refused', source, toRefused(error, request).code);
        done();
      },
      handler: take,
    });
  });
}
