import { Command } from 'commander';
import { parse } from '../formats/parse.js';
import { fingerprint } from '../shape/fingerprint.js';
import { aboutFile, readContractFile, readSample } from './shared/files.js';
import { examples, print, printJson, printTable } from './shared/output.js';
import { MAP_HINT_OPTION } from './shared/reading.js';

interface Options {
  readonly contract?: string;
  readonly mapHint?: readonly string[];
  readonly mediaType?: string;
  readonly json?: boolean;
}

export const command = new Command('fingerprint')
  .description("print a payload's fingerprint, and the shape that it stands for")
  .argument('<file>', 'the payload, or - for standard input')
  .option('--contract <file>', "use this contract's mapHints and singletons")
  .addOption(MAP_HINT_OPTION)
  .option('--media-type <type>', "the payload's media type (default: by the file's extension)")
  .option('--json', 'print { id, canonical, shape }')
  .addHelpText(
    'after',
    examples('driftgate fingerprint invoice.json', 'driftgate fingerprint invoice.json --map-hint /data/metadata'),
  )
  .action(printFingerprint);

function printFingerprint(file: string, options: Options): void {
  const contract = options.contract === undefined ? undefined : readContractFile(options.contract);
  const mapHints = [...(contract?.mapHints ?? []), ...(options.mapHint ?? [])];
  const { body, mediaType } = readSample(file, options.mediaType);
  const result = aboutFile(file, () =>
    fingerprint(parse(body, mediaType, { singletons: contract?.singletons }), { mapHints }),
  );
  if (options.json) {
    printJson(result);
  } else {
    print(result.id);
    printTable(result.shape.map(({ path, types }) => [`  ${types.join('|')}`, path || '(root)']));
  }
}
