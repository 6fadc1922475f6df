import { describe, expect, test } from "@jest/globals";
import { click, key, type } from "../../demo/scripted-model/index.js";
import { commonTitle, mismatch } from "../../routines/cues.js";
import { matchesGlob } from "../../task/text.js";
import { box, learned, load, row, screen, text } from "./paper.js";

const stray = async (step, now) => mismatch(step, await load(step.cue), now);

describe("a form", () => {
  const form = (value, { labels = ["Net", "Tax"], buttons = ["Save", "Drop"], more = [] } = {}) =>
    screen([
      ...labels.flatMap((label, at) => [
        ...text(label, 10, 30 + at * 60),
        ...box([60, 20 + at * 60, 250, 50 + at * 60]),
      ]),
      ...text(value, 66, 30),
      [[66 + value.length * 8, 24, 67 + value.length * 8, 46], 0],
      ...buttons.flatMap((label, at) => text(label, 270 + at * 70, 30)),
      ...more,
    ]);
  const enter = (value) => row({ value }, [form(""), type(value), form(value), click(285, 35)]);
  const save = async () => (await learned(enter("A-1"), enter("B-7"))).steps[1];

  test("matches with any value in its field, and with a caret", async () => {
    expect(await stray(await save(), form("quite another value"))).toBeUndefined();
    expect(await stray(await save(), form("x", { more: [[[70, 85, 72, 105], 0]] }))).toBeUndefined();
  });

  test.each([
    ["its buttons swapped", { buttons: ["Drop", "Save"] }],
    ["its labels swapped", { labels: ["Tax", "Net"] }],
    ["a dialog far from the target", { more: box([100, 200, 300, 280]) }],
    ["an error under the field", { more: text("Unknown", 60, 62) }],
    ["text in a field that was empty", { more: text("19", 66, 90) }],
  ])("does not match with %s", async (_, change) => {
    expect(await stray(await save(), form("A-3", change))).toMatch("differs");
  });

  test("does not match in another window", async () => {
    const now = { ...form("A-3"), window: { app: "browser", title: "Sign in" } };
    expect(await stray(await save(), now)).toMatch("window");
  });
});

describe("a list that grows from row to row", () => {
  const list = (count, footer = "Total") =>
    screen([
      ...box([20, 20, 220, 290]),
      ...Array.from({ length: count }, (_, at) => text(`entry ${at}`, 30, 30 + at * 20)).flat(),
      ...text(footer, 30, 270),
    ]);
  const add = (count) =>
    row({ name: `n${count}` }, [list(count), type(`n${count}`), list(count + 1), key("ctrl+s")]);

  test("matches at any length, but not once something in its place is gone", async () => {
    for (const step of (await learned(add(2), add(1))).steps) {
      expect(await stray(step, list(11))).toBeUndefined();
      expect(await stray(step, list(11, "Purge"))).toMatch("differs");
    }
  });
});

describe("clicks", () => {
  const lines = screen([100, 117, 134].map((y) => [[0, y, 400, y + 1], 200]));
  const at = (name, x, y, shown = lines) => row({ name }, [type(name), shown, click(x, y)]);

  test("agree across an empty field, and not across a line of a grid", async () => {
    await expect(learned(at("a", 100, 105), at("b", 220, 112))).resolves.toBeDefined();
    await expect(learned(at("a", 100, 113), at("b", 100, 121))).rejects.toThrow("different things");
  });

  test("on a suggestion that differs from row to row are a choice, and teach nothing", async () => {
    const pick = (name) => at(name, 60, 55, screen(text(name, 40, 50)));
    await expect(learned(pick("Acme"), pick("Bolt"))).rejects.toThrow("differs from row to row");
  });
});

test("nothing is learned from screens that have little in common", async () => {
  const on = (name, grey) => row({ name }, [screen([[[0, 0, 400, 300], grey]]), type(name)]);
  await expect(learned(on("a", 255), on("b", 0))).rejects.toThrow("little in common");
});

test("a title keeps the words that do not depend on the row", () => {
  const title = commonTitle(["Invoice A-10 · Ledger", "Invoice A-11 (draft) · Ledger"]);
  expect(matchesGlob(title, "Invoice B 7 · Ledger")).toBe(true);
  expect(matchesGlob(title, "Sign in · Ledger")).toBe(false);
});
