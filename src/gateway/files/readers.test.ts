import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Readers } from './readers.js';

test('a stop while the thread starts fails the first call, and does not end the process', async () => {
  const readers = new Readers();
  const reading = readers.use(async (reader) => {
    await readers.stop();
    await setImmediate();
    return reader('next', 1);
  });
  await expect(reading).rejects.toMatchObject({ code: 'reader_stopped' });
});
