import { constants, crc32, deflateRawSync } from "node:zlib";
import { BAND_ROWS } from "../frames.js";
import type { Screen } from "./screen.js";

const SIGNATURE = Buffer.from([137, 80, 78, 71, 13, 10, 26, 10]);
/** Eight bits for each of red, green and blue, and no interlacing. */
const RGB = [8, 2, 0, 0, 0];
const ZLIB_HEADER = Buffer.from([0x78, 0x01]);
const LAST_BLOCK = deflateRawSync(Buffer.alloc(0));
const ADLER_BASE = 65_521;

interface Band {
  stamp: number;
  deflated: Buffer;
  length: number;
  /** The two sums of its Adler-32 checksum, counted from zero. */
  sums: [number, number];
}

/**
 * Encodes the screen as a PNG after each step of a routine. Most steps change one field, so each band of rows is
 * compressed by itself and kept until it changes. An image library would do the whole frame again, at ten times the cost.
 */
export class PngEncoder {
  private readonly bands: Band[] = [];
  private readonly scanlines: Buffer;

  constructor(private readonly frame: Screen["frame"]) {
    this.scanlines = Buffer.alloc(BAND_ROWS * (frame.width * 3 + 1));
  }

  encode(): Buffer {
    const { width, height, stamps } = this.frame;
    let [low, high] = [1, 0];
    for (const [index, stamp] of stamps.entries()) {
      const known = this.bands[index];
      const band = known?.stamp === stamp ? known : this.compress(index, stamp);
      this.bands[index] = band;
      [low, high] = [
        (low + band.sums[0]) % ADLER_BASE,
        (high + band.sums[1] + band.length * low) % ADLER_BASE,
      ];
    }
    const data = [
      ZLIB_HEADER,
      ...this.bands.map(({ deflated }) => deflated),
      LAST_BLOCK,
      uint32(high * 2 ** 16 + low),
    ];
    const header = [uint32(width), uint32(height), Buffer.from(RGB)];
    return Buffer.concat([SIGNATURE, ...chunk("IHDR", header), ...chunk("IDAT", data), ...chunk("IEND", [])]);
  }

  private compress(index: number, stamp: number): Band {
    const { width, height, pixels } = this.frame;
    const [stride, top] = [width * 3, index * BAND_ROWS];
    const rows = Math.min(BAND_ROWS, height - top);
    // Each row begins with a zero, which says that it is not filtered.
    const lines = this.scanlines.subarray(0, rows * (stride + 1));
    for (let row = 0; row < rows; row++)
      lines.set(pixels.subarray((top + row) * stride, (top + row + 1) * stride), row * (stride + 1) + 1);
    // A flush ends on a whole byte and leaves the stream open, so that bands can follow each other.
    const deflated = deflateRawSync(lines, { level: 2, finishFlush: constants.Z_SYNC_FLUSH });
    return { stamp, deflated, length: lines.length, sums: sumsOf(lines) };
  }
}

/** A band is small enough that neither sum outgrows a double's whole numbers. */
function sumsOf(bytes: Uint8Array): [number, number] {
  let [low, high] = [0, 0];
  for (let at = 0; at < bytes.length; at++) high += low += bytes[at] ?? 0;
  return [low % ADLER_BASE, high % ADLER_BASE];
}

function chunk(type: string, data: Buffer[]): Buffer[] {
  const body = Buffer.concat([Buffer.from(type), ...data]);
  return [uint32(body.length - type.length), body, uint32(crc32(body))];
}

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}
