import { Command } from 'commander';
import { check } from './contract/check.js';
import { derive } from './contract/derive.js';
import { examples } from './shared/output.js';

export const command = new Command('contract')
  .description('check a contract, or derive one from samples or a JSON Schema')
  .addCommand(check)
  .addCommand(derive)
  .addHelpText(
    'after',
    examples(
      'driftgate contract derive order.json --id orders.v1 > orders.v1.json',
      'driftgate contract check orders.v1.json',
    ),
  );
