import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import pg from 'pg';
import { freePort } from './free-port.js';

const DEBIAN = '/usr/lib/postgresql';

/** The folder of PostgreSQL's server programs, on PATH or where Debian puts them. */
export function findPostgres() {
  const debian = existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin')) : [];
  return [...(process.env.PATH ?? '').split(delimiter), ...debian].find((dir) => existsSync(join(dir, 'initdb')));
}

/** Starts a PostgreSQL of its own, in a temporary folder and on a free port. */
export async function startPostgres() {
  const bin = findPostgres();
  const dir = mkdtempSync(join(tmpdir(), 'driftgate-pg-'));
  // PostgreSQL refuses to run as root.
  const id = (flag) => Number(execFileSync('id', [flag, 'nobody']));
  const user = process.getuid?.() === 0 ? { uid: id('-u'), gid: id('-g') } : undefined;
  if (user) chownSync(dir, user.uid, user.gid);
  const run = (program, ...args) =>
    execFileSync(join(bin, program), ['-D', dir, ...args], { ...user, cwd: dir, stdio: 'ignore' });

  const port = await freePort();
  const start = () =>
    run('pg_ctl', '-w', '-l', join(dir, 'log'), '-o', `-p ${port} -h 127.0.0.1 -k ${dir} -N 300`, 'start');
  /** Stops without a checkpoint, as a crash does. */
  const crash = () => run('pg_ctl', '-w', '-m', 'immediate', 'stop');
  run('initdb', '--auth=trust', '--username=driftgate', '--encoding=UTF8', '--no-locale', '--no-sync');
  start();

  return {
    url: `postgres://driftgate@127.0.0.1:${port}/postgres`,
    start,
    crash,
    remove() {
      if (existsSync(join(dir, 'postmaster.pid'))) crash();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}

/** Makes an empty database on a server, and gives its URL. */
export async function createPostgresDatabase(serverUrl) {
  const name = `test_${randomBytes(8).toString('hex')}`;
  const client = new pg.Client(serverUrl);
  await client.connect();
  await client.query(`create database ${name}`);
  await client.end();
  return new URL(`/${name}`, serverUrl).href;
}
