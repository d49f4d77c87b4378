import type { VNode } from 'preact';
import type { ImportContract, Recipe } from '../src/imports/envelope.js';
import type { Input, Plan } from '../src/imports/plan.js';
import { describeContract } from '../src/imports/report.js';

const MAX_OPTIONS_SHOWN = 30;
const KINDS = { string: 'Text', number: 'A number', integer: 'A whole number', boolean: 'Yes or no' };

export function Columns({ plan, recipe = {} }: { plan: Plan; recipe: Recipe | undefined }): VNode {
  const asked = plan.inputs.filter(({ headers }) => headers.length > 0);
  return (
    <section>
      <h2>What the file should hold</h2>
      <table id="columns">
        <thead>
          <tr>
            <th>Column</th>
            <th>Required</th>
            <th>Each cell</th>
          </tr>
        </thead>
        <tbody>
          {asked.map((input) => (
            <tr key={input.column.key}>
              <th scope="row">{input.mapped ?? input.column.schema.title ?? input.column.key}</th>
              <td>{input.isRequired ? 'Yes' : <span class="quiet">No</span>}</td>
              <td>
                {describeCell(input, recipe)}
                {input.column.schema.description && <small>{input.column.schema.description}</small>}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

export function Terms({ contract }: { contract: ImportContract }): VNode {
  return (
    <section>
      <h2>The contract</h2>
      <dl>
        {describeContract(contract).map(([label, text]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{text}</dd>
          </div>
        ))}
      </dl>
      <p class="quiet">
        The signature matches this key. To be sure whose key it is, compare its thumbprint with the one that the issuer
        told you.
      </p>
    </section>
  );
}

function describeCell({ column: { key, type, schema }, field }: Input, { dateColumns, table }: Recipe): string {
  const options = field.enum ? Object.keys(field.enum) : schema.enum?.filter((option) => option !== null);
  if (options) {
    return `One of ${options.slice(0, MAX_OPTIONS_SHOWN).join(', ')}${options.length > MAX_OPTIONS_SHOWN ? ', …' : ''}`;
  }
  if (dateColumns?.includes(key)) return `A date, as ${table?.dateFormat ?? 'YYYY-MM-DD'}`;
  if (field.time) return `A time, as ${field.time.from}`;
  // The schema's type and limits hold for the scaled value, not for the cell.
  if (field.scale !== undefined) return KINDS.number;
  const limits =
    type === 'string'
      ? range(schema.minLength, schema.maxLength, ' characters')
      : range(schema.minimum, schema.maximum);
  return KINDS[type] + limits;
}

function range(least: number | undefined, most: number | undefined, unit = ''): string {
  if (least === undefined) return most === undefined ? '' : `, at most ${most}${unit}`;
  if (most === undefined) return `, at least ${least}${unit}`;
  return least === most ? `, exactly ${most}${unit}` : `, from ${least} to ${most}${unit}`;
}
