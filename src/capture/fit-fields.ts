import { isJsonObject, type JsonObject } from '../json/json.js';
import { type EventError, MAX_LENGTH } from './event.js';
import { MAX_KEYS } from './limits.js';
import { maskText, TRUNCATED } from './mask.js';
import type { Cuts, Omission } from './payload.js';
import { firstCodePoints, fitsCodePoints, shorten, storableText } from './text.js';

type KeyFault =
  'aliases_not_object' | 'alias_invalid' | 'displayable_alias_invalid' | 'metadata_key_too_long' | 'label_invalid';

/** Something that was left out of an event, so that the server would not refuse all of it. */
export type Loss =
  | { kind: 'payload_omitted'; code: Omission; detail: { field: string; error?: unknown } }
  | { kind: 'payload_truncated'; code: 'strings_cut' | 'label_cut'; detail: { field: string } & Cuts }
  | { kind: 'key_dropped'; code: KeyFault; detail: { field: string; keys: number } };

export type OnLoss = (loss: Loss) => void;

function reportDropped(onLoss: OnLoss, code: KeyFault, field: string, keys: number): void {
  if (keys > 0) onLoss({ kind: 'key_dropped', code, detail: { field, keys } });
}

function isTextWithin(value: unknown, max: number): value is string {
  return typeof value === 'string' && fitsCodePoints(value, max);
}

export function fitAliases(aliases: unknown, maxBytes: number, onLoss: OnLoss): Record<string, string> | undefined {
  if (aliases === undefined) return undefined;
  if (!isJsonObject(aliases)) {
    reportDropped(onLoss, 'aliases_not_object', 'aliases', 1);
    return undefined;
  }
  const stated = Object.entries(aliases);
  let bytes = 0;
  const kept = stated
    .filter(([type, value]) => isTextWithin(type, MAX_LENGTH.aliasType) && isTextWithin(value, MAX_LENGTH.aliasValue))
    .slice(0, MAX_KEYS)
    .filter((alias) => {
      bytes += Buffer.byteLength(JSON.stringify(alias));
      return bytes <= maxBytes;
    });
  reportDropped(onLoss, 'alias_invalid', 'aliases', stated.length - kept.length);
  return Object.fromEntries(kept.map(([type, value]) => [storableText(type), storableText(value as string)]));
}

export function fitDisplayableAliases(types: unknown, onLoss: OnLoss): string[] | undefined {
  if (types === undefined) return undefined;
  if (!Array.isArray(types)) {
    reportDropped(onLoss, 'displayable_alias_invalid', 'displayableAliases', 1);
    return undefined;
  }
  const kept = types.filter((type) => isTextWithin(type, MAX_LENGTH.aliasType)).slice(0, MAX_KEYS);
  reportDropped(onLoss, 'displayable_alias_invalid', 'displayableAliases', types.length - kept.length);
  return kept.map(storableText);
}

export function fitMetadataKeys(metadata: JsonObject, onLoss: OnLoss): JsonObject {
  const members = Object.entries(metadata);
  const kept = members.filter(([key]) => fitsCodePoints(key, MAX_LENGTH.metadataKey));
  const dropped = members.length - kept.length;
  reportDropped(onLoss, 'metadata_key_too_long', 'metadata', dropped);
  return dropped === 0 ? metadata : { ...Object.fromEntries(kept), '[KEY_TOO_LONG]': dropped };
}

export function fitLabel(text: unknown, onLoss: OnLoss): string | undefined {
  const whole = typeof text === 'string' ? storableText(text) : '';
  if (whole.trim() === '') {
    reportDropped(onLoss, 'label_invalid', 'journeyLabel', 1);
    return undefined;
  }
  const label = shorten(whole, MAX_LENGTH.journeyLabel, '…');
  if (label !== whole) {
    const charactersRemoved = whole.length - (label.length - 1);
    onLoss({
      kind: 'payload_truncated',
      code: 'label_cut',
      detail: { field: 'journeyLabel', strings: 1, charactersRemoved },
    });
  }
  return label;
}

export function fitError({ message, type, code, stack }: EventError): EventError {
  const max = MAX_LENGTH.error;
  const fitted: EventError = { message: maskWithin(message, max.message) || '(no message)' };
  if (type !== undefined) fitted.type = shorten(storableText(type), max.type, TRUNCATED);
  if (code !== undefined) fitted.code = shorten(storableText(code), max.code, TRUNCATED);
  if (stack !== undefined) fitted.stack = maskWithin(stack, max.stack);
  return fitted;
}

/** Masks before the cut, which could hide a secret's shape, and after it, which can make one and lengthen the text. */
function maskWithin(text: string, max: number): string {
  const whole = maskText(storableText(text));
  let fitted = whole;
  for (let kept = max - TRUNCATED.length; !fitsCodePoints(fitted, max); kept -= TRUNCATED.length) {
    fitted = maskText(firstCodePoints(whole, kept) + TRUNCATED);
  }
  return fitted;
}
