import { test } from 'vitest';
import { walkThrough } from './support/walkthrough.js';

test.each(['rules-in-git', 'next-contract-version', 'undoing-a-wrong-rule'])(
  'the guide %s works as it is printed',
  (name) => walkThrough(`guides/${name}.md`),
  240_000,
);
