// Node-RED doing the invoice's mapping in a function node, its quickest way. It checks no signature and stores nothing.
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import RED from 'node-red';

const [port, receiver, userDir] = process.argv.slice(2);
const mapping = `
  const { type, data: { object: invoice } } = msg.payload;
  msg.payload = {
    event: type,
    invoice: { id: invoice.id, amount: invoice.amount_paid, currency: invoice.currency, status: invoice.status },
    customer: { id: invoice.customer, email: invoice.customer_email },
    lines: invoice.lines.data.map(({ description, amount, quantity }) => ({ description, amount, quantity })),
  };
  return msg;`;
const nodes = [
  { type: 'http in', url: '/in/bench', method: 'post' },
  { type: 'function', func: mapping, outputs: 1 },
  { type: 'http request', method: 'POST', url: receiver, ret: 'txt', persist: true },
  { type: 'http response', statusCode: '202' },
].map((node, index) => ({ ...node, id: `n${index}`, z: 'flow', wires: index < 3 ? [[`n${index + 1}`]] : [] }));
writeFileSync(join(userDir, 'flows.json'), JSON.stringify([{ id: 'flow', type: 'tab' }, ...nodes]));

const server = createServer((request, response) => RED.httpNode(request, response));
RED.init(server, {
  userDir,
  flowFile: 'flows.json',
  httpAdminRoot: false,
  httpNodeRoot: '/',
  credentialSecret: false,
  telemetry: { enabled: false },
  logging: { console: { level: 'error' } },
});
RED.events.once('flows:started', () => server.listen(Number(port), '127.0.0.1', () => console.log('is listening')));
await RED.start();
