// Loads the cases of the ingestion contract's section 9, and makes a test of each.
import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { it } from 'vitest';

const FOLDER = fileURLToPath(new URL('../../../shared/conformance/journeys', import.meta.url));

/**
 * Declares one test for each case of a layer, `wire` or `sdk`. `run` gets the case with `{{run}}` filled in and its
 * builders and tags not yet expanded. What cannot be run is declared as a skip, with the reason in its name.
 */
export function itEachCase(layer, run) {
  const folder = join(FOLDER, layer);
  if (!existsSync(folder)) return it.skip(`the ${layer} cases: ../shared/conformance/journeys/${layer} is missing`);

  for (const file of readdirSync(folder).filter((name) => name.endsWith('.json'))) {
    const text = readFileSync(join(folder, file), 'utf8');
    const { id, title, languages } = JSON.parse(text);
    if (languages.includes('*') || languages.includes('node')) {
      it(`${id}: ${title}`, () => run(JSON.parse(text.replaceAll('{{run}}', randomBytes(6).toString('hex')))));
    } else {
      it.skip(`${id}: only for ${languages.join(', ')}`);
    }
  }
}
