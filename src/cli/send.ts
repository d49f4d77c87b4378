import { setTimeout as sleep } from 'node:timers/promises';
import { Command } from 'commander';
import { request } from 'undici';
import { z } from 'zod';
import { providerOf, type SourceSettings } from '../gateway/inputs/http/settings.js';
import { type SignedRequest, signAsSource } from '../gateway/inputs/http/sign.js';
import { DriftgateError } from '../json/error.js';
import { getOwn, type Json } from '../json/json.js';
import { type Config, loadConfig, localUrl } from '../server/config/load.js';
import { awaitFile, printFile } from './files/follow.js';
import { awaitOutcome } from './messages/outcome.js';
import { printOutcome } from './messages/print.js';
import { type ApiOptions, connect, DEFAULT_CONFIG, parseUrl, unreachable } from './shared/api.js';
import { readSample } from './shared/files.js';
import { commandLine } from './shared/invocation.js';
import { EXIT_DID_NOT_PASS, examples, print, printJson, remark } from './shared/output.js';

const TIMEOUT_MS = 60_000;
const START_UP_MS = 20_000;
const ASK_AGAIN_MS = 200;

interface Options {
  readonly source: string;
  readonly config: string;
  readonly url?: string;
  readonly event?: string;
  readonly id?: string;
  readonly mediaType?: string;
  readonly json?: boolean;
}

export const command = new Command('send')
  .description("sign a file as a source's sender would, post it to the running gateway, and tell what became of it")
  .argument('<file>', 'the payload, or - for standard input')
  .requiredOption('--source <name>', 'the source to send as')
  .option('-c, --config <file>', 'the configuration, which holds the secret', DEFAULT_CONFIG)
  .option('--url <url>', "the gateway, if it is not at the configuration's address", parseUrl)
  .option('--event <type>', 'the event type, where the source reads it from a header')
  .option('--id <id>', 'the id, where the source reads it from a header (default: a fresh one)')
  .option('--media-type <type>', "the payload's media type (default: by the file's extension)")
  .option('--json', "print the gateway's answer as { status, body }")
  .addHelpText(
    'after',
    examples('driftgate send --source stripe invoice.json', 'driftgate send --source github --event push push.json'),
  )
  .action(send);

async function send(file: string, options: Options): Promise<void> {
  const config = loadConfig(options.config);
  const source = sourceNamed(config, options.source);
  remarkOnHeaders(source, options);

  const gateway = options.url ?? localUrl(config.listen);
  const publicUrl = config.publicUrl ?? gateway;
  const signed = signAsSource(source, {
    ...readSample(file, options.mediaType),
    url: `${publicUrl}/in/${options.source}`,
    eventType: options.event,
    id: options.id,
  });
  if (!options.url) await awaitStartUp(gateway);
  const reply = await post(gateway, signed.url.slice(publicUrl.length), signed);

  if (options.json) printJson({ status: reply.status, body: reply.body });
  else await reportReply(reply, options, getOwn(config.sources, options.source)?.rows);
  if (reply.status >= 300) process.exitCode = EXIT_DID_NOT_PASS;
}

function sourceNamed({ sources }: Config, name: string): SourceSettings {
  const source = getOwn(sources, name);
  if (source?.verify) return { ...source, verify: source.verify };
  if (source) throw new DriftgateError('cannot_sign', `The source ${name} has no verify, so it takes no requests.`);
  const known = Object.keys(sources).join(', ') || 'none';
  throw new DriftgateError('source_not_found', `The configuration has no source named ${name}. It has: ${known}.`);
}

function remarkOnHeaders(source: SourceSettings, { event, id }: Options): void {
  const { idHeader, eventHeader } = providerOf(source);
  if (id && !idHeader) remark('--id has no effect: this source knows a payload by its body. Change the file instead.');
  if (event && !eventHeader) remark('--event has no effect: this source reads the event type from the body.');
  if (!event && eventHeader) remark(`The ${eventHeader} header is not sent. Give --event, if a route needs it.`);
}

/** `send` is often typed right after `serve &`, before the gateway listens. If it never does, `post` says so. */
async function awaitStartUp(gateway: string): Promise<void> {
  const isRefused = (): Promise<boolean> =>
    request(`${gateway}/healthz`, { method: 'HEAD', reset: true, signal: AbortSignal.timeout(START_UP_MS) }).then(
      () => false,
      ({ code }) => code === 'ECONNREFUSED',
    );
  if (!(await isRefused())) return;
  remark(`Waiting for \`driftgate serve\` to listen at ${gateway}.`);
  const deadline = performance.now() + START_UP_MS;
  while (performance.now() < deadline && (await isRefused())) await sleep(ASK_AGAIN_MS);
}

async function post(gateway: string, path: string, { headers, body }: SignedRequest): Promise<Reply> {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await request(gateway + path, { method: 'POST', headers, body, signal, reset: true }).catch(
    (cause) => {
      throw unreachable(gateway, cause);
    },
  );
  const text = await response.body.text();
  const isJson = text !== '' && response.headers['content-type']?.includes('application/json');
  return { status: response.statusCode, text, body: isJson ? JSON.parse(text) : text };
}

interface Reply {
  readonly status: number;
  readonly text: string;
  /** The text, parsed if it is JSON. */
  readonly body: Json;
}

const PATIENCE_MS = 10_000;

const receipt = z.object({ id: z.string(), duplicate: z.boolean(), storedAs: z.string().optional() });
const acceptance = z.object({
  data: z.union([
    receipt.transform((only) => [only]),
    z.object({ messages: z.array(receipt) }).transform(({ messages }) => messages),
  ]),
});
const refusal = z.object({ error: z.object({ code: z.string(), message: z.string() }) });

/** Prints the gateway's answer, and then what became of each message that the answer names. */
async function reportReply({ status, text, body }: Reply, options: ApiOptions, isFile = false): Promise<void> {
  if (status >= 300) {
    const error = refusal.safeParse(body).data?.error;
    return print(`Refused with ${status}${error ? ` [${error.code}]: ${error.message}` : `. ${text}`}`.trimEnd());
  }

  // Some providers prescribe the answer, which then names no message.
  const receipts = acceptance.safeParse(body).data?.data ?? [];
  if (receipts.length === 0) return print(`Accepted with ${status}. ${text}`.trimEnd());
  const deadline = Date.now() + PATIENCE_MS;
  for (const { id, duplicate, storedAs } of receipts) {
    if (storedAs) {
      print(`Accepted with ${status}, as ${storedAs}.`);
      await follow(storedAs, deadline, options, isFile);
    } else if (duplicate) {
      print(`Accepted with ${status}, and dropped as a duplicate of ${id}.`);
      print(`Give it another id, or run: ${commandLine(`messages replay ${id}`, options)}`);
    } else {
      print(`Accepted with ${status}, as ${id}.`);
      await follow(id, deadline, options, isFile);
    }
  }
}

async function follow(id: string, deadline: number, options: ApiOptions, isFile: boolean): Promise<void> {
  // Sending takes no admin token, so the configuration's does not go unasked to another address.
  if (options.url && !process.env.DRIFTGATE_TOKEN && !process.env.ADMIN_TOKEN) return;
  try {
    // In a terminal a file is followed to its end, with a progress bar.
    if (isFile) printFile(await awaitFile(connect(options), id, process.stderr.isTTY ? Infinity : deadline), options);
    else printOutcome(await awaitOutcome(connect(options), id, deadline), options);
  } catch (error) {
    if (!(error instanceof DriftgateError)) throw error;
    remark(`Could not ask what became of it. ${error.message}`);
  }
}
