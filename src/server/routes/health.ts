import { sql } from 'kysely';
import type { App } from '../http/app.js';
import { Refusal } from '../http/refusal.js';
import type { Services } from '../services.js';

export function healthRoutes(app: App, { database }: Services): void {
  app.get('/healthz', { schema: { summary: 'Whether the process is alive', security: [] } }, () => ({
    data: { status: 'ok' },
  }));

  app.get('/readyz', { schema: { summary: 'Whether the store answers', security: [] } }, async () => {
    try {
      await sql`select 1`.execute(database.sql);
      return { data: { status: 'ready' } };
    } catch (cause) {
      throw new Refusal(503, 'store_unavailable', 'The store does not answer.', { cause });
    }
  });
}
