import { Command } from 'commander';
import { compose } from '../../calls/bridge.js';
import { type Forecast, forecastReading, forecastRequest } from '../../calls/forecast.js';
import { type Contract, checkContract } from '../../contract/contract.js';
import { isOpenApi, OpenApi } from '../../contract/openapi.js';
import type { RuleDocument } from '../../engine/lifecycle/rule-document.js';
import { DriftgateError } from '../../json/error.js';
import { readRuleFiles } from '../../server/rule-files.js';
import { readProject } from '../rules/project.js';
import { aboutFile, readContractFile, readDocument } from '../shared/files.js';
import { counted, EXIT_DID_NOT_PASS, examples, print, printJson } from '../shared/output.js';

interface Options {
  readonly config: string;
  readonly rules?: readonly string[];
  readonly contract?: readonly string[];
  readonly json?: boolean;
}

type Judge = (rule: RuleDocument & { inferredCasts: readonly string[] }) => Forecast | undefined;

export const diff = new Command('diff')
  .description("say which of your rules a vendor's next version would break, and exit with 1 if any")
  .argument('<old>', 'the OpenAPI 3 document, or the target contract, that the rules were written for')
  .argument('<new>', 'its next version')
  .option('-c, --config <file>', 'the configuration that lists the contracts and the rules', 'driftgate.yaml')
  .option('--rules <paths...>', "rule files or folders of them, in place of the configuration's")
  .option('--contract <files...>', "target contracts, in place of the configuration's")
  .option('--json', 'print { ok, rules: [{ file, contract, operation, breaks }], unrelated }')
  .addHelpText('after', examples('driftgate contract diff openapi.yaml openapi.next.yaml'))
  .action(diffVersions);

function diffVersions(oldFile: string, newFile: string, options: Options): void {
  const project = readProject(options.config);
  const judge = judgeOf(oldFile, newFile, (options.contract ?? project.contracts).map(readContractFile));
  const files = readRuleFiles(options.rules ?? project.rules).filter(({ document }) => document.state !== 'retired');
  if (files.length === 0) {
    const message = 'There are no rule files to check. Give --rules, or write them with `driftgate rules export`.';
    throw new DriftgateError('rule_not_found', message);
  }
  const judged = files.map(({ file, document }) => ({
    file,
    contract: document.contract,
    ...judge({ inferredCasts: [], ...document }),
  }));
  const rules = judged.filter(({ breaks }) => breaks);
  const unrelated = judged.flatMap(({ file, breaks }) => (breaks ? [] : file));
  const broken = rules.filter(({ breaks }) => breaks?.length).length;
  if (broken > 0) process.exitCode = EXIT_DID_NOT_PASS;
  if (options.json) {
    printJson({ ok: broken === 0, rules, unrelated });
    return;
  }

  for (const { file, operation, breaks = [] } of rules) {
    print(`${file} (${operation}) ${breaks.length > 0 ? 'would break:' : 'still fits.'}`);
    for (const message of breaks) print(`  ${message}`);
  }
  for (const file of unrelated) print(`${file} is for nothing in ${oldFile}.`);
  print(`${broken} of ${counted(rules.length, 'rule')} would break.`);
}

function judgeOf(oldFile: string, newFile: string, contracts: readonly Contract[]): Judge {
  const [old, next] = [oldFile, newFile].map((file) => {
    const document = readDocument(file);
    return aboutFile(file, () => (isOpenApi(document) ? new OpenApi(document) : checkContract(document)));
  });
  if (old instanceof OpenApi && next instanceof OpenApi) {
    return (rule) => {
      const contract = contracts.find(({ id }) => id === rule.contract);
      const isTarget = contract ? contract.version !== undefined : rule.contract.includes('@');
      return isTarget ? forecastRequest(rule, contract, old, next) : forecastReading(rule, old, next);
    };
  }
  if (!old || !next || old instanceof OpenApi || next instanceof OpenApi) {
    throw new DriftgateError('invalid_argument', 'Give two OpenAPI documents, or two contracts.');
  }
  return (rule) =>
    rule.contract === old.id
      ? { operation: old.id, breaks: compose(rule, old, next).breaks.map(({ message }) => message) }
      : undefined;
}
