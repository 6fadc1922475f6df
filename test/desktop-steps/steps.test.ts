import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import sharp from "sharp";
import { cropOf } from "../../activities/crop.js";
import { StepsStopped } from "../../routines/failure.js";
import { Interpreter } from "../../routines/interpreter.js";
import { observe } from "../../routines/look-up.js";
import { presenceOf } from "../../rows/presence.js";
import { until } from "../../sandbox-image/waiting.js";
import { IMAGE_URL_PREFIX } from "../../task/image.js";
import { LookUp, Steps } from "../../task/routine.js";
import type { Frame } from "../../task/screen.js";
import { type Desk, key, open, openDesk } from "../executor/desk.js";
import { stopped } from "../steps/app.js";
import { ledger, protectedLedger, REGIONS, rowsIn, SAVE, TO_NEW_ROW } from "./calc.js";

let desk: Desk;
let dialog: Frame;
const timeline: string[] = [];

beforeAll(async () => {
  desk = await openDesk({
    files: { "book.xlsx": ledger(["A-1", "Acme", 5]), "protected.xlsx": protectedLedger() },
  });
  await desk.act(open("book.xlsx"), key("ctrl+h"));
  await until(60_000, async () => (await desk.look()).window.title === "Find and Replace");
  dialog = await desk.look();
});
afterAll(() => desk.close());

const interpreter = (values = {}) =>
  new Interpreter(
    { perform: (action) => desk.call("perform", action), note: (words) => void timeline.push(words) },
    { scope: { values, lines: [], types: {} }, key: [], signIn: [], home: "book.xlsx" },
  );

/** Gives what stopped the steps. */
const run = (written: unknown[], steps = interpreter(), afresh = false) =>
  steps.run(afresh ? steps.fromFreshPage(Steps.parse(written)) : Steps.parse(written)).then(
    () => undefined,
    (error) => (error instanceof StepsStopped ? error.failure : Promise.reject(error)),
  );

const target = async (name: keyof typeof REGIONS, side?: string) => ({
  image: await cropOf(dialog, REGIONS[name]),
  side,
});

