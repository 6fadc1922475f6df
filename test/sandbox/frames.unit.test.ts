import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { BAND_ROWS, omitBands, restoreBands } from "../../sandbox-image/frames.js";

const window = { title: "", app: "" };

/** A frame of four bands, the last one short, each filled with its stamp. */
function frameOf(stamps: number[]) {
  const [width, height] = [5, BAND_ROWS * 3 + 7];
  const pixels = Buffer.alloc(width * height * 3).map(
    (_, at) => stamps[Math.floor(at / (width * 3 * BAND_ROWS))]!,
  );
  return { width, height, pixels, stamps, settled: true, window };
}

test("a frame comes out whole, whichever other frame its receiver holds", () => {
  const stamps = fc.array(fc.integer({ min: 1, max: 2 }), { minLength: 4, maxLength: 4 });
  fc.assert(
    fc.property(stamps, fc.option(stamps, { nil: undefined }), (now, then) => {
      const [frame, held] = [frameOf(now), then && frameOf(then)];
      const { pixels } = restoreBands(omitBands(frame, then), held);
      expect(Buffer.compare(pixels, frame.pixels)).toBe(0);
      expect(!held || held.pixels.equals(frameOf(then).pixels)).toBe(true);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("only the bands that have changed are sent", () => {
  expect(omitBands(frameOf([1, 2, 1, 1]), [1, 1, 1, 1]).pixels).toEqual(Buffer.alloc(5 * 3 * BAND_ROWS, 2));
});

test("a frame whose pixels do not fill its stated size is refused", () => {
  const held = frameOf([1, 1, 1, 1]);
  const sent = omitBands(frameOf([1, 2, 1, 1]), held.stamps);
  expect(() => restoreBands({ ...sent, pixels: sent.pixels.subarray(1) }, held)).toThrow("stated size");
  expect(() => restoreBands({ ...sent, height: 10_000 }, held)).toThrow("stated size");
  expect(() => restoreBands(sent)).toThrow("stated size");
});
