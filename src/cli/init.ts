import { join, resolve } from 'node:path';
import { Command } from 'commander';
import { withEnvFile } from '../server/config/document.js';
import { DEFAULT_CONFIG } from './shared/api.js';
import { invocation, shellPath } from './shared/invocation.js';
import { examples, print, printJson, printTable } from './shared/output.js';
import { appendEnv, appendLines, copyExample, newSigningSecret } from './shared/templates.js';

export const command = new Command('init')
  .description('write a working configuration, with a contract, samples and a stand-in service')
  .argument('[folder]', 'where to write it', '.')
  .option('--json', 'print the written files as JSON')
  .addHelpText('after', examples('driftgate init'))
  .action((folder: string, options: { json?: boolean }) => {
    const files = [...copyExample('starter', folder), '.env', '.gitignore'];
    const known = withEnvFile(join(folder, DEFAULT_CONFIG), {});
    const missing = ['STRIPE_SECRET', 'BILLING_SECRET'].filter((name) => !known[name]);
    appendEnv(folder, Object.fromEntries(missing.map((name) => [name, newSigningSecret()])));
    appendLines(join(folder, '.gitignore'), '.env\n.driftgate/\n');
    if (options.json) return printJson({ files });

    print(`Wrote ${files.join(', ')}.\n`);
    if (folder !== '.') print(`  cd ${shellPath(resolve(folder))}\n`);
    process.chdir(folder);
    printNextSteps(invocation());
  });

function printNextSteps(driftgate: string): void {
  print('Start these two, each in a terminal of its own:\n');
  printTable([
    ['', 'node --env-file=.env service.mjs', '# stands in for your service'],
    ['', `${driftgate} serve`, ''],
  ]);
  print('\nThen send a payload. This tells what became of it, and what to do next:\n');
  print(`  ${driftgate} send --source stripe samples/charge.json`);
}
