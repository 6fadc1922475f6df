import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { parse } from "csv-parse/sync";
import fc from "fast-check";
import { click, type Desk, eventually, key, open, openDesk, type, underLoad } from "./desk.js";
import { anyLine, HARD_LINES, RUNS } from "./texts.js";

const LETTER = `<?xml version="1.0"?>
<document xmlns="urn:oasis:names:tc:opendocument:xmlns:office:1.0" xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
  office:version="1.3" office:mimetype="application/vnd.oasis.opendocument.text"><body><text/></body></document>`.replace(
  /(<\/?)(?=\w)/g,
  "$1office:",
);

let desk: Desk;
beforeAll(async () => {
  desk = await openDesk({
    files: { "sheet.csv": "a wide column,and one more\n", "note.txt": "", "letter.fodt": LETTER },
  });
});
afterAll(() => desk.close());

const read = (name: string) => readFileSync(join(desk.work, name), "utf8");

/** Confirms in each of the three ways in turn. */
const nameAndConfirm = (name: string, round: number) =>
  [[type(`${name}\n`)], [type(name), key("Return")], [type(name), click([1150, 770])]][round % 3]!;

describe("in the editor", () => {
  beforeAll(() => desk.act(open("note.txt")));

  async function expectArrives(text: string) {
    await desk.act(key("ctrl+a"), type(text), key("ctrl+s"));
    await eventually(() => expect(read("note.txt")).toBe(text));
  }

  test("hard text arrives exactly, tabs and indents too", () =>
    expectArrives(`${HARD_LINES.join("\n")}\n\t=IF(A1<5,"<",">")\n  two\nnone`));

  test("any Unicode text arrives exactly while every core is busy", () =>
    underLoad(() =>
      fc.assert(fc.asyncProperty(anyLine, expectArrives), { ...RUNS, examples: [[HARD_LINES[0]!]] }),
    ));

  test("a name into Save As, then Return or Save, works every time", async () => {
    const rounds = Array.from({ length: 6 }, (_, index) => 10 + index);
    for (const round of rounds) {
      await desk.act(key("ctrl+a"), type(`round ${round}`), key("ctrl+shift+s"), key("ctrl+a"));
      await desk.act(...nameAndConfirm(`copy ${round}.txt`, round));
    }
    await eventually(() =>
      expect(rounds.map((round) => read(`copy ${round}.txt`))).toEqual(
        rounds.map((round) => `round ${round}`),
      ),
    );
  });
});

