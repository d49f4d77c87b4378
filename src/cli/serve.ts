import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Command, Option } from 'commander';
import { checkServer, checkStoredContracts } from '../server/check.js';
import { loadConfig } from '../server/config/load.js';
import { startServer } from '../server/server.js';
import { reportConnections } from './connections.js';
import { DEFAULT_CONFIG, loginName } from './shared/api.js';
import { examples, print, printJson, remark } from './shared/output.js';
import { stopRequested } from './shared/signals.js';

export const command = new Command('serve')
  .description('run the gateway')
  .option('-c, --config <file>', 'the configuration', DEFAULT_CONFIG)
  .option('--check', 'check the configuration, its contracts and its rules, and stop')
  .addOption(new Option('--connect', 'with --check, also try each input and output').implies({ check: true }))
  .option('--json', 'with --check, print the result as JSON')
  .addHelpText('after', examples('driftgate serve --config driftgate.yaml'))
  .action(async (options: { config: string; check?: boolean; connect?: boolean; json?: boolean }) => {
    const config = loadConfig(options.config);
    if (options.check) {
      await checkServer(config);
      if (!(await checkStoredContracts(config)))
        remark('The store cannot be read, so the contracts were not compared with it.');
      if (options.connect) return reportConnections(config, options);
      return options.json ? printJson({ ok: true }) : print(`${options.config} is valid.`);
    }

    // Where memory is plentiful, V8 lets the heap grow to four times what is in use before it collects.
    setFlagsFromString('--heap-growing-percent=25');
    // After one burst, V8 would make every request's objects in the old generation, which costs a quarter more CPU.
    setFlagsFromString('--no-allocation-site-pretenuring');
    // undici's parser is WebAssembly. Optimising it takes 40 MB for a moment, and answers to deliveries are short.
    setFlagsFromString('--liftoff-only');
    const stop = stopRequested();
    const server = await startServer(config);
    remark(`Driftgate is listening on ${server.url}`);
    if (!config.env.ADMIN_TOKEN)
      remark(`The console there takes the admin token in ${join(config.dataDir, 'admin-token')}`);
    // The link is a credential, so it is shown to a person and kept out of a log.
    if (process.stderr.isTTY) remark(`This link signs you in, once: ${server.signInLink(loginName())}`);
    await stop;
    await server.close();
  });
