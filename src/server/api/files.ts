import { Readable } from 'node:stream';
import { z } from 'zod';
import { mediaTypeOfFile } from '../../formats/media-type.js';
import { safeCsvLine, toSafeCsv } from '../../formats/table/safe-csv.js';
import type { RefusedRow } from '../../gateway/files/files.js';
import { MESSAGE_STATUSES, OUTCOMES } from '../../gateway/message.js';
import { DriftgateError } from '../../json/error.js';
import { getOwn } from '../../json/json.js';
import { answers } from '../http/answers.js';
import type { App } from '../http/app.js';
import { createReceivers, takeRawBodies } from '../routes/intake.js';
import type { Services } from '../services.js';
import { messageSchema, viewMessage } from './message-views.js';
import { word } from './query.js';

const tags = ['Files'];
const params = z.object({ id: word });

const fileSchema = messageSchema.pick({ id: true, source: true, receivedAt: true, rule: true, errors: true }).extend({
  name: z.string().nullable(),
  status: z.enum(MESSAGE_STATUSES).describe('`split` once its rows are messages.'),
  done: z.boolean().describe('Whether the file and each of its rows has been judged.'),
  rows: z.int(),
  outcomes: z.partialRecord(z.enum(OUTCOMES), z.int()).describe('How many rows have each outcome.'),
});

export type FileView = z.output<typeof fileSchema>;

export function fileRoutes(api: App, services: Services): void {
  const { gateway, publish } = services;
  api.register(async (scope: App) => uploadRoute(scope, services));

  api.get(
    '/files/:id',
    { schema: { tags, summary: 'What became of a file and its rows', params, response: answers(fileSchema) } },
    async ({ params }): Promise<{ data: FileView }> => {
      const { message, done, outcomes } = await gateway.files.summary(params.id);
      const { id, source, receivedAt, status, rule, errors, fileName: name, rows } = viewMessage(message);
      return { data: { id, source, name, receivedAt, status, rule, errors, done, rows: rows ?? 0, outcomes } };
    },
  );

  api.get(
    '/files/:id/refused.csv',
    {
      schema: {
        tags,
        summary: "Download a file's refused rows, each with its line and reason. This is audited",
        params,
      },
    },
    async ({ params, actor }, reply) => {
      const file = await gateway.messages.find(params.id);
      const rows = await gateway.files.refusedRows(file);
      await publish('dev.driftgate.messages.revealed', file.contract ?? file.source, { messages: [file.id], actor });
      reply.type('text/csv; charset=utf-8').header('content-disposition', 'attachment; filename="refused.csv"');
      return reply.send(Readable.from(asCsv(rows)));
    },
  );
}

function uploadRoute(api: App, { config, gateway, publish }: Services): void {
  // The administrator's token stands in for the sender's signature.
  const unsigned = Object.entries(config.sources).map(([name, source]) => [
    name,
    { ...source, verify: { scheme: 'none', secret: [] } },
  ]);
  const receivers = createReceivers({ ...config, sources: Object.fromEntries(unsigned) });
  const querystring = z.strictObject({
    name: z.string().min(1).max(255).optional().describe("The file's name. Its extension decides the format."),
    event: z.string().min(1).max(256).optional().describe('The event type, where routes need one.'),
  });
  const response = answers(z.object({ id: z.string(), duplicate: z.boolean() }));

  takeRawBodies(api);
  api.post(
    '/sources/:source/files',
    {
      bodyLimit: config.limits.maxBytes,
      schema: {
        tags,
        summary: 'Upload a file to a source',
        params: z.object({ source: z.string() }),
        querystring,
        response,
      },
    },
    async ({ params: { source }, query: { name, event }, headers: given, body, url, actor }) => {
      const receive = receivers.get(source);
      if (!receive) throw new DriftgateError('source_not_found', 'The configuration has no source of this name.');
      // A browser names a CSV after whichever program opens it.
      const isDeclared = given['content-type']?.includes('charset=');
      const headers = { 'content-type': (!isDeclared && mediaTypeOfFile(name ?? '')) || given['content-type'] };
      const { arrivals } = await receive({
        method: 'POST',
        url,
        headers,
        body: (body as Buffer) ?? Buffer.alloc(0),
        now: Date.now(),
      });
      const typed = arrivals.map((arrival) => (event ? { ...arrival, eventTypes: [event] } : arrival));
      const [receipt] = await gateway.intake.accept(source, typed, headers, name);
      if (!receipt) throw new DriftgateError('empty_file', 'The file holds no record. Export it again.');
      await publish('dev.driftgate.file.uploaded', source, { file: receipt.id, duplicate: receipt.duplicate, actor });
      return { data: receipt };
    },
  );
}

/** The columns are the first row's. A row that is wider than its header keeps its further cells at the end. */
async function* asCsv(rows: AsyncIterable<RefusedRow> | Iterable<RefusedRow>): AsyncGenerator<string> {
  let headers: string[] | undefined;
  for await (const { line, errors, cells } of rows) {
    if (!headers) {
      headers = Object.keys(cells);
      yield toSafeCsv([['line', 'problem', ...headers]]);
    }
    const names = [...new Set([...headers, ...Object.keys(cells)])];
    const problem = errors.map(({ path, message }) => (path ? `${message} (${path})` : message)).join(' ');
    yield safeCsvLine([String(line), problem, ...names.map((name) => String(getOwn(cells, name) ?? ''))]);
  }
  if (!headers) yield toSafeCsv([['line', 'problem']]);
}
