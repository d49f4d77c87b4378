import { defineConfig } from 'vitest/config';

// Many tests start real processes and databases, which take their time on a small machine.
const shared = { testTimeout: 60_000, hookTimeout: 60_000, globalSetup: 'test/support/postgres-setup.ts' };

export default defineConfig({
  test: {
    projects: [
      { test: { ...shared, name: 'product', include: ['{src,test,console}/**/*.test.ts'] } },
      { test: { ...shared, name: 'conformance', include: ['conformance/**/*.test.ts'] } },
    ],
  },
});
