// Rows and screens made by hand, for the tests that need no desktop.
import { exampleOf } from "../../routines/example.js";
import { learn } from "../../routines/learn.js";
import { callsFor } from "../../routines/replay.js";
import type { Region } from "../../task/action.js";
import { Spec } from "../../task/spec.js";

const SIZE = { width: 400, height: 300 };
const terms = { display: SIZE, view: SIZE };

type Mark = [Region, number];

/** A white screen with grey rectangles on it. */
export function screen(marks: Mark[], title = "Form") {
  const pixels = new Uint8Array(SIZE.width * SIZE.height * 3).fill(255);
  for (const [[left, top, right, bottom], grey] of marks) {
    for (let y = top; y < bottom; y++)
      pixels.fill(grey, (y * SIZE.width + left) * 3, (y * SIZE.width + right) * 3);
  }
  return { ...SIZE, pixels, window: { app: "browser", title } };
}

/** Each character is a bar code of its own, 8 pixels wide and 10 high. */
export function text(words: string, x: number, y: number): Mark[] {
  return Buffer.from(words).reduce<Mark[]>((marks, code, at) => {
    const bars = [0, 1, 2, 3, 4, 5, 6].filter((bit) => (code >> bit) & 1).map((bit) => x + at * 8 + bit);
    return [...marks, ...bars.map((left): Mark => [[left, y, left + 1, y + 10], 0])];
  }, []);
}

export function box([left, top, right, bottom]: Region): Mark[] {
  return [
    [[left, top, right, bottom], 120],
    [[left + 1, top + 1, right - 1, bottom - 1], 255],
  ];
}

const BLANK = screen([]);
const images = new Map();
export const load = async ({ image }) => images.get(image);

function cueOf(shown: ReturnType<typeof screen>) {
  const image = [...images].find(([, known]) => known === shown)?.[0] ?? String(images.size);
  images.set(image, shown);
  return { image, task: "row", window: shown.window, free: [], growing: [] };
}

interface More {
  output?: unknown;
  repeatable?: boolean;
  events?: object[];
  open?: string;
  signedOut?: boolean;
}

/** A row that the model did in these calls. All rows share the input `company`. A screen among them is shown from there on. */
export function row(inputs: Record<string, string>, script, more: More = {}) {
  const { output, repeatable = true, events = [], open, signedOut = false } = more;
  const goal = Object.keys(inputs)
    .map((name) => `{{${name}}}`)
    .join();
  let shown = BLANK;
  const recorded = [...script, { kind: "finish", success: true, repeatable, output }].flatMap((item) => {
    if (item.pixels) return ((shown = item), []);
    return [
      { call: { intent: item.kind ? item : { kind: "action", action: item } }, terms, cue: cueOf(shown) },
    ];
  });
  const failing = { kind: "checks", checks: [{ kind: "http", passed: false }] };
  return exampleOf(Spec.parse({ goal, inputs, open }), [...events, failing], recorded, {
    signedOut,
    existed: false,
    columns: Object.keys(inputs).filter((name) => name !== "company"),
  });
}

export const learned = (...rows: ReturnType<typeof row>[]) => learn(rows, load);

export const intentsFor = (routine, inputs) =>
  callsFor(routine, inputs, "the goal", terms).map(({ intent }) => intent);

/** All the keys that a routine presses for a row. */
export function typedFor(routine, inputs): string {
  const keys = { Tab: "\t", Return: "\n" };
  return intentsFor(routine, inputs)
    .map(({ action }) => (action?.action === "key" ? keys[action.text] : (action?.text ?? "")))
    .join("");
}
