import type { VNode } from 'preact';
import type { ContractView } from '../../src/server/api/contracts.js';
import { count } from '../lib/format.js';
import { path } from '../lib/router.js';
import { Heading } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';
import { type Column, Table } from '../ui/table.js';
import { allProperties } from './schema.js';
import { useContracts } from './use-contracts.js';

const COLUMNS: Column<ContractView>[] = [
  {
    title: 'Contract',
    class: 'main',
    cell: ({ id, schema }) => (
      <>
        {id}
        <small class="clip">{schema.title ?? schema.description}</small>
      </>
    ),
  },
  { title: 'Used by', cell: ({ scopes }) => <span class="clip">{scopes.join(', ') || 'no route'}</span> },
  { title: 'Fields', class: 'number', cell: ({ schema }) => count(allProperties(schema).length) },
];

export function ContractsPage(): VNode {
  return (
    <>
      <Heading title="Contracts">The shapes that your services accept.</Heading>
      <div class="card">
        <Loaded resource={useContracts()}>
          {({ items }) =>
            items.length > 0 ? (
              <Table
                rows={items}
                columns={COLUMNS}
                keyOf={({ id }) => id}
                hrefOf={({ id }) => path`/contracts/${id}`}
              />
            ) : (
              <Empty title="No contracts">
                Make one from a payload with <code>driftgate contract derive</code>, and list it in driftgate.yaml.
              </Empty>
            )
          }
        </Loaded>
      </div>
    </>
  );
}
