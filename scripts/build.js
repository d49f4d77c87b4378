// Builds the package into dist/. Run it through `npm run build`, which puts the tools on PATH.
import { execSync } from 'node:child_process';
import { chmodSync } from 'node:fs';

execSync('tsc', { stdio: 'inherit' });
chmodSync('dist/cli/main.js', 0o755);
