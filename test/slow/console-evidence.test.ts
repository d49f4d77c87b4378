import { expect, test } from 'vitest';
import { describeInBrowser } from '../support/browser.js';
import { button, PHONE, region, shows, signIn } from '../support/console.js';
import { startGateway } from '../support/gateway.js';
import { payment, sendPayments, switchToCents } from '../support/payments.js';
import { PAYMENTS, payments, renamed } from '../support/stream.js';

describeInBrowser('reading the evidence', (newPage) => {
  test('on a phone, a switch to cents is found and corrected in one step, and what slipped through is replayed', async () => {
    const gateway = await startGateway();
    const { held, slipped } = await switchToCents(gateway);
    const page = await signIn(await newPage(PHONE), gateway, '/review');

    await region(page, 'Changes of meaning').getByRole('link').tap();
    await shows(page.getByRole('table', { name: 'Values before and after' }), '10 to 100');
    await shows(region(page, 'Where it began'), `${held} messages`);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.viewport.width);
    await button(page, 'Correct it: multiply by 0.01').tap();
    await shows(page, `Released ${held} messages.`);
    const released = (await gateway.receiver.got(72)).slice(60 + slipped).map((request) => request.json());
    expect(released).toContainEqual(payment(71));
    await button(page, `Replay ${slipped}`).tap();
    expect((await gateway.receiver.got(72 + slipped)).slice(72).map((request) => request.json())).toContainEqual(
      payment(60),
    );
  });

  test('the suggested conversion is applied and activated by keyboard', async () => {
    const gateway = await startGateway();
    await sendPayments(gateway, 0, 30);
    await sendPayments(gateway, 0, 12, { key: 'sum', factor: 100 });
    const [{ id }] = (await gateway.api('/api/rules?state=shadow,proposed')).data.items;
    const page = await signIn(await newPage(), gateway, `/review/${id}`);

    await shows(region(page, 'Evidence'), 'times 0.01 gives the old');
    await shows(page, 'The evidence suggests that /amount needs a conversion.');
    await button(page, 'Convert: multiply by 0.01').press('Enter');
    await shows(region(page, 'Output'), `amount: ${payment(11).amount}`);
    await shows(page, 'All 12 held payloads meet the contract.');
    await page.keyboard.press('Control+Enter');
    expect((await gateway.receiver.got(42)).slice(30).map((request) => request.json())).toContainEqual(payment(11));
  });

  test('a table of codes is spelt out from the same records, and applied in one step', async () => {
    const gateway = await startGateway({ contracts: [PAYMENTS] });
    const inCapitals = renamed('status', 'zq', (status) => status.slice(0, 3).toUpperCase());
    for (const payload of payments(0, 30)) await gateway.sendUntil('delivered', payload);
    for (const payload of payments(0, 30, inCapitals)) await gateway.sendUntil('held', payload);
    const [{ id }] = (await gateway.api('/api/rules?state=shadow,proposed')).data.items;
    const page = await signIn(await newPage(), gateway, `/review/${id}`);

    await page.getByRole('button', { name: /^Convert:/ }).click();
    await shows(page, /All \d+ held payloads meet the contract/);
    await page.keyboard.press('Control+Enter');
    const released = (await gateway.receiver.got(60)).slice(30).map((request) => request.json());
    expect(released.sort((a, b) => a.id.localeCompare(b.id))).toEqual(payments(0, 30));
  });
});
