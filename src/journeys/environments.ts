import { DriftgateError } from '../json/error.js';
import type { CaptureSettings } from './capture-policy.js';
import type { Scope } from './store.js';

export interface EnvironmentSettings extends CaptureSettings {
  /** In milliseconds. */
  readonly retention: number;
}

export interface Environment {
  readonly scope: Scope;
  readonly settings: EnvironmentSettings;
}

/** The projects and environments that the configuration names. */
export class Environments {
  readonly all: readonly Environment[];
  readonly projects: readonly string[];

  constructor(projects: Record<string, Record<string, EnvironmentSettings>>) {
    this.projects = Object.keys(projects);
    this.all = Object.entries(projects).flatMap(([project, environments]) =>
      Object.entries(environments).map(([environment, settings]) => ({
        scope: { project, environment },
        settings,
      })),
    );
  }

  of(project: string): Environment[] {
    return this.all.filter(({ scope }) => scope.project === project);
  }

  find({ project, environment }: Scope): Environment | undefined {
    return this.all.find(({ scope }) => scope.project === project && scope.environment === environment);
  }

  require(scope: Scope): Environment {
    const found = this.find(scope);
    if (found) return found;
    throw new DriftgateError(
      'environment_not_found',
      `The configuration has no journeys.projects.${scope.project}.${scope.environment}. Check the names, or add it ` +
        'and restart the server.',
    );
  }
}
