import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "@jest/globals";
import { headlessCalc } from "../../sandbox-image/workbooks/calc.js";
import { merge } from "../../sandbox-image/workbooks/merge.js";
import { shiftFormula } from "../../sandbox-image/workbooks/references.js";
import { describeDifference, tryCopy } from "../../sandbox-image/workbooks/trial.js";
import { Workbook } from "../../sandbox-image/workbooks/workbook.js";
import { tempFolder } from "../support/services.js";
import { BOLD, changedParts, formulaIn, NET, partsOf, type Sales, sales, shown } from "./sales.js";

const RECORD = [46030, "00400", "South", 10, 2.5];
const replacing = (path: string, from: string | RegExp, to: string) => ({
  [path]: (xml: string) => xml.replace(from, to),
});
const DATA = "worksheets/sheet2.xml";
const CONTROL = replacing("worksheets/_rels/sheet2.xml.rels", /threadedComment(?=" )/, "ctrlProp");
const SHARED = [
  [1, { f: "A5*2", v: 2, more: 't="shared" ref="B5:B7" si="0"' }],
  ...[2, 3].map((number) => [number, { f: " ", v: number * 2, more: 't="shared" si="0"' }]),
];
const unshared = { "worksheets/sheet1.xml": (xml: string) => xml.replaceAll("> </f>", "></f>") };

/** Each is written as Calc would hold it after a task's work. Real Calc then saves it. */
const VERSIONS = {
  plain: {},
  appended: { below: [RECORD, RECORD] },
  summed: { below: [RECORD, ["Sum", null, null, { f: "SUM(D2:D5)", v: 16 }]] },
  apart: { below: [[], RECORD] },
  noted: { below: [["Prices are net."]] },
  notedAndMoved: { below: [["Prices are net."]], above: 1 },
  totals: { totals: true },
  belowTotals: { totals: true, below: [RECORD] },
  movedAndRenamed: { above: 2, sheet: "Year" },
  edited: {
    edits: {
      [DATA]: (xml) =>
        xml
          .replace('r="D2" s="0"><v>2', `r="D2" s="${BOLD}"><v>4`)
          .replace('type="list"', 'type="list" showInputMessage="1" prompt="Pick one"'),
      ...replacing("workbook.xml", 'sheetId="1"', 'sheetId="1" state="hidden"'),
    },
  },
  newNote: { edits: replacing("comments1.xml", "VAT?", "VAT.") },
  noSummary: {
    edits: replacing(
      "workbook.xml",
      /<sheet name="Summary".*?>|<definedNames>.*<\/definedNames>| activeTab="1"/g,
      "",
    ),
  },
  control: { edits: CONTROL },
  shared: { summary: SHARED, edits: unshared },
  sharedOverwritten: {
    summary: [
      [1, 7],
      [2, { f: "A6*2", v: 4 }],
      [3, { f: "A7*2", v: 6 }],
    ],
  },
  unknown: {
    summary: [
      [
        { f: "IFERROR(_xlfn.NOSUCHFUNCTION(A1),0)", v: 5 },
        { f: "B1+1", v: 3 },
      ],
    ],
  },
  placeholders: {
    edits: {
      ...Object.fromEntries(
        ["worksheets/sheet1.xml", DATA].map((path) => [
          path,
          (xml: string) => xml.replace(/<\/f><v>[^<]*/g, "</f><v>0"),
        ]),
      ),
      ...replacing("workbook.xml", "</workbook>", '<calcPr fullCalcOnLoad="1"/></workbook>'),
    },
  },
} satisfies Record<string, Sales>;
type Version = keyof typeof VERSIONS;

const folder = tempFolder();
const calculate = headlessCalc(folder);
const saved = (version: Version) => readFileSync(join(folder, "saved", `${version}.xlsx`));

beforeAll(async () => {
  // This also makes the profile. One run of Calc for all the others is many times faster than one for each.
  const files = Object.entries(VERSIONS).map(([name, options]) => {
    writeFileSync(join(folder, `${name}.xlsx`), sales(options));
    return `${name}.xlsx`;
  });
  await calculate(sales());
  const flags = [
    `-env:UserInstallation=file://${folder}`,
    "--headless",
    "--convert-to",
    "xlsx",
    "--outdir",
    "saved",
  ];
  execFileSync("soffice", [...flags, ...files], { cwd: folder, stdio: "ignore" });
});

async function restored(from: Version, to: Version) {
  const before = sales(VERSIONS[from]);
  const books = {
    original: new Workbook(before),
    base: new Workbook(saved(from)),
    saved: new Workbook(saved(to)),
  };
  const { bytes, lost } = await merge(books, calculate);
  return { bytes, lost, parts: partsOf(bytes), changed: changedParts(before, bytes) };
}

test("a save without changes gives back every part as it was, though Calc has dropped or rewritten them", async () => {
  expect(partsOf(saved("plain"))).not.toHaveProperty(["threads.xml"]);
  expect((await restored("plain", "plain")).parts).toEqual(partsOf(sales()));
});

describe("rows below a table", () => {
  test("join it with its formats and its calculated column, and every total and the chart include them", async () => {
    const { bytes, parts, changed, lost } = await restored("plain", "appended");
    const row = ["08/01/2026", "00400", "South", "10", "2.50 €", "25.00 €"];
    expect(shown(bytes, "Data").slice(4)).toEqual([row, row]);
    expect(formulaIn(bytes, "Data", "F6")).toBe(NET);
    expect(shown(bytes, "Summary").map(([, sum]) => sum)).toEqual(["106.26 €", "110.00 €", "26", "216.26 €"]);
    expect(parts["tables/table1.xml"]).toContain(
      partsOf(sales())["tables/table1.xml"]!.replaceAll("F4", "F6"),
    );
    expect(parts["charts/chart1.xml"]).toContain("Data!$F$2:$F$6");
    expect(parts[DATA]).toContain('sqref="C2:C5000"');
    expect({ changed, lost }).toEqual({
      changed: ["charts/chart1.xml", "tables/table1.xml", "worksheets/sheet1.xml", DATA],
      lost: [],
    });
  });

  test("go above its totals, and what reads those follows them", async () => {
    const { bytes, parts } = await restored("totals", "belowTotals");
    expect(
      shown(bytes, "Data")
        .slice(4)
        .map((row) => [row[0], row[5]]),
    ).toEqual([
      ["08/01/2026", "25.00 €"],
      ["Total", "191.26 €"],
    ]);
    expect([formulaIn(bytes, "Summary", "B4"), shown(bytes, "Summary")[3]![1]]).toEqual([
      "Data!F6",
      "191.26 €",
    ]);
    expect(parts["tables/table1.xml"]).toMatch(/ref="A1:F6" totalsRowCount="1"><autoFilter ref="A1:F5"/);
  });

  test.each([
    ["a sum of the column", "plain", "summed", "A1:F5"],
    ["a row after an empty one", "plain", "apart", "A1:F4"],
    ["a note that was there and has moved", "noted", "notedAndMoved", "A2:F5"],
  ] as const)("stay outside if they are %s", async (_, from, to, range) => {
    expect((await restored(from, to)).parts["tables/table1.xml"]).toContain(
      `displayName="Sales" ref="${range}"`,
    );
  });
});

test("after rows are inserted and a sheet is renamed, all that was tied to its cells has followed them", async () => {
  const { bytes, parts, lost } = await restored("plain", "movedAndRenamed");
  const expected = partsOf(sales(VERSIONS.movedAndRenamed));
  for (const path of [
    "workbook.xml",
    "tables/table1.xml",
    "charts/chart1.xml",
    "comments1.xml",
    "threads.xml",
    "styles.xml",
  ])
    expect(parts[path]).toContain(expected[path]);
  expect(parts[DATA]).toContain("<v>85.26000000000002<");
  expect(/(?<=sqref=").*?(?=")/.exec(parts[DATA]!)?.[0]).toBe("C4:C5000");
  expect(shown(bytes, "Year")).toEqual(shown(sales(), "Data"));
  expect(lost).toEqual([]);
});

test("what the task has changed is kept: a value, its format, a validation and a hidden sheet", async () => {
  const { bytes, parts } = await restored("plain", "edited");
  expect(shown(bytes, "Data")[1]!.slice(3)).toEqual(["4", "10.50 €", "42.00 €"]);
  const style = Number(/r="D2" s="(\d+)"/.exec(parts[DATA]!)![1]);
  const font = Number(parts["styles.xml"]!.split("<cellXfs")[1]!.match(/(?<=fontId=")\d+/g)![style]);
  expect(parts["styles.xml"]!.split("<font>")[font + 1]).toMatch(/^<b\b/);
  expect(parts[DATA]!.match(/<dataValidation .*?>/g)).toEqual([expect.stringContaining('prompt="Pick one"')]);
  expect(parts["workbook.xml"]).toMatch(/name="Summary"[^>]*state="hidden"/);
});

test("a deleted sheet leaves nothing behind, and a new one comes with its chart", async () => {
  const without = await restored("plain", "noSummary");
  expect(Object.values(without.parts).join()).not.toMatch(/Pieces|Summary|chart/);
  const { bytes, parts } = await restored("noSummary", "plain");
  expect(shown(bytes, "Summary")).toEqual(shown(sales(), "Summary"));
  expect(parts["charts/chart2.xml"]).toContain("Data!$F$2:$F$4");
});

test("the other cells of a shared formula keep it when the first is overwritten", async () => {
  const { bytes } = await restored("shared", "sharedOverwritten");
  expect(["B5", "B6", "B7"].map((cell) => formulaIn(bytes, "Summary", cell))).toEqual([
    undefined,
    "A6*2",
    "A7*2",
  ]);
});

test.each([
  ["plain", "newNote", "the comment threads on the sheet Data, whose notes were changed"],
  ["control", "movedAndRenamed", "the form controls on the sheet Year, whose cells were moved"],
] as const)("from %s to %s, what cannot be kept is named", async (from, to, what) => {
  expect((await restored(from, to)).lost).toEqual([what]);
});

describe("the trial of a copy", () => {
  const tried = async (version: Version) =>
    (await tryCopy(sales(VERSIONS[version]), async () => saved(version))).differences.map(describeDifference);

  test("names an unknown function, also where no error shows, and a result that is out of date", async () => {
    expect(await tried("unknown")).toEqual([
      "Summary!A5 uses NOSUCHFUNCTION, which this Calc does not know",
      "Summary!B5 would be 107.26 and not 3",
    ]);
  });

  test("passes right results, and the zeros of a program that cannot calculate", async () => {
    expect([await tried("plain"), await tried("placeholders")]).toEqual([[], []]);
  });

  test("passes what depends on the day or on chance, and totals that name no table", async () => {
    const summary = [
      [
        { f: "TODAY()", v: 40000 },
        { f: "A5+RAND()", v: 1 },
        { f: "A5+B5", v: 40001 },
      ],
    ];
    expect((await tryCopy(sales({ summary, totals: true }), calculate)).differences).toEqual([]);
  });
});

test.each([
  ["A1+$B$2+C$3+$D4", "B3+$B$2+D$3+$D6"],
  ["SUM(A:A,1:2,'Q1 2027'!A1:B2)", "SUM(B:B,3:4,'Q1 2027'!B3:C4)"],
  ['LOG10(Q1!Z9)&"A1"&T1[A1]&1E5&TAX2027X', 'LOG10(Q1!AA11)&"A1"&T1[A1]&1E5&TAX2027X'],
])("%s is copied two rows down and one column across", (formula, copied) => {
  expect(shiftFormula(formula, 2, 1)).toBe(copied);
});
