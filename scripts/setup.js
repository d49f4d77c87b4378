// Makes a fresh clone ready to run: installs the dependencies if they are missing, and builds.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

if (existsSync('node_modules/.package-lock.json')) execSync('npm run --silent build', { stdio: 'inherit' });
else {
  console.log('Installing. If npm has to compile SQLite, this takes a few minutes and prints nothing meanwhile.');
  // `npm ci` ends by running the `prepare` script, which builds.
  execSync('npm ci --include=dev', { stdio: 'inherit' });
}