describe("in Calc", () => {
  beforeAll(() => desk.act(open("sheet.csv")));

  const clear = () => desk.act(key("ctrl+Home"), key("ctrl+a"), key("Delete"), key("ctrl+Home"));

  /** Saving a CSV file would ask about its format, were that question not switched off. */
  async function expectSaved(rows: string[][]) {
    await desk.act(key("ctrl+s"));
    await eventually(() => expect(parse(read("sheet.csv"), { record_delimiter: "\n" })).toEqual(rows));
  }

  test("hard text arrives exactly, and a formula works", async () => {
    await clear();
    await desk.act(type(`3\n=IF(A1<5,"<",">")\n${HARD_LINES.join("\n")}\n`));
    await expectSaved(["3", "<", ...HARD_LINES].map((cell) => [cell]));
  });

  test("any Unicode text arrives exactly while every core is busy", async () => {
    const arrives = fc.asyncProperty(anyLine, async (text) => {
      await clear();
      await desk.act(type(`x${text}x\n`));
      await expectSaved([[`x${text}x`]]);
    });
    await underLoad(() => fc.assert(arrives, { ...RUNS, numRuns: 3, examples: [[HARD_LINES[0]!]] }));
  });

  test("a tab moves across, and a newline of either kind moves down once", async () => {
    await clear();
    await desk.act(type("a\tb\nc\r\nd\n"));
    await expectSaved([
      ["a", "b"],
      ["c", ""],
      ["d", ""],
    ]);
  });

  test("tabs and newlines that skip cells, or follow a name in the Name Box, keep their place in the text", async () => {
    await clear();
    await desk.act(type("\ta\t\tb\n\nc\n"), key("ctrl+shift+F5"), type("A2\nd\te\n"));
    await expectSaved([
      ["", "a", "", "b"],
      ["d", "e", "", ""],
      ["c", "", "", ""],
    ]);
  });

  test("nothing is completed or corrected", async () => {
    const cells = ["abcdef", "abc", 'teh "q" (c) -- TWo. next', "http://example.com"];
    await clear();
    await desk.act(type(`${cells.join("\n")}\n`));
    await expectSaved(cells.map((cell) => [cell]));
  });

  const [A1, B2] = [
    [80, 192],
    [190, 209],
  ] as [number, number][];
  test.each([
    ["left_click_drag", [{ action: "left_click_drag", start_coordinate: A1, coordinate: B2 }]],
    [
      "left_mouse_down and left_mouse_up",
      [
        { action: "mouse_move", coordinate: A1 },
        { action: "left_mouse_down" },
        { action: "mouse_move", coordinate: B2 },
        { action: "left_mouse_up" },
      ],
    ],
    ["a click and a click with shift", [click(A1!), click(B2!, "shift")]],
  ])("%s selects a range", async (name, actions) => {
    await clear();
    await desk.act(click([600, 500]), ...actions, type(name), key("alt+Return"));
    await expectSaved([
      [name, name],
      [name, name],
    ]);
  });

  test("two clicks on a cell select it, and do not edit it", async () => {
    await clear();
    await desk.act(type("old\n"), click(A1!), click(A1!), type("new\n"));
    await expectSaved([["new"]]);
  });

  test("a screenshot has the status bar's sum of the new selection", async () => {
    const statusBar = ({ pixels }) => Buffer.from(pixels.subarray(-1280 * 20 * 3)).toString("base64");
    await clear();
    await desk.act(type("12\n345\n"));
    await desk.look();
    for (const action of [click(A1!), key("shift+Down"), click([600, 500]), click([80, 173])]) {
      await desk.act(action);
      const first = await desk.look();
      await desk.act({ action: "wait", duration: 0.7 });
      expect(statusBar(first)).toBe(statusBar(await desk.look()));
    }
  });

  test("a screenshot has the toolbar of the new cell, also where both cells are empty", async () => {
    const bars = ({ pixels }) =>
      Buffer.from(pixels.subarray(1280 * 80 * 3, 1280 * 125 * 3)).toString("base64");
    await clear();
    await desk.act(click([600, 500]), key("ctrl+b"));
    const bold = bars(await desk.look());
    await desk.act(click([700, 400]));
    expect(bars(await desk.look())).not.toBe(bold);
    await desk.act(click([600, 500]));
    expect(bars(await desk.look())).toBe(bold);
  });

  test("screenshots between the keys of an entry change neither the entry nor what undo takes back", async () => {
    await clear();
    const actions = [
      type("7\n"),
      type("=SUM("),
      click(A1!),
      type(")\n"),
      type("gone\n"),
      click(B2!),
      key("ctrl+z"),
    ];
    for (const action of actions) {
      await desk.act(action);
      await desk.look();
    }
    await expectSaved([["7"], ["7"]]);
  });
});

describe("in Writer", () => {
  beforeAll(() => desk.act(open("letter.fodt")));

  test("nothing is completed or corrected", async () => {
    const lines = [
      'teh "q" 1/2 x -- 1st *bold* TWo. next',
      "- extraordinarily",
      "extraor",
      "1. one",
      "---",
      "end",
    ];
    await desk.act(type(lines.join("\n")), key("ctrl+s"));
    const paragraphs = () =>
      [...read("letter.fodt").matchAll(/<text:p [^>]*>(.*?)<\/text:p>/g)].map(([, xml]) =>
        xml!.replace(/<[^>]*>/g, "").replaceAll("&quot;", '"'),
      );
    await eventually(() => expect(paragraphs()).toEqual(lines));
  });

  test("the shortcut to the macro editor opens nothing", async () => {
    await desk.act(key("alt+F11"));
    expect((await desk.look()).window.title).toBe("letter.fodt - LibreOffice Writer");
  });

  test("a link opens in the desktop's own browser", async () => {
    desk.site.route("/linked", "<title>Linked</title>");
    await desk.act(key("ctrl+n"), key("ctrl+k"), type("http://erp.test/linked\n"));
    await desk.act(key("Home"), click([310, 250], "ctrl"));
    await eventually(async () =>
      expect((await desk.look()).window).toEqual({ app: "browser", title: "Linked - Chromium" }),
    );
    await desk.act(open("writer"));
  });

  test("a name into Save As, then Return or Save, saves a new document in ~/work", async () => {
    for (const round of [0, 1, 2]) {
      await desk.act(
        key("ctrl+n"),
        key("ctrl+s"),
        ...nameAndConfirm(`new ${round}.fodt`, round),
        key("ctrl+w"),
      );
      await eventually(() => expect(read(`new ${round}.fodt`)).toContain("</office:document>"));
    }
  });
});
