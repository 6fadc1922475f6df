import { setTimeout as sleep } from "node:timers/promises";
import sharp, { type Sharp } from "sharp";
import type { Sandbox } from "../sandbox/sandbox.js";
import { hashOf } from "../store/blobs.js";
import type { LogWriter } from "../store/log-writer.js";
import type { Point, Region } from "../task/action.js";
import { type Image, type Part, type ShownScreen, textPart } from "../task/log.js";
import type { Frame, Pixels } from "../task/screen.js";
import type { SessionConfig } from "../task/session-config.js";
import { sameScreen } from "./screen-diff.js";

/** An office screen has under 300 colours in this many sampled pixels. A photograph on an eighth of it brings more. */
const SAMPLES = 4096;
const PICTURE_COLOURS = 512;

/** A glance must not add much to the cap on waiting. After a longer wait, encoding is a small part of the turn. */
const GLANCE_MS = 500;

/** Whatever moves by itself does so within this, even a clock that shows seconds. */
const CLOCK_TICK_MS = 1100;

const STILL_CHANGING = "The screen was still changing when this screenshot was taken.";

// Every image is new, so the cache of operations would only hold memory.
sharp.cache(false);

export interface Encoded {
  image: Image;
  bytes: Uint8Array;
}

function raw({ pixels, width, height }: Pixels) {
  return sharp(pixels, { raw: { width, height, channels: 3 } });
}

async function toImage(pipeline: Sharp, mediaType: Image["mediaType"]): Promise<Encoded> {
  const { data, info } = await pipeline.toBuffer({ resolveWithObject: true });
  const { width, height } = info;
  return {
    bytes: data,
    image: { type: "image", hash: hashOf(data), mediaType, width, height, bytes: data.length },
  };
}

/**
 * A frame as the model sees it: whole at the size of its view, or a region of native pixels scaled to fit that.
 * An image goes up again with each later turn of its session, so a kilobyte saved is worth 2.5 ms of encoding.
 */
export async function encode(
  frame: Pixels,
  { view, limits }: SessionConfig,
  region?: Region,
): Promise<Encoded> {
  const scaled = () => {
    if (!region) return raw(frame).resize({ ...view, fit: "fill" });
    const [left, top, right, bottom] = region;
    return raw(frame)
      .extract({ left, top, width: right - left, height: bottom - top })
      .resize({ ...view, fit: "inside" });
  };
  const jpeg = (quality: number) =>
    toImage(scaled().jpeg({ quality, chromaSubsampling: "4:4:4" }), "image/jpeg");
  // JPEG suits what is smooth, as an enlargement is. Flat colours and small text are sharper and smaller in 256 colours.
  const encoded = await (region || showsPicture(frame)
    ? jpeg(80)
    : toImage(scaled().png({ palette: true, effort: 1, dither: 0 }), "image/png"));
  // Only noise on the largest view is past the strictest platform's limit.
  return encoded.bytes.length <= limits.imageBytes ? encoded : jpeg(30);
}

function showsPicture({ pixels }: Pixels): boolean {
  const rgb = Buffer.from(pixels.buffer, pixels.byteOffset, pixels.length);
  const count = pixels.length / 3;
  // Samples that are spaced by the golden ratio line up with no grid or stripe on the screen.
  const at = (sample: number) => Math.floor(((sample * 0.618_033_988_75) % 1) * count) * 3;
  const colours = new Set(Array.from({ length: SAMPLES }, (_, sample) => rgb.readUIntBE(at(sample), 3)));
  return colours.size > PICTURE_COLOURS;
}

/**
 * An encoder for the screenshot that is about to be taken. The screen is mostly final well before it has been
 * still for long enough, so it is encoded during that wait, and again only where the settled frame differs.
 */
export async function encodeAhead(
  sandbox: Sandbox,
  config: SessionConfig,
): Promise<(frame: Pixels) => Promise<Encoded>> {
  // Whatever goes wrong here goes wrong again for the settled frame, and is reported then.
  const early = await sandbox.look("glance", AbortSignal.timeout(GLANCE_MS)).catch(() => undefined);
  const encoding = early && encode(early, config).catch(() => undefined);
  return async (frame) =>
    (early && Buffer.compare(early.pixels, frame.pixels) === 0 && (await encoding)) || encode(frame, config);
}

/** Stores a screenshot and returns what the model is sent. */
export function show(log: LogWriter, { image, bytes }: Encoded, frame: Frame): Part[] {
  log.addBlob(bytes, image.hash);
  return frame.settled ? [image] : [image, textPart(STILL_CHANGING)];
}

/** Stores the screen for a person: at native size and without loss, since it is compared again after the decision. */
export async function storeShownScreen(log: LogWriter, frame: Frame, mark?: Region): Promise<ShownScreen> {
  const keep = async (pipeline: Sharp) => {
    const { image, bytes } = await toImage(pipeline.png({ compressionLevel: 3 }), "image/png");
    log.addBlob(bytes, image.hash);
    return image;
  };
  const marked = mark && (await keep(raw(frame).composite([{ input: frameAround(mark, frame) }])));
  return { image: await keep(raw(frame)), window: frame.window, marked };
}

function frameAround([left, top, right, bottom]: Region, { width, height }: Pixels): Buffer {
  const box = `x="${left - 5}" y="${top - 5}" width="${right - left + 10}" height="${bottom - top + 10}" rx="6" fill="none"`;
  return Buffer.from(
    `<svg width="${width}" height="${height}"><rect ${box} stroke="#fff" stroke-width="8"/><rect ${box} stroke="#e11d48" stroke-width="4"/></svg>`,
  );
}

/** Whether the screen is still what a person saw, above all around the points that an action aims at. */
export async function stillAsSeen(
  { log, sandbox }: { log: LogWriter; sandbox: Sandbox },
  sight: ShownScreen,
  targets: Point[],
): Promise<boolean> {
  const now = await sandbox.look("settled");
  if (sight.window.title !== now.window.title || sight.window.app !== now.window.app) return false;
  const pixels = await sharp(await log.store.blobs.get(sight.image.hash))
    .raw()
    .toBuffer();
  const seen = { ...sight.image, pixels };
  if (sameScreen(seen, now, targets)) return true;
  // The next frame is put together in the memory of this one.
  const earlier = { ...now, pixels: Uint8Array.from(now.pixels) };
  await sleep(CLOCK_TICK_MS);
  return sameScreen(seen, earlier, targets, await sandbox.look("glance"));
}
