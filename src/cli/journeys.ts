import type { Command } from 'commander';
import { parseDuration } from '../gateway/duration.js';
import type { Deleted } from '../journeys/deletion.js';
import type { Change } from '../journeys/diff.js';
import type { EventView, ListedView } from '../journeys/views.js';
import { isJsonObject, type Json, stringify } from '../json/json.js';
import type { Page } from '../json/page.js';
import { openProject, type Project, type ProjectOptions, type Timeline } from './journeys/project.js';
import { group, withPaging } from './shared/command.js';
import { counted, print, printJson, printPage, printTable, remark } from './shared/output.js';

type Options = ProjectOptions & { json?: boolean; environment?: string; payloads?: boolean };
type PageOptions = Options & { since?: string; until?: string; limit: string; cursor?: string };
type ListOptions = PageOptions & { status?: string; service?: string; entityType?: string; text?: string };

const ENVIRONMENT = ['--environment <name>', 'only in this environment'] as const;
const PAYLOADS = ['--payloads', "also print each step's input, output and metadata"] as const;

export const { command, online } = group(
  'journeys',
  'find a record by any of its ids, and see where its data changed',
  'search cus_1042',
);

withPeriod(subcommand('search', 'find journeys by an id; a single one is shown with its timeline', 'search cus_1042'))
  .argument('<identifier>', 'an entity id, an alias, or a journey, trace, span, message or correlation id')
  .option(...PAYLOADS)
  .action(async (q: string, options: PageOptions) => {
    const project = await openProject(options);
    const page = await project.get<Page<ListedView>>('/v1/search', { q, ...pagingOf(options) });
    const only = page.items.length === 1 && !page.nextCursor && !options.cursor ? page.items[0] : undefined;
    return only && !options.json ? show(project, only.journeyId, options) : printPage(page, printList, options);
  });

withPeriod(subcommand('list', 'list journeys, the latest first', 'list --status failed --since 2h'), '24h')
  .option('--status <status>', 'active, completed or failed')
  .option('--service <name>', 'only those with a step of this service')
  .option('--entity-type <type>', 'only those about this type of entity')
  .option('--text <text>', 'a part of the label or of a displayable alias')
  .action(async (options: ListOptions) => {
    const { status, service, entityType, text: q } = options;
    const project = await openProject(options);
    const query = { status, service, entityType, q, ...pagingOf(options) };
    printPage(await project.get<Page<ListedView>>('/v1/journeys', query), printList, options);
  });

subcommand('show', "show a journey's timeline, with what each step changed", 'show jrn_7c9e6679 --payloads')
  .argument('<id>')
  .option(...PAYLOADS)
  .action(async (id: string, options: Options) => show(await openProject(options), id, options));

subcommand('delete', 'delete one journey, for good', 'delete jrn_7c9e6679')
  .argument('<id>')
  .action(async (id: string, options: Options) => {
    const deleted = await (await openProject(options)).deleteJourney(id);
    return options.json ? printJson(deleted) : print(`Deleted ${describe(deleted)}.`);
  });

subcommand('erase', 'delete every journey that a search for an id finds, for good', 'erase cus_1042 --dry-run')
  .argument('<identifier>')
  .option(...ENVIRONMENT)
  .option('--dry-run', 'count them, and delete nothing')
  .action(async (identifier: string, options: Options & { dryRun?: boolean }) => {
    const { environment, dryRun = false } = options;
    const erased = await (await openProject(options)).erase({ identifier, environment, dryRun });
    if (options.json) return printJson(erased);
    print(`${dryRun ? 'Would delete' : 'Deleted'} ${describe(erased)}.`);
    remark("This covers journeys alone. `driftgate erase` also removes the person from the gateway's messages.");
  });

function subcommand(name: string, description: string, example: string): Command {
  return online(name, description, example).option('--project <name>', 'the project, if there are several');
}

function withPeriod(target: Command, since?: string): Command {
  return withPaging(target, '25', 'how many, up to 100')
    .option(...ENVIRONMENT)
    .option('--since <time>', 'of the last event: a time such as 2026-03-01T10:00:00Z, or an age such as 2h', since)
    .option('--until <time>', 'the same, for the end');
}

