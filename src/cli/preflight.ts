import { Command } from 'commander';
import { BYTE_ORDER_MARK, safeCsvLine } from '../formats/table/safe-csv.js';
import { encodingNamed } from '../formats/table/text-table.js';
import { checkFile } from '../imports/preflight.js';
import {
  counted,
  groupByColumn,
  type ImportProblem,
  listLines,
  PROBLEM_CSV_HEADER,
  problemCells,
  type Report,
  summarize,
} from '../imports/report.js';
import { type VerifiedContract, verifyContract } from '../imports/verify.js';
import { stringify } from '../json/json.js';
import { checkDistinct, OutputFile, streamFile } from './preflight/files.js';
import { progressBar } from './preflight/progress.js';
import { readDocument } from './shared/files.js';
import { EXIT_DID_NOT_PASS, examples, print, printJson, remark } from './shared/output.js';

const MAX_FINDINGS_SHOWN = 10;
const MAX_LINES_SHOWN = 8;

interface Options {
  readonly contract: string;
  readonly key: string;
  readonly output?: string;
  readonly errors?: string;
  readonly encoding?: string;
  readonly sheet?: string;
  readonly json?: boolean;
}

export const command = new Command('preflight')
  .description('check a CSV, TSV or XLSX file against a signed import contract; nothing leaves this machine')
  .argument('<file>', 'the file to check, or - for standard input')
  .requiredOption('--contract <envelope>', 'the import contract')
  .requiredOption('--key <file>', "the issuer's public key, as a JWK or a JWKS. No other is trusted")
  .option('--output <file>', 'write the rows that pass, as the receiver will get them, as JSON Lines')
  .option('--errors <file>', 'write every problem as CSV that is safe to open in a spreadsheet')
  .option('--encoding <name>', 'such as windows-1252, for a file that is not UTF-8', encodingNamed)
  .option('--sheet <name>', 'the sheet to check, where a workbook has several')
  .option('--json', 'print { ok, rows, passed, problems: [{ line, column, code, message }], problemCount, warnings }')
  .addHelpText(
    'after',
    examples('driftgate preflight orders.csv --contract orders.import.json --key public.jwk.json --errors errors.csv'),
  )
  .action(run);

async function run(file: string, options: Options): Promise<void> {
  const verified = await verifyContract(readDocument(options.contract), readDocument(options.key));
  checkDistinct([file, options.contract, options.key], [options.output, options.errors]);
  const report = check(verified, file, options);
  if (options.json) printJson(report);
  else printReport(`${file} against "${verified.contract.title}"`, report);
  if (!report.ok) process.exitCode = EXIT_DID_NOT_PASS;

  if (options.encoding)
    remark(`The receiver needs the encoding too: send it as text/csv; charset=${options.encoding}.`);
  if (options.sheet) remark('The receiver cannot know which sheet you chose: remove the others before you send it.');
}

function check(verified: VerifiedContract, file: string, { encoding, sheet, ...paths }: Options): Report {
  const source = streamFile(file);
  const output = paths.output === undefined ? undefined : new OutputFile(paths.output);
  const errors = paths.errors === undefined ? undefined : new OutputFile(paths.errors);
  const progress = progressBar(process.stderr);
  errors?.write(BYTE_ORDER_MARK + safeCsvLine(PROBLEM_CSV_HEADER));
  try {
    return checkFile(verified, source, {
      encoding,
      sheet,
      onProgress: progress?.show,
      onProblem: (problem) => errors?.write(safeCsvLine(problemCells(problem))),
      onRow: (row) => row.output && output?.write(`${stringify(row.output)}\n`),
    });
  } finally {
    progress?.clear();
    output?.close();
    errors?.close();
  }
}

function printReport(heading: string, report: Report): void {
  print(`${heading}\n`);
  let isShortened = report.problemCount > report.problems.length;
  for (const { column, count, findings } of groupByColumn(report.problems)) {
    print(`${column ?? 'The file and whole rows'} (${counted(count, 'problem')})`);
    for (const { lines, message } of findings.slice(0, MAX_FINDINGS_SHOWN)) {
      const place =
        lines.length === 0 ? '' : `line${lines.length > 1 ? 's' : ''} ${listLines(lines, MAX_LINES_SHOWN)}: `;
      print(`  ${place}${message}`);
      isShortened ||= lines.length > MAX_LINES_SHOWN;
    }
    if (findings.length > MAX_FINDINGS_SHOWN) print('  ...');
    isShortened ||= findings.length > MAX_FINDINGS_SHOWN;
    print();
  }
  for (const warning of report.warnings) print(noteOf(warning));
  if (report.warnings.length > 0) print();
  print(`${summarize(report)}${isShortened ? ' To get them all, add --errors errors.csv.' : ''}`);
}

function noteOf({ column, message }: ImportProblem): string {
  return column === null ? `Note: ${message}` : `Note on "${column}": ${message}`;
}
