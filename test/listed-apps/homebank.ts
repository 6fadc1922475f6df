// HomeBank as a desktop app without an API: its file, a table of transactions, and the routines that enter them.
import { cropOf } from "../../activities/crop.js";
import type { Region } from "../../task/action.js";
import { uniqueName } from "../batch/office.js";
import { click, eventually, key, open, openDesk, type } from "../executor/desk.js";

/** HomeBank counts days from the year 1. */
const DAY_OF_1970 = 719_163;
const DAY_MS = 86_400_000;

export const BOOKS = `<?xml version="1.0"?>
<homebank v="1.4" d="050602">
<properties title="Office" curr="1" auto_smode="1" auto_weekday="1"/>
<cur key="1" flags="0" iso="EUR" name="Euro" symb="€" syprf="0" dchar="." gchar="," frac="2" rate="0" mdate="0"/>
<account key="1" pos="1" type="1" curr="1" name="Bank" initial="0" minimum="0" maximum="0"/>
<ope date="738886" amount="-1" account="1" wording="First of 2024"/>
<ope date="739251" amount="-1" account="1" wording="Last of 2024"/>
</homebank>
`;

export const HOMEBANK = { command: ["homebank"], opens: [".xhb"] };

const MEMOS = ["Toner für Büro", "Lazy-12/3 Größe Y", "Łódź & Söhne <100 €>", "Café 日本 @{z}"];

export function transactions(count: number) {
  return Array.from({ length: count }, (_, at) => ({
    number: `RY-${String(at + 1).padStart(4, "0")}`,
    date: new Date(Date.UTC(2024, 0, 2 + ((at * 37) % 360))).toISOString().slice(0, 10),
    amount: (-10.25 - at * 13.37).toFixed(2),
    memo: `${MEMOS[at % MEMOS.length]} ${at + 1}`,
  }));
}
export type Transaction = ReturnType<typeof transactions>[number];

/** What was added to the books, in the order of the numbers. */
export function transactionsIn(books: string): Transaction[] {
  const entities = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };
  const added = [...books.matchAll(/<ope .*/g)].map(([line]) => {
    const field = (name: string) =>
      (new RegExp(` ${name}="(.*?)"`).exec(line)?.[1] ?? "").replace(/&(\w+);/g, (_, key) => entities[key]);
    return {
      number: field("info"),
      date: new Date((Number(field("date")) - DAY_OF_1970) * DAY_MS).toISOString().slice(0, 10),
      amount: Number(field("amount")).toFixed(2),
      memo: field("wording"),
    };
  });
  return added
    .filter(({ memo }) => !memo.endsWith(" of 2024"))
    .sort((a, b) => a.number.localeCompare(b.number));
}

/** On a display of 1280x800: the way from the main window to the account's list, and what each screen shows. */
export const TO_THE_LIST = [click([90, 156]), click([476, 65])];
export const MAIN = { new: [508, 52, 572, 78] } satisfies Record<string, Region>;
export const DIALOG = {
  Date: [480, 224, 552, 244],
  Amount: [480, 264, 552, 284],
  Info: [480, 402, 552, 422],
  Memo: [480, 586, 552, 606],
  add: [712, 678, 808, 698],
} satisfies Record<string, Region>;
const LIST = { search: [1038, 63, 1060, 83], new: [18, 760, 84, 786] } satisfies Record<string, Region>;
const COUNT: Region = [395, 100, 520, 118];

/** The routines' targets, cut from a real HomeBank's screens. */
export async function recordTargets() {
  const apps = [{ kind: "local" as const, name: "homebank", ...HOMEBANK, packages: [] }];
  const desk = await openDesk({ apps, files: { "books.xhb": BOOKS } });
  async function cut<Name extends string>(regions: Record<Name, Region>) {
    const frame = await desk.look();
    const crops = Object.entries<Region>(regions).map(async ([name, region]) => [
      name,
      { name, image: await cropOf(frame, region) },
    ]);
    return Object.fromEntries(await Promise.all(crops)) as Record<Name, { name: string; image: string }>;
  }
  const counts: string[] = [];
  /** The list answers a search on a timer, with a count that it has not shown yet. */
  async function search(text: string, name: string) {
    await desk.act(click([1150, 73]), key("ctrl+a"), type(text));
    return eventually(async () => {
      const crop = (await cut({ [name]: COUNT }))[name]!;
      if (counts.includes(crop.image)) throw new Error("The list has not answered.");
      counts.push(crop.image);
      return crop;
    });
  }
  try {
    await desk.act(open("books.xhb"));
    const main = await cut(MAIN);
    await desk.act(click([555, 65]));
    const dialog = await cut(DIALOG);
    await desk.act(click([522, 688]), ...TO_THE_LIST);
    const list = await cut(LIST);
    counts.push((await cut({ all: COUNT })).all.image);
    return {
      main,
      dialog,
      list,
      one: await search("First", "one found"),
      none: await search("No", "none found"),
    };
  } finally {
    await desk.close();
  }
}
export type Targets = Awaited<ReturnType<typeof recordTargets>>;

export function fillSteps(dialog: Record<string, object>) {
  const fill = (name: string, text: string) => ({ fill: { ...dialog[name], side: "right" }, with: text });
  return [
    fill("Date", "{{ date | date: '%m/%d/%y' }}"),
    fill("Amount", "{{ amount }}"),
    fill("Info", "{{ number }}"),
    fill("Memo", "{{ memo }}"),
  ];
}

export const baseTask = () => ({
  name: uniqueName(),
  goal: "Enter the transaction {{number}} of {{date}} over {{amount}}, with the memo {{memo}}.",
  table: { key: "number", types: { date: "date", amount: "number" } },
});

/** Here a row is saved when the file is, and the file is its look-up. */
export function localTask(books: string, { main, dialog }: Pick<Targets, "main" | "dialog">) {
  const steps = [{ click: main.new }, fillSteps(dialog), { click: dialog.add }, { press: "Escape" }];
  return {
    ...baseTask(),
    apps: ["homebank"],
    files: [books],
    open: "books.xhb",
    checks: [{ run: 'grep -qF "info=\\"$INPUT_NUMBER\\"" books.xhb' }],
    routine: { parts: [{ name: "Enter it", steps: [steps, { save: { press: "ctrl+s" } }] }] },
  };
}

/** A remote HomeBank keeps running, with the account's list open. A row is saved when that has it. */
export function remoteTask(app: string, { list, dialog, one, none }: Targets) {
  // oxlint-disable-next-line unicorn/no-thenable -- A step's `then` is a key's name.
  const search = { fill: { ...list.search, side: "right" }, with: "{{ number }}", then: "Return" };
  const lookUp = { steps: [{ press: "Escape" }, search], none, found: one };
  const steps = [{ click: list.new }, fillSteps(dialog), { save: dialog.add }];
  return { ...baseTask(), apps: [app], open: app, routine: { parts: [{ name: "Enter it", lookUp, steps }] } };
}
