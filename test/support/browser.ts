import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, beforeAll, describe, onTestFinished } from 'vitest';

const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

const executablePath = (process.env.PATH ?? '')
  .split(delimiter)
  .map((dir) => join(dir, 'chromium'))
  .find((file) => existsSync(file));

/**
 * Runs a suite in the `chromium` on PATH. In a test, `newPage(options)` opens a page with cookies and storage of its
 * own, and takes Playwright's context options. Without Chromium the suite is skipped, but in CI it fails.
 */
export function describeInBrowser(name, suite) {
  const isSkipped = !executablePath && !process.env.CI;
  if (isSkipped) console.warn(`Skipping "${name}": there is no chromium on PATH.`);

  describe.skipIf(isSkipped)(name, () => {
    let browser = null;
    beforeAll(async () => {
      if (!executablePath) throw new Error('CI must run the browser tests, but there is no chromium on PATH.');
      browser = await chromium.launch({ executablePath, args: FLAGS });
    });
    afterAll(() => browser?.close());

    suite(async (options) => {
      const context = await browser.newContext(options);
      onTestFinished(() => context.close());
      return context.newPage();
    });
  });
}
