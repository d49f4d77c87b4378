export type TableFormat = 'csv' | 'tsv' | 'xlsx';
export type Format = 'json' | 'ndjson' | 'form' | 'xml' | 'yaml' | TableFormat;

export const MEDIA_TYPES: Readonly<Record<Format, string>> = {
  json: 'application/json',
  ndjson: 'application/x-ndjson',
  form: 'application/x-www-form-urlencoded',
  csv: 'text/csv',
  tsv: 'text/tab-separated-values',
  xlsx: 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet',
  xml: 'application/xml',
  yaml: 'application/yaml',
};

const FORMATS = new Map<string, Format>([
  ...Object.entries(MEDIA_TYPES).map(([format, mediaType]) => [mediaType, format as Format] as const),
  ['text/json', 'json'],
  ['application/ndjson', 'ndjson'],
  ['application/jsonl', 'ndjson'],
  ['application/x-jsonl', 'ndjson'],
  ['application/jsonlines', 'ndjson'],
  ['application/x-jsonlines', 'ndjson'],
  ['application/csv', 'csv'],
  ['text/xml', 'xml'],
  ['application/x-yaml', 'yaml'],
  ['text/yaml', 'yaml'],
  ['text/x-yaml', 'yaml'],
]);

const BY_EXTENSION = new Map([
  ...Object.entries(MEDIA_TYPES),
  ['yml', MEDIA_TYPES.yaml],
  ['jsonl', MEDIA_TYPES.ndjson],
]);

/** The format of a media type, whatever its letter case and parameters. */
export function formatOf(mediaType: string): Format | undefined {
  const exact = FORMATS.get(mediaType);
  if (exact) return exact;
  const essence = essenceOf(mediaType);
  return FORMATS.get(essence) ?? (/\+(json|xml|yaml)$/.exec(essence)?.[1] as Format | undefined);
}

export function isTableFormat(format: Format | undefined): format is TableFormat {
  return format === 'csv' || format === 'tsv' || format === 'xlsx';
}

/** A media type without its parameters, in lower case. */
export function essenceOf(mediaType: string): string {
  return (mediaType.split(';', 1)[0] ?? '').trim().toLowerCase();
}

export function charsetOf(mediaType: string): string | undefined {
  if (!mediaType.includes(';')) return undefined;
  return /;\s*charset\s*=\s*"?([^";\s]+)/i.exec(mediaType)?.[1];
}

/** The media type that a file's extension stands for. */
export function mediaTypeOfFile(name: string): string | undefined {
  return BY_EXTENSION.get(/\.(\w+)$/.exec(name)?.[1]?.toLowerCase() ?? '');
}
