import fc from 'fast-check';
import { expect, test } from 'vitest';
import { errorOf } from '../../test/support/errors.js';
import { compileMapping } from './compile.js';
import { checkFields } from './fields.js';

function converter(from, to, zone) {
  const map = compileMapping(checkFields([{ to: '/t', from: '', time: { from, to, zone } }], { extensions: true }));
  return (value) => map({ value }).t;
}

test.each([
  [['unix-seconds', 'rfc3339'], 1800000000, '2027-01-15T08:00:00Z'],
  [['unix-seconds', 'unix-milliseconds'], '1.001', 1001],
  [['unix-milliseconds', 'rfc3339'], 1800000000123, '2027-01-15T08:00:00.123Z'],
  [['unix-milliseconds', 'unix-seconds'], -1, -1],
  [['rfc3339', 'unix-seconds'], '2027-01-15T13:30:00.999999+05:30', 1800000000],
  [['rfc3339', 'rfc3339'], '0099-01-15 08:00:00z', '0099-01-15T08:00:00Z'],
  [['DD.MM.YYYY HH:mm', 'rfc3339', 'Europe/Berlin'], '15.01.2027 09:00', '2027-01-15T08:00:00Z'],
  [['DD.MM.YYYY HH:mm', 'rfc3339', 'Europe/Berlin'], '15.07.2027 09:00', '2027-07-15T07:00:00Z'],
  [['M/D/YYYY h:mm A', 'rfc3339', '-08:00'], '1/5/2027 12:05 am', '2027-01-05T08:05:00Z'],
  [['D MMM YYYY [at] HH:mm Z', 'rfc3339'], '5 JAN 2027 at 10:00 +0100', '2027-01-05T09:00:00Z'],
  [['YYYYMMDD', 'MMMM D, YYYY', 'UTC'], 20280229, 'February 29, 2028'],
  [['unix-seconds', 'YYYY-MM-DDTHH:mm:ssZ', 'America/St_Johns'], 1800000000, '2027-01-15T04:30:00-03:30'],
])('%j turns %j into %j', (time, value, expected) => {
  expect(converter(...time)(value)).toBe(expected);
});

test.each([
  [['unix-seconds', 'rfc3339'], 1800000000000, 'outside the years'],
  [['unix-seconds', 'rfc3339'], '2027-01-15T08:00:00Z', 'not a number'],
  [['rfc3339', 'unix-seconds'], '2027-01-15T08:00:00', 'with an offset'],
  [['rfc3339', 'unix-seconds'], '2027-02-29T08:00:00Z', 'does not exist'],
  [['rfc3339', 'unix-seconds'], '2027-01-15T08:00:00+25:00', 'does not exist'],
  [['rfc3339', 'unix-seconds'], true, 'expected a time'],
  [['DD/MM/YYYY', 'rfc3339', 'UTC'], '01/13/2027', 'does not exist'],
  [['DD/MM/YYYY', 'rfc3339', 'UTC'], '2027-01-13', 'written as DD/MM/YYYY'],
  [['YYYY-MM-DD HH:mm', 'rfc3339', 'Europe/Berlin'], '2027-03-28 02:30', 'skips'],
  [['YYYY-MM-DD HH:mm', 'rfc3339', 'Europe/Berlin'], '2027-10-31 02:30', 'occurs twice'],
])('%j refuses %j', (time, value, cause) => {
  expect(errorOf(() => converter(...time)(value))).toMatchObject({
    code: 'mapping_failed',
    message: expect.stringContaining(cause),
  });
});

test.each([
  [['unix', 'rfc3339'], 'unknown token'],
  [['rfc3339', undefined], 'must have "from", "to"'],
  [['DD.MM.YYYY', 'rfc3339'], 'needs a "zone"'],
  [['DD.MM.YYYY', 'rfc3339', 'Europe/Nowhere'], 'unknown "zone"'],
  [['YYYY-MM-DD HH:MM', 'rfc3339', 'UTC'], 'a part twice'],
  [['MM/DD', 'rfc3339', 'UTC'], 'lacks the year'],
  [['YYYY-MM-DD hh:mm', 'rfc3339', 'UTC'], '12-hour clock'],
  [['YYYYMD', 'rfc3339', 'UTC'], 'ambiguous'],
])('a rule cannot have %j', (time, cause) => {
  expect(errorOf(() => converter(...time))).toMatchObject({
    code: 'invalid_rule',
    message: expect.stringContaining(cause),
  });
});

test.each(['Europe/Berlin', 'Australia/Lord_Howe', 'Pacific/Apia'])('clocks in %s agree with Intl', (timeZone) => {
  const clock = new Intl.DateTimeFormat('sv-SE', { timeZone, dateStyle: 'short', timeStyle: 'medium' });
  const write = converter('unix-seconds', 'YYYY-MM-DD HH:mm:ss Z', timeZone);
  const read = converter('YYYY-MM-DD HH:mm:ss Z', 'unix-seconds');
  const property = fc.property(fc.integer({ min: 0, max: 2e9 }), (seconds) => {
    expect(write(seconds).slice(0, 19)).toBe(clock.format(seconds * 1000));
    expect(read(write(seconds))).toBe(seconds);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
