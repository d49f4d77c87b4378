// Builds the package into dist/. Run it through `npm run build`, which puts the tools on PATH.
import { execSync } from 'node:child_process';
import { chmodSync } from 'node:fs';

for (const step of ['tsc', 'vite build console --logLevel warn', 'node scripts/build-checker.js']) {
  execSync(step, { stdio: 'inherit' });
}
chmodSync('dist/cli/main.js', 0o755);
