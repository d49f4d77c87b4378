import type { Page } from '../../src/json/page.js';
import type { ContractView } from '../../src/server/api/contracts.js';
import { type Resource, useResource } from '../lib/resource.js';
import { path } from '../lib/router.js';

export function useContracts(): Resource<Page<ContractView>> {
  return useResource('/api/contracts');
}

export function useContract(id: string): Resource<ContractView> {
  return useResource(path`/api/contracts/${id}`);
}
