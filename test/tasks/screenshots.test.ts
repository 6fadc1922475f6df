import { expect, test } from "@jest/globals";
import fc from "fast-check";
import sharp from "sharp";
import { changedPixels, sameScreen } from "../../activities/screen-diff.js";
import { encode, encodeAhead } from "../../activities/screenshots.js";
import { createSessionConfig } from "../../conversation/session-config.js";
import { parseSpec } from "../../task/parse.js";

const [width, height] = [800, 600];
const config = createSessionConfig(parseSpec({ goal: "Look.", display: "800x600" }), {
  provider: "anthropic",
  custom: {},
});
const decode = async (bytes) => ({ width, height, pixels: await sharp(bytes).raw().toBuffer() });

/** Lines of small text in several colours, with a red mark of nine pixels at `mark`. */
async function form(mark: number) {
  const lines = Array.from({ length: 30 }, (_, line) => {
    const colour = ["#222", "#15c", "#999"][line % 3];
    return `<text x="20" y="${line * 19 + 20}" font-size="11" fill="${colour}">Invoice ${line * 7919} is due</text>`;
  });
  const svg = `<svg width="${width}" height="${height}"><rect width="100%" height="100%" fill="#fff"/>
    ${lines.join("")}<rect x="${mark}" y="300" width="3" height="3" fill="#e00"/></svg>`;
  return { width, height, pixels: await sharp(Buffer.from(svg)).removeAlpha().raw().toBuffer() };
}

test("a screen of text is sent as a PNG in which no pixel is visibly off, not even a tiny mark", async () => {
  const frame = await form(500);
  const { image, bytes } = await encode(frame, config);
  expect(image.mediaType).toBe("image/png");
  expect(changedPixels(frame, await decode(bytes), [0, 0, width, height])).toBe(0);
});

test("a screen that is a quarter picture is sent as JPEG", async () => {
  const frame = await form(500);
  const [grain] = fc.sample(fc.uint8Array({ minLength: 10_007, maxLength: 10_007 }), {
    seed: 1,
    numRuns: 1,
    unbiased: true,
  });
  for (let at = 0; at < frame.pixels.length / 4; at++) frame.pixels[at] = grain![at % 10_007]!;
  expect((await encode(frame, config)).image.mediaType).toBe("image/jpeg");
});

test.each([
  ["was the same", () => form(500)],
  ["was of an earlier screen", () => form(503)],
  ["failed", () => Promise.reject(new Error("No answer."))],
])("the model gets the settled frame where the glance before it %s", async (_, look) => {
  const settled = await form(500);
  const ahead = await encodeAhead({ look } as never, config);
  expect((await ahead(settled)).image.hash).toBe((await encode(settled, config)).image.hash);
});

test("a screen is still the one that was approved with a caret or a ticking clock, but not with another value in a small field", async () => {
  const seen = await form(500);
  const painted = (...boxes: number[][]) => {
    const pixels = Buffer.from(seen.pixels);
    for (const [left, top, across, down] of boxes)
      for (let y = top; y < top + down; y++)
        pixels.fill(0, (y * width + left) * 3, (y * width + left + across) * 3);
    return { width, height, pixels };
  };
  const [caret, field, clock, laterClock] = [
    [400, 100, 1, 16],
    [400, 200, 200, 14],
    [700, 10, 8, 12],
    [704, 10, 8, 12],
  ];
  expect(sameScreen(seen, painted(caret), [])).toBe(true);
  expect(sameScreen(seen, painted(clock), [], painted(laterClock))).toBe(true);
  expect(sameScreen(seen, painted(clock), [[700, 20]], painted(laterClock))).toBe(false);
  expect(sameScreen(seen, painted(clock, field), [], painted(laterClock, field))).toBe(false);
  expect(sameScreen(seen, painted([400, 200, 7, 11]), [])).toBe(false);
});