function pagingOf({ environment, since, until, limit, cursor }: PageOptions): Record<string, string | undefined> {
  return { environment, since: since && timeOf(since), until: until && timeOf(until), limit, cursor };
}

function timeOf(timeOrAge: string): string {
  const age = parseDuration(timeOrAge);
  return age === undefined ? timeOrAge : new Date(Math.max(0, Date.now() - age)).toISOString();
}

async function show(project: Project, id: string, options: Options): Promise<void> {
  const timeline = await project.timeline(id);
  return options.json ? printJson(timeline) : printTimeline(timeline, options);
}

function describe({ journeys, events }: Deleted): string {
  return `${counted(journeys, 'journey')} with ${counted(events, 'event')}`;
}

/** `--payloads` and `--json` give whole values. */
const MAX_VALUE_LENGTH = 120;

function printList(journeys: readonly ListedView[]): void {
  if (journeys.length === 0) print('No journeys.');
  else {
    printTable([
      ['ID', 'LAST EVENT', 'ENVIRONMENT', 'ENTITY', 'STATUS', 'STEP', 'LABEL'],
      ...journeys.map(({ journeyId, lastEventAt, environment, entity, status, failedStep, lastStep, label }) => [
        journeyId,
        lastEventAt,
        environment,
        `${entity.type} ${entity.id}`,
        status,
        failedStep ?? lastStep,
        label ?? '',
      ]),
    ]);
  }
}

function printTimeline(journey: Timeline, { payloads = false }: { payloads?: boolean }): void {
  const facts = {
    Journey: `${journey.journeyId} in ${journey.environment}`,
    Label: journey.label,
    Entity: `${journey.entity.type} ${journey.entity.id}`,
    Status: journey.failedStep ? `failed at ${journey.failedStep}` : journey.status,
    Aliases: journey.aliases
      .map(({ type, displayValue }) => `${type} ${displayValue === '…' ? '(masked)' : displayValue}`)
      .join(', '),
  };
  printTable(Object.entries(facts).flatMap(([name, value]) => (value ? [[name, value]] : [])));

  for (const event of journey.events) {
    const { eventTimestamp, service, operation, name, durationMs } = event;
    print();
    printLine(`${eventTimestamp}  ${service}  ${operation}  ${name}${durationMs === null ? '' : `  ${durationMs} ms`}`);
    for (const line of [...outcomeOf(event), ...(payloads ? payloadsOf(event) : [])]) printLine(`  ${line}`);
  }
}

function outcomeOf({ error, payloadDiff }: EventView): string[] {
  const lines = payloadDiff?.changes.map(describeChange) ?? [];
  if (payloadDiff?.truncated) lines.push(`… only the first ${lines.length} changes are listed`);
  else if (payloadDiff && lines.length === 0) lines.push('= no change');
  if (isJsonObject(error)) lines.push(`! ${[error.type, error.code, error.message].filter(Boolean).join(': ')}`);
  return lines;
}

function describeChange(change: Change): string {
  const path = change.path || '(the whole value)';
  if (change.kind === 'added') return `+ ${path}: ${shorten(change.after)}`;
  if (change.kind === 'removed') return `- ${path}: ${shorten(change.before)}`;
  return `~ ${path}: ${shorten(change.before)} -> ${shorten(change.after)}`;
}

function payloadsOf({ hasInput, hasOutput, inputPayload, outputPayload, customMetadata }: EventView): string[] {
  return [
    ...(hasInput ? [`input    ${stringify(inputPayload)}`] : []),
    ...(hasOutput ? [`output   ${stringify(outputPayload)}`] : []),
    ...(customMetadata === null ? [] : [`metadata ${stringify(customMetadata)}`]),
  ];
}

function shorten(value: Json): string {
  const text = stringify(value);
  return text.length > MAX_VALUE_LENGTH ? `${text.slice(0, MAX_VALUE_LENGTH - 1).toWellFormed()}…` : text;
}

/** A line break in a sender's text could pass for a step of its own. */
function printLine(text: string): void {
  print(text.replaceAll('\n', '\\n'));
}
