import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "@jest/globals";
import sharp from "sharp";
import { withRoutine } from "../../client/routine-file.js";
import { namedCrops, withCrops, withImageNames } from "../../routines/crops.js";
import { review } from "../../routines/review.js";
import { decodeCrop } from "../../sandbox-image/crops/decode.js";
import { greyOf } from "../../sandbox-image/crops/grey.js";
import { findCrop } from "../../sandbox-image/crops/match.js";
import { InputError } from "../../task/errors.js";
import { IMAGE_URL_PREFIX } from "../../task/image.js";
import { parseFields } from "../../task/parse.js";
import { fileOf } from "../batch/office.js";
import { SAVE } from "./calc.js";

const COLOURS = [
  [0, 0, 0],
  [255, 255, 255],
  [200, 30, 30],
  [20, 160, 240],
];
const pixels = Uint8Array.from(
  Array.from({ length: 23 * 9 }, (_, at) => COLOURS[((at * at) % 31) % 4]!).flat(),
);
const PICTURE = { width: 23, height: 9, pixels };
const picture = () => sharp(pixels, { raw: { width: 23, height: 9, channels: 3 } });
const urlOf = (png: Buffer) => IMAGE_URL_PREFIX + png.toString("base64");
const image = urlOf(await picture().png().toBuffer());

test.each([
  ["RGB with every filter", picture().png({ adaptiveFiltering: true })],
  ["RGBA", picture().ensureAlpha().png({ adaptiveFiltering: true })],
  ["a small palette", picture().png({ colours: 4, dither: 0 })],
])("a PNG in %s is read as the screen is", async (_, png) => {
  expect(decodeCrop(urlOf(await png.toBuffer()), "it")).toEqual(greyOf(PICTURE));
});

test("a crop matches through a codec's noise, and not where one pixel has changed", () => {
  const crop = greyOf(PICTURE);
  const noisy = { ...crop, levels: crop.levels.map((level) => (level > 128 ? level - 51 : level + 51)) };
  expect(findCrop(noisy, crop)).toEqual([[0, 0]]);
  expect(findCrop({ ...crop, levels: crop.levels.with(0, 144) }, crop)).toEqual([]);
});

test("each region that the model wrote becomes an image, and a bad one is named", async () => {
  const crop = async (region) => (region[0] > 0 ? region.join() : Promise.reject(new InputError("Blank.")));
  const read = { region: { column: "Region" } };
  expect(await withCrops([{ fill: { region: ["1", 2, 3, 4], side: "right" } }, { read }], crop)).toEqual([
    { fill: { image: "1,2,3,4", side: "right" } },
    { read },
  ]);
  await expect(withCrops({ region: [0, 2, 3, 4] }, crop)).rejects.toThrow("At [0, 2, 3, 4]: Blank.");
  await expect(withCrops({ region: [1, 2] }, crop)).rejects.toThrow("A region is [x0, y0, x1, y1]");
});

test("an image file is read from beside its routine, and a bad one is reported with its line", async () => {
  const routine = fileOf("r.yaml", "parts:\n  - name: Click\n    steps:\n      - click: { image: ok.png }\n");
  const load = (content?: string | Buffer) => {
    if (content) writeFileSync(join(dirname(routine), "ok.png"), content);
    return withRoutine({ goal: "Click.", routine }).spec.routine;
  };
  const plain = (width: number) =>
    sharp({ create: { width, height: 9, channels: 3, background: "red" } }).png();
  const [png, blank, wide] = await Promise.all(
    [picture().png(), plain(9), plain(700)].map((one) => one.toBuffer()),
  );
  expect(() => load()).toThrow('r.yaml:4: Could not read the image "ok.png"');
  expect(() => load("text")).toThrow('r.yaml:4: The image "ok.png" is not a PNG');
  expect(() => load(png!.subarray(0, 80))).toThrow("is damaged");
  expect(() => load(Buffer.alloc(30_000))).toThrow("up to 24 kB");
  expect(() => load(blank)).toThrow("is blank");
  expect(() => load(wide)).toThrow("is over 600x300 pixels");
  expect(load(png)).toMatchObject({ parts: [{ steps: [{ click: { image, name: "ok.png" } }] }] });
});

const reviewing =
  (part: object, task = {}) =>
  () =>
    review(
      parseFields({
        goal: "Go.",
        open: "book.xlsx",
        routine: { parts: [{ name: "Enter", ...part }] },
        ...task,
      }),
    );

test.each([
  [{ choose: { image }, option: "A" }, 'The step "choose" works only in the browser.'],
  [{ click: { role: "button", name: "OK" } }, 'a target is an image, so the button "OK" cannot be found'],
  [{ press: "ctrl+s" }, "must be a save step"],
  [{ click: { image: "ok.png" } }, 'Could not use the image "ok.png"'],
  [[{ open: "https://erp.test/" }, { click: { image } }], /In the browser .* not the image #\w{6}\.$/],
])("a step that makes no sense where it is, is refused: %#", (step, why) => {
  expect(reviewing({ steps: [step] })).toThrow(why);
});

test("outside the browser a look-up has no table, and only a task without a network may save without one", () => {
  const lookUp = { table: { image }, where: { column: "Number", is: "1" } };
  expect(reviewing({ lookUp, steps: [SAVE] })).toThrow('a look-up has no "table"');
  expect(reviewing({ steps: [SAVE] })).not.toThrow();
  expect(reviewing({ steps: [SAVE] }, { allow: ["erp.test"] })).toThrow('needs a "lookUp"');
});

test("the model is shown a routine's images by name, and writing it so gives the same routine", async () => {
  const [one, two] = ["AAAA", "BBBB"].map((data) => `data:image/png;base64,${data}`);
  const steps = [
    { click: { name: "add", image: one } },
    { fill: { name: "add", image: two, side: "right" }, with: "x" },
  ];
  const routine = { parts: [{ name: "Enter it", steps }] };
  const shown = withImageNames(routine);
  expect(shown.parts[0].steps).toEqual([steps[0], { fill: { image: "add", side: "right" }, with: "x" }]);
  expect(await withCrops(shown, () => Promise.reject(), new Map(namedCrops(routine)))).toEqual(routine);
});
