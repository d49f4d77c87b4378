import { Command, InvalidArgumentError } from 'commander';
import { checkRuleDocument, type RuleDocument } from '../../engine/lifecycle/rule-document.js';
import { MEDIA_TYPES } from '../../formats/media-type.js';
import { parseDuration } from '../../gateway/duration.js';
import { mint } from '../../imports/mint.js';
import { DriftgateError } from '../../json/error.js';
import { aboutFile, readContractFile, readDocument, readSample } from '../shared/files.js';
import { examples, printJson, remark } from '../shared/output.js';
import { READING_OPTIONS, type ReadingFlags, tableOptionsOf } from '../shared/reading.js';

interface Options extends ReadingFlags {
  readonly contract: string;
  readonly key: string;
  readonly sample?: string;
  readonly rule?: string;
  readonly map?: Record<string, string>;
  readonly maxRows?: number;
  readonly expires?: Date | string;
  readonly title?: string;
  readonly issuer?: string;
  readonly uniqueKey?: string[];
  readonly keySeparator?: string;
  readonly dateColumns?: string[];
  readonly encodings?: string[];
}

export const mintCommand = new Command('mint')
  .description('print a signed import contract; what it includes is listed on standard error')
  .requiredOption('--contract <file>', 'a contract that describes one row')
  .requiredOption('--key <file>', 'the private key, from keygen')
  .option('--sample <file>', "a partner's file, to learn its headers from. No cell enters the contract")
  .option('--rule <file>', 'a rule for one row, as `driftgate rules export` writes it')
  .option('--map <header=column>', 'the column that a header means (may be repeated)', addMapping)
  .option('--unique-key <columns>', 'the columns, with commas between, that together identify a row', addNames)
  .option('--key-separator <text>', 'joins the parts of a composite key (default: |)')
  .option('--date-columns <columns>', 'the columns that must hold dates', addNames)
  .option('--max-rows <count>', 'the most rows that a file may have', Number)
  .option('--encodings <names>', 'the only encodings accepted, such as utf-8,utf-16le', addNames)
  .option('--expires <time>', 'a date, an RFC 3339 time, or a duration such as 90d', expiryOf)
  .option('--title <text>', "(default: the schema's title, or the contract's id)")
  .option('--issuer <name>', 'your name, as the partner should see it')
  .option('--json', 'changes nothing: the envelope is JSON')
  .addHelpText(
    'after',
    examples(
      'driftgate import-contract mint --contract orders.json --key keys/private.jwk.json > orders.import.json',
      'driftgate import-contract mint --contract orders.json --key keys/private.jwk.json --sample march.xlsx \\',
      '  --unique-key order,line --date-format DD.MM.YYYY --max-rows 50000 --expires 90d > orders.import.json',
    ),
  )
  .action(run);
for (const option of READING_OPTIONS) if (option.long !== '--media-type') mintCommand.addOption(option);

async function run(options: Options): Promise<void> {
  const { title, issuer, uniqueKey, keySeparator, dateColumns, maxRows, encodings } = options;
  const contract = readContractFile(options.contract);
  const { envelope, notes } = await mint(contract, readDocument(options.key), {
    ...{ title, issuer, uniqueKey, keySeparator, dateColumns, maxRows, encodings },
    expiresAt: options.expires,
    mapping: options.map,
    table: tableOptionsOf(options),
    rule: options.rule === undefined ? undefined : readRule(options.rule, contract.id),
    sample: options.sample === undefined ? undefined : readSample(options.sample, MEDIA_TYPES.csv).body,
  });
  printJson(envelope);
  for (const note of notes) remark(note);
}

function readRule(file: string, contractId: string): RuleDocument {
  const document = readDocument(file);
  const rule = aboutFile(file, () => checkRuleDocument(document));
  if (rule.contract === contractId) return rule;
  throw new DriftgateError('invalid_rule', `${file} is a rule for ${rule.contract}. Give one for ${contractId}.`);
}

function addNames(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...text.split(',').map((name) => name.trim())];
}

function addMapping(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const at = text.lastIndexOf('=');
  if (at < 1) throw new InvalidArgumentError('Write it as "Unit Price=price".');
  return { ...earlier, [text.slice(0, at)]: text.slice(at + 1).trim() };
}

function expiryOf(text: string): Date | string {
  const duration = parseDuration(text);
  return duration === undefined ? text : new Date(Date.now() + duration);
}
