// The yardstick: it passes each request on as it came, and answers when the receiver has. It checks and stores nothing.
import Fastify from 'fastify';
import { Pool } from 'undici';

const [port, receiver] = process.argv.slice(2);
const pool = new Pool(receiver, { connections: 64 });
const app = Fastify();
app.removeAllContentTypeParsers();
app.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
app.post('/in/bench', async ({ body }, reply) => {
  const answer = await pool.request({
    method: 'POST',
    path: '/',
    headers: { 'content-type': 'application/json' },
    body,
  });
  await answer.body.dump();
  return reply.code(202).send();
});
await app.listen({ host: '127.0.0.1', port: Number(port) });
console.log('is listening');
