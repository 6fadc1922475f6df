import type { Point, Region } from "../task/action.js";
import type { Cue, Deed, Readings, Step } from "../task/routine.js";
import type { Pixels, Window } from "../task/screen.js";
import { commonTitle, incidentalRegions, merged, mismatch, varyingRegions } from "./cues.js";
import { characterOf, pointsOf } from "./deeds.js";
import { sameTarget } from "./pixels.js";
import { Refusal } from "./refusal.js";

/** Gives the image of a cue. */
export type Load = (cue: Cue) => Promise<Pixels>;

/** One move as each row made it. `cues` are those of the rows in which a call began here. */
export interface Column {
  deed: Deed;
  deeds: Deed[];
  text: Readings[];
  cues: Cue[];
  waitMs: number;
}

/** The middle of a button's label. */
const TARGET = { x: 20, y: 8 };
/** A sheet that scrolls differs all over. Beyond that, too little is left to know the screen by. */
const MAX_VARYING_SHARE = 0.85;

export function commonWindow(windows: Window[]): Window {
  const [app = "", ...others] = new Set(windows.map((window) => window.app));
  if (others.length > 0) throw new Refusal("two rows were done in different apps");
  return { app, title: commonTitle(windows.map(({ title }) => title)) };
}

/** Gives each move its cue. Keys that fewer than two rows have a screen for are typed with those before them. */
export async function stepsOf(columns: Column[], load: Load): Promise<Step[]> {
  const steps: Step[] = [];
  for (const [at, column] of columns.entries()) {
    const last = steps.at(-1);
    const [before, typed] = [last && keystrokes(last), keystrokes(column)];
    if (column.cues.length < 2 && last && before && typed) {
      Object.assign(last, { deed: { action: "type", text: "" }, text: [...before, ...typed] });
    } else steps.push(await stepOf(column, columns[at + 1], last?.cue, load));
  }
  return steps;
}

function keystrokes({ deed, text }: Pick<Step, "deed" | "text">): Readings[] | undefined {
  const character = characterOf(deed);
  return deed.action === "type" ? text : character === undefined ? undefined : [[[character]]];
}

async function stepOf(column: Column, next: Column | undefined, last: Cue | undefined, load: Load) {
  const { deed, deeds, text, cues, waitMs } = column;
  const [image, ...others] = await Promise.all(cues.map(load));
  if (!cues[0] || !image || others.length === 0) throw new Refusal("a screen was not recorded");

  const points = pointsOf(deed);
  const hitsSame = (other: Deed) =>
    pointsOf(other).every((point, at) => sameTarget(image, points[at] ?? point, point));
  if (!deeds.every(hitsSame)) throw new Refusal("two rows were done with clicks on different things");

  const window = commonWindow(cues.map((cue) => cue.window));
  const incidental = incidentalRegions(window, image);
  const varying = varyingRegions(image, others, incidental);
  const free = merged([...varying, ...incidental, ...cues.flatMap((cue) => cue.free)]);
  if (shareOf(varying, image) > MAX_VARYING_SHARE)
    throw new Refusal("the screens of two rows have little in common");
  // What differs as soon as a window shows is not this row's typing. It may be a list, and lists grow downwards.
  const grown =
    last && window.title === last.window.title
      ? last.growing
      : varying.map(([left, top, right]): Region => [left, top, right, image.height]);
  const growing = merged([...grown, ...cues.flatMap((cue) => cue.growing)]);
  const cue = { ...cues[0], window, free, growing };

  // A field that is about to be typed over may hold anything. Whatever else is clicked is a choice.
  const isChoice = deed.action !== "scroll" && next?.deed.action !== "type";
  const targets = isChoice ? points.map(around) : [];
  const anywhere: Region = [0, 0, image.width, image.height];
  const onlyTargets = { cue: { ...cue, free: [anywhere] }, targets };
  if (others.some((other) => mismatch(onlyTargets, image, { ...other, window }))) {
    throw new Refusal("the model clicked on something that differs from row to row");
  }
  return { deed, text, cue, targets, waitMs };
}

function around([x, y]: Point): Region {
  return [Math.max(x - TARGET.x, 0), Math.max(y - TARGET.y, 0), x + TARGET.x, y + TARGET.y];
}

function shareOf(regions: Region[], { width, height }: Pixels): number {
  const covered = new Uint8Array(width * height);
  for (const [left, top, right, bottom] of regions) {
    for (let y = top; y < bottom; y++) covered.fill(1, y * width + left, y * width + right);
  }
  let count = 0;
  for (const pixel of covered) count += pixel;
  return count / covered.length;
}
