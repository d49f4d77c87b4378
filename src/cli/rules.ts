import { type Command, Option } from 'commander';
import { RULE_STATES } from '../engine/rules/rule.js';
import { add } from './rules/add.js';
import { copy } from './rules/copy.js';
import { draft } from './rules/draft.js';
import { exportRules } from './rules/export.js';
import { correct, list, move, replay, show } from './rules/remote.js';
import { testSamples } from './rules/samples.js';
import { DEFAULT_CONFIG } from './shared/api.js';
import { group, withPaging } from './shared/command.js';
import { READING_OPTIONS } from './shared/reading.js';

const MOVES = [
  ['activate', 'active', 'put a rule to use, and release the messages that it holds'],
  ['shadow', 'shadow', 'pause a rule: its messages are held until it is activated again'],
  ['retire', 'retired', 'withdraw a rule; the same mapping does not activate unattended again'],
] as const;

export const { command, online, offline } = group(
  'rules',
  'review, write and test rules, and keep them in git',
  'list --state shadow,proposed',
);

onSamples('draft', 'print an editable rule for a sample', 'draft order.json --contract orders.v1.json > rule.json')
  .argument('<sample>')
  .action(draft);

withPaging(online('list', 'list rules, newest first', 'list --state shadow,proposed'))
  .option('--contract <id>', 'only for this contract')
  .option('--scope <name>', 'only in this scope')
  .option('--state <states>', `any of ${RULE_STATES.join(',')}`)
  .addOption(new Option('-q, --quiet', 'print only the ids').conflicts('json'))
  .action(list);

online('show', "show a rule's reasons, and how it differs from the one that it came from", 'show rule_4f9c01d2')
  .argument('<id>')
  .option('--document', 'print it as a rule file, to edit and give to `rules add --replaces`')
  .action(show);

withExpectation(withReading(online('add', "add a person's rule", 'add rule.json --replaces rule_4f9c01d2 --preview')))
  .argument('<file>', 'a rule file, or only a list of fields')
  .option('--preview', 'show what it would make of waiting and of delivered messages, and change nothing')
  .option('--replaces <id>', 'the rule whose place it takes')
  .option('--since <time>', 'if it undoes a change of meaning, when that began (default: as the evidence shows)')
  .option('--message <id>', 'a stored message whose shape it is for')
  .option('--sample <file>', 'a payload whose shape it is for')
  .addOption(eventsOption("by default the file's, or those of the rule or message named"))
  .option('--contract <id>', "by default the file's")
  .option('--scope <name>', "by default the file's, or the only one in which routes use the contract")
  .addOption(new Option('--state <state>').choices(['active', 'shadow', 'proposed']).default('active'))
  .action(add);

for (const [name, state, description] of MOVES) {
  const subject = online(name, description, `${name} rule_4f9c01d2 --reason "checked with the vendor"`)
    .argument('<id>')
    .option('--reason <text>', "why; it is kept in the rule's history")
    .action((id, options) => move(id, state, options));
  withExpectation(subject);
  if (state === 'active') subject.addOption(eventsOption('by default those that it has'));
}

online('correct', 'activate a waiting rule with the conversions that its evidence suggests', 'correct rule_4f9c01d2')
  .argument('<id>')
  .action(correct);

online('replay', 'send the messages again whose output a correction changes', 'replay rule_4f9c01d2 --dry-run')
  .argument('<id>', 'the rule that corrects')
  .option('--dry-run', 'show the old and the new output, and change nothing')
  .action(replay);

online('export', 'write the active rules that no rule file has', 'export --check')
  .option('--out <folder>', "where to write (default: the first folder in the configuration's rules, or rules)")
  .option('--check', 'only list them, and exit with 1 if the files and the gateway differ')
  .option('--contract <id>', 'only for this contract')
  .option('--scope <name>', 'only in this scope')
  .action(exportRules);

online('copy', "carry a contract's active rules over to its next version", 'copy orders.v1 orders.v2')
  .argument('<from>', 'the id of a contract')
  .argument('<to>', 'the id of the next version, or with --out its file')
  .option('--scope <name>', 'only in this scope')
  .option('--out <folder>', 'write rule files, and leave the gateway as it is')
  .action(copy);

onSamples('test', 'run rule files on samples, and compare with NAME.expected.json', 'test samples --contract orders.v1')
  .argument('<samples...>', 'files, or folders of them')
  .action(testSamples);

function eventsOption(fallback: string): Option {
  const description = `the event types that the rule is for, with commas between them and * for any text; ${fallback}`;
  return new Option('--event <types>', description).argParser((text: string, earlier: readonly string[] = []) => [
    ...earlier,
    ...text.split(',').map((type) => type.trim()),
  ]);
}

function withExpectation(target: Command): Command {
  return target
    .addOption(new Option('--from <state>', 'refuse unless the rule named is in this state').choices(RULE_STATES))
    .option('--restore', 'go ahead although another rule has replaced the one named');
}

function onSamples(name: string, description: string, example: string): Command {
  const target = offline(name, `${description}; needs no gateway`, example)
    .option('--contract <file>', "a contract's file, or the id of one in the configuration (default: its only one)")
    .option('--rules <paths...>', "rule files, or folders of them (default: the configuration's)")
    .option('--event <type>', "the samples' event type")
    .option('--scope <name>', 'whose rules count, if they are for several scopes')
    .option('-c, --config <file>', 'the configuration, if there is one', DEFAULT_CONFIG);
  return withReading(target);
}

function withReading(target: Command): Command {
  target.option('--rows', 'the sample is a table, and the contract describes one row');
  for (const option of READING_OPTIONS) target.addOption(option);
  return target;
}
