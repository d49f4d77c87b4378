// Makes a fresh clone ready to run: installs the dependencies if they are missing, and builds.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

// `npm ci` ends by running the `prepare` script, which builds.
execSync(existsSync('node_modules/.package-lock.json') ? 'npm run --silent build' : 'npm ci --include=dev', {
  stdio: 'inherit',
});