test("fields are filled and read exactly, and an empty one never gives the text that was copied before", async () => {
  const [find, replace] = [await target("findLabel", "right"), await target("replaceLabel", "right")];
  const steps = interpreter({ code: "Il1 O0 Müller" });
  const filling = [
    { fill: replace, with: "old" },
    { fill: find, with: "{{ code }}" },
    { fill: replace, with: "" },
    { read: find, as: "found" },
    { read: replace, as: "replaced" },
  ];
  expect(await run(filling, steps)).toBeUndefined();
  expect(steps.read).toEqual({ found: "Il1 O0 Müller", replaced: "" });
  expect(timeline[1]).toMatch(/^Fill the field right of the image #\w{6} with "Il1 O0 Müller"$/);
});

test("a field that has lost its value stops the steps before the click", async () => {
  const byLabel = await target("findLabel", "right");
  const sameField = { image: await cropOf(dialog, [328, 200, 396, 220]), side: "right" };
  const filling = [
    { fill: byLabel, with: "first" },
    { fill: sameField, with: "second" },
    { click: await target("closeButton") },
  ];
  expect(await run(filling)).toEqual(stopped("mismatch", 'holds "second", not "first".'));
  expect((await desk.look()).window.title).toBe("Find and Replace");
});

test("an image that matches twice is neither cropped nor clicked", async () => {
  await expect(cropOf(dialog, REGIONS.checkbox)).rejects.toThrow(/looks the same in .* places.* Widen it/);
  await expect(cropOf(dialog, REGIONS.emptyCells)).rejects.toThrow("is blank");
  const [left, top, right, bottom] = REGIONS.checkbox;
  const png = await sharp(dialog.pixels, { raw: { ...dialog, channels: 3 } })
    .extract({ left, top, width: right - left, height: bottom - top })
    .toFormat("png")
    .toBuffer();
  const click = { image: IMAGE_URL_PREFIX + png.toString("base64"), name: "box" };
  expect(await run([{ click }])).toEqual(stopped("broken", /^The screen shows the image "box" in .* places/));
});

test("an image that is not on the screen stops the steps, and its data is not printed", async () => {
  const click = await target("closeButton");
  expect(await run([{ click }, { click }])).toEqual(
    stopped("broken", /^The screen does not show the image #\w{6}\.$/),
  );
});

test.each([
  ["a\tb", "has a tab"],
  ["a\nb", "a line break"],
  ["=A1", "would become a formula"],
  ["+49-30", "would become a formula"],
  ["00417", "would lose digits"],
])("the value %j is not typed into a sheet", async (value, why) => {
  const typing = [{ type: "x\t{{ prefix }}{{ value }}\n" }];
  expect(await run(typing, interpreter({ value, prefix: "" }))).toEqual(stopped("bad_value", why));
});

test("a fresh start drops what was not saved, and a click on Save returns with the file written", async () => {
  await run([TO_NEW_ROW, { type: "left\tbehind\n" }]);
  // The button has a dot while there are changes.
  const save = { image: await cropOf(await desk.look(), REGIONS.saveButton) };
  const steps = interpreter({ sum: "=C2+1", amount: "-3", code: "00417" });
  const typing = { type: "={{ amount }}*2\t{{ sum | raw }}\t{{ amount }}\t'{{ code }}\n" };
  expect(await run([TO_NEW_ROW, typing, { save }], steps, true)).toBeUndefined();
  expect(rowsIn(join(desk.work, "book.xlsx"))).toEqual([
    ["A-1", "Acme", 5],
    ["formula -3*2", "formula C2+1", -3, "00417"],
  ]);
  expect((await steps.answer()).file).toEqual({ isWritten: true });
});

test("a value that Calc would convert stays as it is, and numbers and ISO dates become such", async () => {
  const texts = ["1/2", "MAR-1", "3-4", "12E3"];
  const values = Object.fromEntries(texts.map((text, at) => [`v${at}`, text]));
  const cells = texts.map((_, at) => `{{ v${at} }}\t`).join("");
  const steps = interpreter({ ...values, code: "A17", amount: "1250.50", day: "2027-01-02" });
  const typing = [
    { type: `${cells}'{{ code }}\t{{ amount }}\t{{ day }}\n` },
    { type: "{{ v0 }}" },
    { press: "Return" },
  ];
  expect(await run([TO_NEW_ROW, typing, SAVE], steps, true)).toBeUndefined();
  expect(rowsIn(join(desk.work, "book.xlsx")).slice(-2)).toEqual([
    [...texts, "A17", 1250.5, 46_389],
    ["1/2"],
  ]);
});

test("a look-up reads one field, in the app that is open already and without the browser", async () => {
  const office = () => desk.processes().find(({ command }) => command.includes("soffice.bin"))?.pid;
  const before = office();
  const found = { ...(await target("functionButtons", "right")), is: "{{ number }}" };
  const lookUp = LookUp.parse({ steps: [{ press: "ctrl+Home" }, { press: "Down" }], found });
  const steps = interpreter({ number: "A-1" });
  await steps.perform({ do: "side_tab", open: true });
  expect(presenceOf(await observe(steps, lookUp)).kind).toBe("present");
  await steps.perform({ do: "side_tab", open: false });
  expect(presenceOf(await observe(interpreter({ number: "A-2" }), lookUp)).kind).toBe("absent");
  expect(office()).toBe(before);
  expect(desk.processes().filter(({ command }) => command.includes("chromium"))).toEqual([]);
});

test("a save that writes no file stops the steps", async () => {
  expect(await run([{ press: "ctrl+1" }, SAVE])).toEqual(
    stopped("broken", 'wrote no file in ~/work. The window in front is "Format Cells".'),
  );
});

test("a cell that refuses its value stops the steps, although a later key closes Calc's dialog", async () => {
  await desk.act(key("Escape"));
  const typing = [{ open: "protected.xlsx" }, { type: "{{ number }}\n" }];
  expect(await run(typing, interpreter({ number: "7" }))).toEqual(stopped("bad_value", "protected cell"));
});
