import { z } from 'zod';
import { modelSchema } from '../../engine/model.js';
import { policySchema } from '../../engine/policy.js';
import { DEFAULT_MAX_BYTES, DEFAULT_MAX_DEPTH } from '../../formats/limits.js';
import { upstreamsSchema } from '../calls/settings.js';
import { journeysSettingsSchema } from '../journeys/settings.js';
import { authSchema } from './auth.js';
import { destinationSchema, notifySchema } from './outputs.js';
import { sourceSchema } from './sources.js';
import { byteSize, httpUrl, integer, listOf, name, positiveDuration } from './values.js';

/** What a command needs to find a running gateway and its admin token. */
export const addressShape = {
  listen: z
    .strictObject({
      host: z.string().min(1).default('127.0.0.1').describe('The address to listen on.'),
      port: integer(0, 65_535).default(8787).describe('The port to listen on.'),
      // Longer than load balancers keep a connection idle, so that they close it first and send no request into its end.
      keepAlive: positiveDuration
        .prefault('65m')
        .describe("How long an idle connection stays open. Keep it above your load balancer's time."),
    })
    .prefault({})
    .describe('Where intake, the API and the console are served.'),
  dataDir: z
    .string()
    .min(1)
    .default('.driftgate')
    .describe('The folder for the SQLite files and the generated secrets.'),
};

const retentionSchema = z.preprocess(
  (given) => (typeof given === 'string' ? { messages: given } : given),
  z.strictObject({
    messages: positiveDuration
      .prefault('30d')
      .describe('Delivered, discarded and duplicate messages, split files and evidence, by their arrival.'),
    ignored: positiveDuration.optional().describe('Messages that no route matched. By default they are kept for ever.'),
    events: positiveDuration.prefault('90d').describe('Audit events.'),
  }),
);

export const configSchema = z.strictObject({
  ...addressShape,
  publicUrl: httpUrl
    .transform((url) => url.replace(/\/+$/, ''))
    .optional()
    .describe(
      'The address at which others reach the gateway. Signatures over the URL, links in alerts and OpenID Connect need it.',
    ),
  logLevel: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info').describe('How much is logged.'),
  threads: integer(0, 16)
    .optional()
    .describe(
      'How many threads send deliveries, read for the search index and, from 2 on, prepare journey events. By default, one fewer than the cores, and at most 2. With 0, the main thread does it all.',
    ),
  limits: z
    .strictObject({
      maxBytes: byteSize
        .prefault(`${DEFAULT_MAX_BYTES / 2 ** 20}MiB`)
        .describe('The largest body, also once inflated, in bytes or as a size up to `256MiB`.'),
      maxDepth: integer(1, 512).default(DEFAULT_MAX_DEPTH).describe('The deepest nesting.'),
    })
    .prefault({})
    .describe('[Limits](../formats.md#limits) of a payload.'),
  contracts: listOf(z.string()).default([]).describe('[Contract](../contracts.md) files, in JSON or YAML.'),
  rules: listOf(z.string()).default([]).describe('[Rule files](../rules.md#rule-files), or folders of them.'),
  policy: z
    .record(z.string(), policySchema)
    .default({})
    .describe('By contract id: [when a rule may activate unattended](../rules.md#policy).'),
  model: modelSchema.optional().describe('A [model](../model.md) to ask about what names leave open.'),
  sources: z
    .record(name, sourceSchema)
    .default({})
    .describe('By name: [where payloads come from](../sources.md), and where they go.'),
  destinations: z
    .record(name, destinationSchema)
    .default({})
    .describe('By name: [where deliveries go](../delivery.md).'),
  upstreams: upstreamsSchema.describe("By name: the vendors' APIs that [the proxy](../calls.md#the-proxy) serves."),
  notify: listOf(notifySchema).default([]).describe('Where to post [alerts](../monitoring.md#alerts).'),
  retention: retentionSchema
    .prefault({})
    .describe('[How long](../deployment.md#retention) each of these is kept. A bare duration sets `messages`.'),
  importContracts: z
    .strictObject({
      key: z
        .string()
        .optional()
        .describe(
          'The file of the private key that signs [import contracts](../import-contracts.md). By default one is generated.',
        ),
    })
    .default({}),
  journeys: journeysSettingsSchema.describe('Where [journeys](../journeys.md) are recorded.'),
  auth: authSchema,
});

export type Settings = z.output<typeof configSchema>;
