// The executor is one bundle without native modules, so it cannot use an image library.
import { inflateSync } from "node:zlib";
import { InputError } from "../../task/errors.js";
import { IMAGE_LIMITS, IMAGE_URL_PREFIX, isImageUrl } from "../../task/image.js";
import { type Grey, levelOf } from "./grey.js";
import { isBlank } from "./match.js";

const SIGNATURE = Buffer.from([137, 80, 78, 71, 13, 10, 26, 10]);
const PALETTE = 3;

/** The samples in a pixel, by PNG's colour type. Alpha is ignored, since a screen has none. */
const CHANNELS: Record<number, number> = { 0: 1, 2: 3, [PALETTE]: 1, 4: 2, 6: 4 };

/** Reads a target's image. Throws `InputError`, in words that call it `what`, for one that cannot serve. */
export function decodeCrop(image: string, what: string): Grey {
  const refuse = (why: string) => new InputError(`${what.replace(/^t/, "T")} ${why}`);
  const notPng = refuse("is not a PNG image, or is damaged.");
  const png = Buffer.from(isImageUrl(image) ? image.slice(IMAGE_URL_PREFIX.length) : "", "base64");
  const header = chunksOf(png, "IHDR");
  if (!png.subarray(0, 8).equals(SIGNATURE) || header.length !== 13) throw notPng;

  const [width, height] = [header.readUInt32BE(0), header.readUInt32BE(4)];
  const [depth = 0, colourType = 0, , , interlaced] = header.subarray(8);
  if (width > IMAGE_LIMITS.width || height > IMAGE_LIMITS.height)
    throw refuse(`is over ${IMAGE_LIMITS.width}x${IMAGE_LIMITS.height} pixels. Crop it to one control.`);
  if (interlaced || depth > 8) throw refuse("must be saved with 8 bits a colour, and without interlacing.");

  const channels = CHANNELS[colourType];
  if (!channels) throw notPng;
  const rows = rowsOf(png, height, Math.ceil((width * channels * depth) / 8), channels);
  if (!rows) throw notPng;

  const palette = chunksOf(png, "PLTE");
  const highest = 2 ** depth - 1;
  const levelAt = (row: Uint8Array, x: number): number => {
    const first = x * channels;
    if (channels >= 3) return colourAt(row, first);
    const bit = first * depth;
    const sample = ((row[bit >> 3] ?? 0) >> (8 - depth - (bit % 8))) & highest;
    return colourType === PALETTE ? colourAt(palette, sample * 3) : (sample * 255) / highest;
  };
  const levels = Uint8Array.from(
    rows.flatMap((row) => Array.from({ length: width }, (_, x) => levelAt(row, x))),
  );
  const crop = { width, height, levels };
  if (isBlank(crop)) throw refuse("is blank. Take in some text or an icon.");
  return crop;
}

function colourAt(bytes: Uint8Array, at: number): number {
  return levelOf(bytes[at] ?? 0, bytes[at + 1] ?? 0, bytes[at + 2] ?? 0);
}

/** The data of all chunks of one type. */
function chunksOf(png: Buffer, type: string): Buffer {
  const chunks: Buffer[] = [];
  for (let at = SIGNATURE.length; at + 12 <= png.length; at += 12 + png.readUInt32BE(at)) {
    if (png.toString("latin1", at + 4, at + 8) === type)
      chunks.push(png.subarray(at + 8, at + 8 + png.readUInt32BE(at)));
  }
  return Buffer.concat(chunks);
}

/** Each row's bytes with its filter undone. Undefined where the data is damaged. */
function rowsOf(png: Buffer, height: number, stride: number, pixelBytes: number): Uint8Array[] | undefined {
  const length = height * (stride + 1);
  let data: Buffer;
  try {
    data = inflateSync(chunksOf(png, "IDAT"), { maxOutputLength: length });
  } catch {
    return undefined;
  }
  if (data.length !== length) return undefined;

  const rows: Uint8Array[] = [];
  for (let start = 0; start < length; start += stride + 1) {
    const [row, above] = [data.subarray(start + 1, start + 1 + stride), rows.at(-1)];
    for (const [at, byte] of row.entries()) {
      const before = at - pixelBytes;
      row[at] = byte + predict(data[start], row[before] ?? 0, above?.[at] ?? 0, above?.[before] ?? 0);
    }
    rows.push(row);
  }
  return rows;
}

/** PNG's five filters: none, left, above, their average, and Paeth's. */
function predict(filter: number | undefined, left: number, above: number, corner: number): number {
  if (filter !== 4) return [0, left, above, (left + above) >> 1][filter ?? 0] ?? 0;
  const distance = (level: number) => Math.abs(left + above - corner - level);
  return [above, corner].reduce((best, level) => (distance(level) < distance(best) ? level : best), left);
}
