import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { generateKeys } from '../imports/keys.js';
import { describeContract } from '../imports/report.js';
import { verifyContract } from '../imports/verify.js';
import { DriftgateError } from '../json/error.js';
import { checkerPage } from '../server/checker-page.js';
import { mintCommand } from './import-contract/mint.js';
import { readDocument } from './shared/files.js';
import { examples, formatJson, print, printJson, printTable, remark } from './shared/output.js';

interface EnvelopeOptions {
  readonly contract?: string;
  readonly key: string;
}

const keygenCommand = new Command('keygen')
  .description('make a signing key: private.jwk.json to keep, and public.jwk.json to hand out')
  .requiredOption('--out <dir>', 'the folder for the two files')
  .option('--json', 'print { keyId, privateKey, publicKey }, the last two as paths')
  .addHelpText('after', examples('driftgate import-contract keygen --out keys'))
  .action(keygen);

const verifyCommand = takingEnvelope('verify')
  .description("check an import contract's address, signature, expiry and engine pins")
  .option('--json', 'print { ok, id, title, issuer, keyId, createdAt, expiresAt }')
  .addHelpText('after', examples('driftgate import-contract verify orders.import.json --key keys/public.jwk.json'))
  .action(verify);

const checkerCommand = takingEnvelope('checker')
  .description('write one HTML file in which a partner checks files, offline and with no terminal')
  .option('--out <file>', 'where to write it (default: standard output)')
  .addHelpText(
    'after',
    examples('driftgate import-contract checker orders.import.json --key keys/public.jwk.json --out checker.html'),
  )
  .action(writeChecker);

export const command = new Command('import-contract')
  .description('tell partners, in a signed file, what their files must hold')
  .addCommand(keygenCommand)
  .addCommand(mintCommand)
  .addCommand(verifyCommand)
  .addCommand(checkerCommand)
  .addHelpText(
    'after',
    examples(
      'driftgate import-contract keygen --out keys',
      'driftgate import-contract mint --contract orders.json --key keys/private.jwk.json > orders.import.json',
    ),
  );

function takingEnvelope(name: string): Command {
  return new Command(name)
    .argument('[envelope]', 'the import contract, as mint prints it')
    .option('--contract <envelope>', 'the same, as preflight takes it')
    .requiredOption('--key <file>', "the issuer's public key, as a JWK or a JWKS");
}

async function keygen({ out, json }: { out: string; json?: boolean }): Promise<void> {
  const paths = { privateKey: join(out, 'private.jwk.json'), publicKey: join(out, 'public.jwk.json') };
  if (existsSync(paths.privateKey)) {
    const message = `${paths.privateKey} exists, and partners may rely on it. Use it, or name another folder.`;
    throw new DriftgateError('key_exists', message);
  }
  const { privateKey, publicKey } = await generateKeys();
  mkdirSync(out, { recursive: true });
  writeFileSync(paths.privateKey, `${formatJson(privateKey)}\n`, { mode: 0o600, flag: 'wx' });
  writeFileSync(paths.publicKey, `${formatJson(publicKey)}\n`);
  if (json) return printJson({ keyId: publicKey.kid, ...paths });
  printTable([
    ['Keep secret', paths.privateKey],
    ['Give to partners', paths.publicKey],
    ['Thumbprint', publicKey.kid],
  ]);
}

async function verify(file: string | undefined, options: EnvelopeOptions & { json?: boolean }): Promise<void> {
  const { contract } = await verifyContract(readEnvelope(file, options), readDocument(options.key));
  const { id, title, issuer, createdAt, expiresAt = null } = contract;
  if (options.json) {
    return printJson({ ok: true, id, title, issuer: issuer.tenant, keyId: issuer.keyId, createdAt, expiresAt });
  }
  print(`Verified: ${title}`);
  printTable(describeContract(contract));
}

async function writeChecker(file: string | undefined, options: EnvelopeOptions & { out?: string }): Promise<void> {
  const page = await checkerPage(readEnvelope(file, options), readDocument(options.key));
  if (options.out === undefined) {
    process.stdout.write(page);
    return;
  }
  writeFileSync(options.out, page);
  remark(`Wrote ${options.out}. Tell the partner your key's thumbprint by another way, so that they can compare it.`);
}

function readEnvelope(argument: string | undefined, { contract }: EnvelopeOptions): unknown {
  const file = argument ?? contract;
  if (file !== undefined) return readDocument(file);
  throw new DriftgateError('missing_argument', 'Name the import contract: the file that `mint` printed.');
}
