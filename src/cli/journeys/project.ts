import type { Deleted, Erasure } from '../../journeys/deletion.js';
import type { EventView, JourneyView, ProjectView, StepView } from '../../journeys/views.js';
import { DriftgateError } from '../../json/error.js';
import type { Page } from '../../json/page.js';
import { PROJECT_HEADER } from '../../server/journeys/access.js';
import { type ApiOptions, connect } from '../shared/api.js';

export interface ProjectOptions extends ApiOptions {
  readonly project?: string;
  readonly environment?: string;
}

export type Timeline = JourneyView & { events: EventView[] };

/** The journeys of one project, on a running gateway. */
export interface Project {
  get<Data>(path: string, query?: Record<string, string | undefined>): Promise<Data>;
  timeline(journeyId: string): Promise<Timeline>;
  deleteJourney(journeyId: string): Promise<Deleted>;
  erase(erasure: Omit<Erasure, 'project'>): Promise<Deleted>;
}

export async function openProject(options: ProjectOptions): Promise<Project> {
  const api = connect(options);
  const { items: projects } = await api.get<Page<ProjectView>>('/api/projects');
  const headers = { [PROJECT_HEADER]: encodeURIComponent(choose(projects, options).id) };
  const get: Project['get'] = (path, query) => api.get(path, query, headers);

  return {
    get,
    async timeline(journeyId) {
      const journey = await get<JourneyView>(pathOf(journeyId));
      const events: EventView[] = [];
      for (let cursor: string | null = ''; cursor !== null; ) {
        const page: Page<StepView> = await get(`${pathOf(journeyId)}/events`, { limit: '100', cursor });
        for (const { id } of page.items) events.push(await get(`/v1/events/${encodeURIComponent(id)}`));
        cursor = page.nextCursor;
      }
      return { ...journey, events };
    },
    deleteJourney: (journeyId) => api.delete(pathOf(journeyId), headers),
    erase: (erasure) => api.post('/v1/erasures', erasure, headers),
  };
}

/** A mistyped environment is refused here, as the read routes would answer it with an empty page. */
function choose(projects: readonly ProjectView[], { project: name, environment }: ProjectOptions): ProjectView {
  const project = projects.find(({ id }) => (name === undefined ? projects.length === 1 : id === name));
  if (!project) {
    const message =
      projects.length === 0
        ? 'The gateway has no project. Add one under journeys.projects in its configuration.'
        : `Give --project one of: ${projects.map(({ id }) => id).join(', ')}.`;
    throw new DriftgateError('project_not_found', message);
  }
  const environments = project.environments.map(({ name }) => name);
  if (environment === undefined || environments.includes(environment)) return project;
  throw new DriftgateError('environment_not_found', `Give --environment one of: ${environments.join(', ')}.`);
}

function pathOf(journeyId: string): string {
  return `/v1/journeys/${encodeURIComponent(journeyId)}`;
}
