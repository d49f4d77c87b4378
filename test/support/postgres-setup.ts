import { findPostgres, startPostgres } from './postgres.js';

/** Starts the one PostgreSQL that a test run shares. */
export default async function setup(project) {
  if (!findPostgres()) {
    if (process.env.CI) throw new Error('CI skips nothing: install PostgreSQL.');
    console.warn('PostgreSQL is not installed, so its tests are skipped. On Debian: apt-get install postgresql');
    return undefined;
  }
  const server = await startPostgres();
  project.provide('postgresUrl', server.url);
  return () => server.remove();
}
