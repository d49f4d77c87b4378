import { Inflate } from 'fflate';
import { TableError } from '../record.js';

const MAX_UNPACKED_BYTES = 256 * 1024 * 1024;

/** Deflate expands about a thousandfold at most, so one step never holds more than a few megabytes. */
const STEP_BYTES = 8 * 1024;
const END_OF_DIRECTORY = 0x06054b50;
const DIRECTORY_ENTRY = 0x02014b50;
const IN_ZIP64 = 0xffffffff;

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});

interface Entry {
  readonly isDeflated: boolean;
  readonly size: number;
  readonly crc: number;
  readonly packed: Uint8Array;
}

/** The parts of a workbook. Each is unpacked piece by piece, and never beyond the size that the archive states. */
export class Archive {
  readonly #entries: Map<string, Entry>;

  constructor(bytes: Uint8Array) {
    try {
      this.#entries = readDirectory(bytes);
    } catch {
      throw notAWorkbook();
    }
    if ([...this.#entries.values()].reduce((sum, { size }) => sum + size, 0) > MAX_UNPACKED_BYTES) {
      const message = `The workbook unpacks to over ${MAX_UNPACKED_BYTES} bytes. Save the sheet as CSV, or split it.`;
      throw new TableError('payload_too_large', message);
    }
  }

  *read(path: string): Generator<Uint8Array> {
    const entry = this.#entries.get(path.toLowerCase());
    if (!entry) throw notAWorkbook();
    const pieces: Uint8Array[] = [];
    const inflate = new Inflate((piece) => pieces.push(piece));
    let size = 0;
    let crc = 0;
    for (let at = 0; at < entry.packed.length; at += STEP_BYTES) {
      const step = entry.packed.subarray(at, at + STEP_BYTES);
      if (entry.isDeflated) inflate.push(step, at + STEP_BYTES >= entry.packed.length);
      else pieces.push(step);
      for (const piece of pieces.splice(0)) {
        size += piece.length;
        if (size > entry.size) throw notAWorkbook();
        crc = addToCrc(crc, piece);
        yield piece;
      }
    }
    if (size !== entry.size || crc !== entry.crc) throw notAWorkbook();
  }
}

/** A damaged part can still unpack to well-formed XML, with other digits in it. Only the checksum shows that. */
function addToCrc(soFar: number, bytes: Uint8Array): number {
  let crc = ~soFar;
  for (let at = 0; at < bytes.length; at++)
    crc = (crc >>> 8) ^ (CRC_TABLE[(crc ^ (bytes[at] as number)) & 0xff] as number);
  return ~crc >>> 0;
}

// fflate's own readers either unpack an entry whole, however much it gives, or guess where a streamed entry ends.
function readDirectory(bytes: Uint8Array): Map<string, Entry> {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const u16 = (at: number): number => view.getUint16(at, true);
  const u32 = (at: number): number => view.getUint32(at, true);
  let end = bytes.length - 22;
  while (u32(end) !== END_OF_DIRECTORY) end--;

  const entries = new Map<string, Entry>();
  let at = u32(end + 16) === IN_ZIP64 ? u32(u32(end - 12) + 48) : u32(end + 16);
  while (u32(at) === DIRECTORY_ENTRY) {
    const extra = at + 46 + u16(at + 28);
    const zip64 = [4, 12, 20];
    const field = (offset: number): number =>
      u32(at + offset) === IN_ZIP64 ? u32(extra + (zip64.shift() as number)) : u32(at + offset);
    const [size, packedSize, local] = [field(24), field(20), field(42)];
    const start = local + 30 + u16(local + 26) + u16(local + 28);
    const name = new TextDecoder().decode(bytes.subarray(at + 46, extra)).toLowerCase();
    const packed = bytes.subarray(start, start + packedSize);
    entries.set(name, { isDeflated: u16(at + 10) !== 0, size, crc: u32(at + 16), packed });
    at = extra + u16(at + 30) + u16(at + 32);
  }
  return entries;
}

export function notAWorkbook(): TableError {
  const message =
    'The file is not an XLSX workbook, is damaged, or has a password. Save it again as XLSX or CSV, with no password.';
  return new TableError('malformed_xlsx', message);
}
