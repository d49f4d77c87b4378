import { isJsonObject, type Json } from '../json/json.js';
import { type JourneyEvent, MAX_LENGTH, PROTOCOL_VERSION } from './event.js';
import { fitAliases, fitDisplayableAliases, fitError, fitLabel, fitMetadataKeys, type OnLoss } from './fit-fields.js';
import { MAX_KEYS } from './limits.js';
import { type Captured, capturePayload } from './payload.js';
import { shorten, storableText } from './text.js';

export const PAYLOAD_FIELDS = ['input', 'output', 'metadata'] as const;

type PayloadField = (typeof PAYLOAD_FIELDS)[number];

export type Payloads = Record<PayloadField, Captured>;

export interface Fitted {
  readonly event: JourneyEvent;
  /** The event's envelope, as JSON. */
  readonly text: string;
}

const TOO_LARGE = '[PAYLOAD_TOO_LARGE]';
export const UNCAPTURABLE = '[UNCAPTURABLE]';
/** Of an event's bytes. A thousand valid aliases can be too large by themselves, which no omitted payload would mend. */
const ALIASES_SHARE = 0.75;

/** The event's envelope as JSON that the server's limits admit. Its payloads may hold any value of the host. */
export function fitEvent(event: JourneyEvent, maxBytes: number): string {
  const payloads = {
    input: capturePayload(event.input, maxBytes),
    output: capturePayload(event.output, maxBytes),
    metadata: capturePayload(event.metadata, maxBytes),
  };
  return fitCaptured(event, payloads, maxBytes, () => {}).text;
}

/** Fits an event whose payloads were copied earlier, and tells of each thing that it leaves out. */
export function fitCaptured(draft: JourneyEvent, captured: Payloads, maxBytes: number, onLoss: OnLoss): Fitted {
  const event = fitFields(draft, maxBytes, onLoss);
  const payloads = { ...captured, metadata: fitMetadata(captured.metadata, onLoss) };
  let text = assemble(event, payloads);
  if (Buffer.byteLength(text) > maxBytes) {
    for (const field of orderOfOmission(payloads, maxBytes)) {
      payloads[field] = { omitted: 'too_large' };
      text = assemble(event, payloads);
      if (Buffer.byteLength(text) <= maxBytes) break;
    }
  }
  for (const field of PAYLOAD_FIELDS) reportLoss(field, payloads[field], onLoss);
  return { event, text };
}

function fitFields(draft: JourneyEvent, maxBytes: number, onLoss: OnLoss): JourneyEvent {
  return {
    ...draft,
    journeyId: storableText(draft.journeyId),
    entity: { type: storableText(draft.entity.type), id: storableText(draft.entity.id) },
    name: shorten(storableText(draft.name), MAX_LENGTH.name, '…'),
    aliases: fitAliases(draft.aliases, maxBytes * ALIASES_SHARE, onLoss),
    displayableAliases: fitDisplayableAliases(draft.displayableAliases, onLoss),
    journeyLabel: draft.journeyLabel === undefined ? undefined : fitLabel(draft.journeyLabel, onLoss),
    error: draft.error && fitError(draft.error),
  };
}

function fitMetadata(metadata: Captured, onLoss: OnLoss): Captured {
  if (metadata.value === undefined) return metadata;
  if (!isJsonObject(metadata.value)) return { omitted: 'unserialisable' };
  if (Object.keys(metadata.value).length > MAX_KEYS) return { omitted: 'too_wide' };
  return { ...metadata, value: fitMetadataKeys(metadata.value, onLoss) };
}

/** Puts the payloads into the event, and returns its envelope. Metadata must be an object, so it gets no marker. */
function assemble(event: JourneyEvent, { input, output, metadata }: Payloads): string {
  event.input = valueOrMarker(input);
  event.output = valueOrMarker(output);
  event.metadata = isJsonObject(metadata.value) ? metadata.value : undefined;
  return JSON.stringify({ protocolVersion: PROTOCOL_VERSION, event });
}

function valueOrMarker({ value, omitted }: Captured): Json | undefined {
  if (omitted === undefined) return value;
  return omitted === 'unserialisable' || omitted === 'projection_failed' ? UNCAPTURABLE : TOO_LARGE;
}

/** The larger of input and output goes first. Metadata goes last, unless it could not fit even alone. */
function orderOfOmission(payloads: Payloads, maxBytes: number): PayloadField[] {
  const sizeOf = (field: PayloadField): number => Buffer.byteLength(JSON.stringify(payloads[field].value) ?? '');
  const sizes = { input: sizeOf('input'), output: sizeOf('output'), metadata: sizeOf('metadata') };
  const bySize = (['input', 'output'] as const)
    .filter((field) => sizes[field] > JSON.stringify(TOO_LARGE).length)
    .sort((a, b) => sizes[b] - sizes[a]);
  if (sizes.metadata === 0) return bySize;
  return sizes.metadata > maxBytes ? ['metadata', ...bySize] : [...bySize, 'metadata'];
}

function reportLoss(field: PayloadField, { omitted, error, cuts }: Captured, onLoss: OnLoss): void {
  if (omitted)
    onLoss({ kind: 'payload_omitted', code: omitted, detail: error === undefined ? { field } : { field, error } });
  else if (cuts) onLoss({ kind: 'payload_truncated', code: 'strings_cut', detail: { field, ...cuts } });
}
