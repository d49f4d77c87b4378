import { createEngine } from '../engine/engine.js';
import type { Config } from './config/load.js';
import { createReceivers } from './routes/intake.js';
import { loadRuleFiles } from './rule-files.js';

/** Throws what start-up would throw over the sources and the rule files. It opens no store and no port. */
export async function checkServer(config: Config): Promise<void> {
  createReceivers(config);
  const engine = await createEngine({ contracts: config.contracts, policy: config.policy });
  await loadRuleFiles(engine, [...config.rules], config.scopesOf);
  await engine.close();
}
