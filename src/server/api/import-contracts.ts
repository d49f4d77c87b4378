import { z } from 'zod';
import type { Rule } from '../../engine/rules/rule.js';
import { tableOptionsSchema } from '../../formats/table/options.js';
import { parseDuration } from '../../gateway/duration.js';
import { envelopeSchema } from '../../imports/envelope.js';
import type { KeyPair } from '../../imports/keys.js';
import { mint } from '../../imports/mint.js';
import { segmentsOf } from '../../json/pointer.js';
import { checkerPage } from '../checker-page.js';
import type { App } from '../http/app.js';
import { errorBody, Refusal } from '../http/refusal.js';
import type { Services } from '../services.js';
import { loadSigningKey } from '../signing-key.js';

const names = z.array(z.string().min(1)).optional();

const mintSchema = z.strictObject({
  contract: z.string().describe('The id of a contract that describes one row.'),
  scope: z.string().optional().describe('Whose active rule gives the profile. Not needed where there is only one.'),
  sample: z.string().optional().describe("A CSV file's text, to learn the headers from instead of a rule."),
  mapping: z.record(z.string(), z.string()).optional().describe("From a header to a column's key."),
  table: tableOptionsSchema.optional().describe("By default, the table settings of the scope's source."),
  title: z.string().min(1).optional(),
  issuer: z.string().min(1).optional(),
  uniqueKey: names,
  keySeparator: z.string().min(1).optional(),
  dateColumns: names,
  encodings: names,
  maxRows: z.int().min(1).optional(),
  expires: z.string().optional().describe('A date, an RFC 3339 time, or a duration such as 90d.'),
});

export type MintRequest = z.input<typeof mintSchema>;

const mintedSchema = z.object({
  data: envelopeSchema,
  notes: z.array(z.string()).describe('Each mapped header, and every value that the rule brought in.'),
});

export function importContractRoutes(api: App, services: Services): void {
  const { config, contracts, publish } = services;
  const signingKey = signingKeyOf(api, services);

  api.post(
    '/import-contracts',
    {
      schema: {
        summary: 'Mint an import contract',
        body: mintSchema,
        response: { 200: mintedSchema, '4xx': errorBody },
      },
    },
    async ({ body: { contract: id, scope: given, expires, ...options }, actor }) => {
      const contract = contracts.find((candidate) => candidate.id === id);
      if (!contract) throw new Refusal(404, 'contract_not_found', 'The configuration has no contract with this id.');
      const scope = chooseScope(config.scopesOf(id), given);
      const source = Object.values(config.sources).find(({ routes }) =>
        routes.some((route) => route.contract === id && route.scope === scope),
      );
      const duration = parseDuration(expires ?? '');
      const { envelope, notes } = await mint(contract, signingKey().privateKey, {
        ...options,
        table: { ...source?.table, ...options.table },
        issuer: options.issuer ?? (config.publicUrl && new URL(config.publicUrl).host),
        rule: scope === undefined || options.sample !== undefined ? undefined : await rowRule(services, id, scope),
        expiresAt: duration === undefined ? expires : new Date(Date.now() + duration),
      });
      const data = { id: envelope.contract.id, scope: scope ?? null, keyId: envelope.keyId, actor };
      await publish('dev.driftgate.import-contract.minted', id, data);
      return { data: envelope, notes } as z.output<typeof mintedSchema>;
    },
  );

  api.post(
    '/import-contracts/checker',
    {
      schema: {
        summary: 'Get the offline checker, as one HTML file, for a contract that this gateway minted',
        body: z.strictObject({ envelope: z.unknown() }),
      },
    },
    async ({ body }, reply) => {
      const page = await checkerPage(body.envelope, signingKey().publicKey);
      reply.type('text/html; charset=utf-8').header('content-disposition', 'attachment; filename="checker.html"');
      return Buffer.from(page);
    },
  );
}

export function jwksRoute(app: App, services: Services): void {
  const signingKey = signingKeyOf(app, services);
  const schema = { summary: 'The public key that import contracts are signed with', security: [] };
  app.get('/.well-known/jwks.json', { schema }, () => ({ keys: [signingKey().publicKey] }));
}

/** Loads the key before the server listens, so that a bad one stops start-up. */
function signingKeyOf(app: App, services: Services): () => KeyPair {
  let keys: KeyPair;
  app.addHook('onReady', async () => {
    keys = await loadSigningKey(services);
  });
  return () => keys;
}

/** With several scopes and none named, no partner's rule is taken for another's. */
function chooseScope(scopes: readonly string[], given: string | undefined): string | undefined {
  if (given === undefined) return scopes.length === 1 ? scopes[0] : undefined;
  if (scopes.includes(given)) return given;
  const known = scopes.join(', ') || 'none';
  throw new Refusal(404, 'scope_not_found', `No route uses the contract in this scope. Its scopes are: ${known}.`);
}

/** The newest active rule that was made for a row of cells. */
async function rowRule({ engine }: Services, contract: string, scope: string): Promise<Rule | undefined> {
  const { items } = await engine.listRules({ contract, scope, states: ['active'] });
  return items.find(({ shape }) =>
    shape.every(({ path, types }) => path === '' || (segmentsOf(path).length === 1 && types.join() === 'STR')),
  );
}
