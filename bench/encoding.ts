// Which encoding of a screenshot takes the least time in all, counting the turns that upload it again.
import sharp, { type Sharp } from "sharp";
import { changedPixels } from "../activities/screen-diff.js";
import { encode } from "../activities/screenshots.js";
import { createSessionConfig } from "../conversation/session-config.js";
import { open } from "../demo/scripted-model/index.js";
import { parseSpec } from "../task/parse.js";
import type { Pixels } from "../task/screen.js";
import { startRig } from "../test/support/rig.js";
import { startInvoiceApp } from "../test/support/simple-app/index.js";
import { uploadMs } from "./support/link.js";
import { median, timed } from "./support/numbers.js";
import { startPuppet } from "./support/puppet.js";
import { table } from "./support/report.js";
import { startScenes, workbook } from "./support/scenes.js";

const spec = parseSpec({ goal: "Look." });
const config = createSessionConfig(spec, { provider: "anthropic", custom: {} });
/** On average an image is in half of its session's requests, as base64. */
const SENT_PER_BYTE = (spec.session.turns / 2) * (4 / 3);

const using =
  (format: (image: Sharp) => Sharp) =>
  ({ pixels, width, height }: Pixels) =>
    format(sharp(pixels, { raw: { width, height, channels: 3 } })).toBuffer();
const ENCODINGS = {
  Deskhand: async (frame: Pixels) => (await encode(frame, config)).bytes,
  "Lossless PNG": using((image) => image.png({ compressionLevel: 3 })),
  "JPEG 80": using((image) => image.jpeg({ quality: 80, chromaSubsampling: "4:4:4" })),
};

const [rig, scenes, app] = await Promise.all([startRig(), startScenes(), startInvoiceApp({})]);
const puppet = await startPuppet(rig, { files: [workbook()], allow: [scenes.host, app.host] });
const rows = [];
for (const [screen, target] of Object.entries({
  "A form": app.url,
  "A table in Chromium": `${scenes.url}/list`,
  "Text and a photograph": `${scenes.url}/busy`,
  "A full sheet": "ledger.xlsx",
})) {
  await puppet.turn(open(target));
  const frame = await puppet.sandbox.look("settled");
  for (const [name, encoding] of Object.entries(ENCODINGS)) {
    const bytes = await encoding(frame);
    const times = [];
    while (times.length < 5) times.push(await timed(() => encoding(frame)));
    const decoded = { ...frame, pixels: await sharp(bytes).removeAlpha().raw().toBuffer() };
    const off = changedPixels(frame, decoded, [0, 0, frame.width, frame.height]);
    const ms = median(times);
    rows.push([screen, name, bytes.length / 1000, off, ms, ms + uploadMs(bytes.length * SENT_PER_BYTE)]);
  }
}
await puppet.close();
table(
  "One screenshot:",
  ["Screen", "Encoding", "kB", "Pixels visibly off", "Encoding, ms", "With its uploads, ms"],
  rows,
);
await Promise.all([rig.close(), scenes.close(), app.close()]);
