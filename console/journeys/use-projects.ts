import type { ProjectView } from '../../src/journeys/views.js';
import type { Page } from '../../src/json/page.js';
import { type Resource, useResource } from '../lib/resource.js';

export function useProjects(): Resource<Page<ProjectView>> {
  return useResource('/api/projects');
}
