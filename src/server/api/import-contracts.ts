import { z } from 'zod';
import type { Rule } from '../../engine/rules/rule.js';
import { type TableSettings, tableOptionsSchema } from '../../formats/table/options.js';
import { parseDuration } from '../../gateway/duration.js';
import type { MintedTerms } from '../../gateway/files/store.js';
import { envelopeSchema, type ImportContract } from '../../imports/envelope.js';
import type { KeyPair } from '../../imports/keys.js';
import { mint } from '../../imports/mint.js';
import { segmentsOf } from '../../json/pointer.js';
import { checkerPage } from '../checker-page.js';
import type { App } from '../http/app.js';
import { errorBody, Refusal } from '../http/refusal.js';
import type { Services } from '../services.js';
import { checkOwnContracts, loadSigningKey } from '../signing-key.js';

const names = z.array(z.string().min(1)).optional();

const mintSchema = z.strictObject({
  contract: z.string().describe('The id of a contract that describes one row.'),
  scope: z.string().optional().describe('Whose active rule gives the profile. Not needed where there is only one.'),
  sample: z.string().optional().describe("A CSV file's text, to learn the headers from instead of a rule."),
  mapping: z.record(z.string(), z.string()).optional().describe("From a header to a column's key."),
  table: tableOptionsSchema.optional().describe("By default, the table settings of the scope's source."),
  title: z.string().min(1).optional(),
  issuer: z.string().min(1).optional(),
  uniqueKey: names.describe("By their headers, or their names in the contract. By default, the source's `key`."),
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
  const { config, contracts, store, record } = services;
  const signingKey = signingKeyOf(api, services);
  api.addHook('onReady', () => checkOwnContracts(services, signingKey().publicKey));

  api.post(
    '/import-contracts',
    {
      config: { permission: 'administer' },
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
      const settings = {
        ...options,
        table: { ...source?.table, ...options.table },
        issuer: options.issuer ?? (config.publicUrl && new URL(config.publicUrl).host),
        rule: scope === undefined || options.sample !== undefined ? undefined : await rowRule(services, id, scope),
        expiresAt: duration === undefined ? expires : new Date(Date.now() + duration),
      };
      const { privateKey } = signingKey();
      const uniqueKey = options.uniqueKey ?? source?.key;
      const { envelope, notes: mintNotes } = await mint(contract, privateKey, { ...settings, uniqueKey });
      const notes = [...mintNotes];
      let terms: MintedTerms | undefined;
      if (scope !== undefined && source?.rows && !source.importContract) {
        const own = source.key && (await mint(contract, privateKey, { ...settings, uniqueKey: source.key }));
        checkAgreement(envelope.contract, own?.envelope.contract, source.table ?? {});
        terms = termsOf(envelope.contract, options.table);
        if (terms.maxRows || (terms.uniqueKey && !own))
          notes.push(`From now on the gateway holds files of ${scope} to the same key and row limit.`);
      }
      const data = { id: envelope.contract.id, scope: scope ?? null, keyId: envelope.keyId, actor };
      await record('import-contract.minted', id, data);
      if (terms && scope !== undefined) await store.files.saveTerms(id, scope, terms);
      return { data: envelope, notes } as z.output<typeof mintedSchema>;
    },
  );

  api.post(
    '/import-contracts/checker',
    {
      config: { permission: 'administer' },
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
  app.get('/.well-known/jwks.json', { schema, config: { permission: 'public' } }, () => ({
    keys: [signingKey().publicKey],
  }));
}

/** Loads the key before the server listens, so that a bad one stops start-up. */
function signingKeyOf(app: App, services: Services): () => KeyPair {
  let keys: KeyPair;
  app.addHook('onReady', async () => {
    keys = await loadSigningKey(services);
  });
  return () => keys;
}

/** What the checker will hold a partner to, and so the gateway must too. */
function termsOf(
  { catalog, keySeparator, policy, profile, expiresAt }: ImportContract,
  table?: TableSettings,
): MintedTerms {
  const { uniqueKey } = catalog;
  return {
    uniqueKey,
    keySeparator,
    maxRows: policy.maxRows,
    dateColumns: profile?.recipe?.dateColumns,
    table,
    expiresAt,
  };
}

/** The source's own settings have the last word at the gateway, so a contract must not promise others. */
function checkAgreement(minted: ImportContract, bySourceKey: ImportContract | undefined, table: TableSettings): void {
  const keyOf = ({ catalog }: ImportContract): string | undefined => catalog.uniqueKey?.toSorted().join();
  const promised: Record<string, unknown> = minted.profile?.recipe?.table ?? {};
  const other = Object.entries(table).find(([name, value]) => value !== undefined && promised[name] !== value);
  const setting = bySourceKey && keyOf(bySourceKey) !== keyOf(minted) ? 'key' : other && `table.${other[0]}`;
  if (!setting) return;
  const message = `The source has another ${setting}, so the checker and the gateway would disagree. Leave it out here, or change the source.`;
  throw new Refusal(400, 'invalid_argument', message);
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
