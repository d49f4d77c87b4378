import { sql } from 'kysely';
import type { Database } from '../../store/database/database.js';
import type { App } from '../http/app.js';
import { Refusal } from '../http/refusal.js';
import type { Services } from '../services.js';

export function healthRoutes(app: App, { database }: Services): void {
  app.get('/healthz', { schema: { summary: 'Whether the process is alive', security: [] } }, () => ({
    data: { status: 'ok' },
  }));

  app.get('/readyz', { schema: { summary: 'Whether the store answers', security: [] } }, async () => {
    const outage = await outageOf(database);
    if (outage) throw outage;
    return { data: { status: 'ready' } };
  });
}

/** The refusal to give if the store does not answer now. */
export async function outageOf(database: Database): Promise<Refusal | undefined> {
  try {
    await sql`select 1`.execute(database.sql);
    return undefined;
  } catch (cause) {
    return new Refusal(503, 'store_unavailable', 'The store does not answer. Try again once it is back.', { cause });
  }
}
