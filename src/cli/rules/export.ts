import { existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { toRuleDocument } from '../../engine/lifecycle/rule-document.js';
import { diffFields } from '../../engine/rules/mappings.js';
import type { Rule } from '../../engine/rules/rule.js';
import { type RuleFile, readRuleFiles } from '../../server/rule-files.js';
import { connect } from '../shared/api.js';
import { counted, EXIT_DID_NOT_PASS, print, printJson, printTable, remark } from '../shared/output.js';
import { fileFor, writeDocument } from './files.js';
import { readProject } from './project.js';
import { allRules, type Options } from './remote.js';

interface Entry {
  readonly rule: string;
  readonly contract: string;
  readonly scope: string;
  readonly file: string;
}

export async function exportRules(options: Options & { out?: string; check?: boolean }): Promise<void> {
  const { config, contract, scope, check } = options;
  const listed = readProject(config).rules;
  const folder = options.out ?? listed.find((path) => statSync(path).isDirectory()) ?? join(dirname(config), 'rules');
  const isListed = listed.some((path) => resolve(path) === resolve(folder));
  // Another folder is asked for to get every rule, also those that the configuration has.
  const files = readRuleFiles([
    ...(options.out && !isListed ? [] : listed),
    ...(!isListed && existsSync(folder) ? [folder] : []),
  ]);
  const rules = await allRules(connect(options), { contract, scope });
  const active = rules.filter(({ state }) => state === 'active');

  const missing = active
    .filter((rule) => !files.some((file) => describes(file, rule) && isActive(file)))
    .map((rule) => {
      const document = toRuleDocument(rule);
      // Two files for one shape would stop the start, so the earlier one is overwritten.
      const earlier = files.find((file) => file.document.scope === rule.scope && isForShapeOf(file, rule));
      const file = earlier?.file ?? fileFor(folder, document);
      if (!check) writeDocument(file, document);
      return entryOf(rule, file);
    });
  const retired = files.filter(isActive).flatMap((file) => {
    const versions = rules.filter((rule) => describes(file, rule));
    const isGone =
      versions.every(({ state }) => state === 'retired') && !missing.some((entry) => entry.file === file.file);
    return isGone ? versions.slice(-1).map((rule) => entryOf(rule, file.file)) : [];
  });

  if (check && missing.length > 0) process.exitCode = EXIT_DID_NOT_PASS;
  if (options.json) return printJson({ [check ? 'missing' : 'written']: missing, retired });
  printTable(missing.map(({ rule, contract, scope, file }) => [rule, contract, scope, check ? '' : file]));
  if (missing.length === 0) print('Every active rule is in a rule file.');
  else if (check) print(`Only in production: ${counted(missing.length, 'rule')}. Run \`driftgate rules export\`.`);
  else print(`Wrote ${counted(missing.length, 'rule')}.`);
  if (!check && !isListed && missing.length > 0) remark(`To load them at start, add ${folder} to rules in ${config}.`);
  for (const { rule, file } of retired) remark(`${file} has ${rule}, which is retired. Remove the file.`);
}

function isActive({ document }: RuleFile): boolean {
  return (document.state ?? 'active') === 'active';
}

function isForShapeOf({ document }: RuleFile, { contract, source }: Rule): boolean {
  return document.contract === contract && document.source === source;
}

function describes(file: RuleFile, rule: Rule): boolean {
  const { scope = rule.scope, fields } = file.document;
  return isForShapeOf(file, rule) && scope === rule.scope && diffFields(fields, rule.fields).length === 0;
}

function entryOf({ id, contract, scope }: Rule, file: string): Entry {
  return { rule: id, contract, scope, file };
}
