import { didYouMean } from "../../../task/errors.js";
import type { ListPage, PageStep } from "../../../task/page-step.js";
import { describeTarget, type Target } from "../../../task/routine.js";
import { plainText } from "../../../task/values.js";
import { isLive, readGrid } from "./dom/table.js";
import { click } from "./input.js";
import { Obstructed } from "./obstacle.js";
import type { Match, Scene } from "./scene.js";

/** A look-up that names no `next` still follows a pager's link, since a list is evidence only when read to its end. */
const USUAL_NEXT: Target = {
  css: String.raw`a[href]:is([rel~=next], [aria-label="next page" i], :text-matches("^\\W*next( page)?\\W*$", "i"))`,
};

/** Headings carry arrows for sorting, and CSS may have changed their case. */
function headingOf(text: string): string {
  return plainText(text.replace(/[←-⇿▲-◅⌃⌄⬆⬇\p{Co}]/gu, "")).toLowerCase();
}

export async function readList(scene: Scene, step: Extract<PageStep, { do: "list" }>): Promise<ListPage> {
  const { table, none, columns, next = USUAL_NEXT } = step;
  const link = step.turn ? await liveLink(scene, next) : undefined;
  if (link) await click(scene, link.locator);

  const tables = await scene.patiently(async () => {
    const found = await scene.all(table);
    return found.length > 0 || (none && (await scene.all(none)).length > 0) ? found : undefined;
  });
  const what = describeTarget(table);
  if (!tables) {
    const advice = none
      ? `, nor ${describeTarget(none)}`
      : '. If it has no list where nothing is found, give the look-up a "none"';
    throw new Obstructed("missing", `The page does not show ${what}${advice}.`);
  }
  if (tables.length === 0) return { rows: [], hasNext: false };

  const grids = await Promise.all(tables.map(({ locator }) => locator.evaluateAll(readGrid)));
  const placed = grids.map(({ headings, rows }) => {
    const plain = headings.map(headingOf);
    return { headings, rows, places: columns.map((column) => plain.indexOf(headingOf(column))) };
  });
  const [grid, second] = placed.filter(({ places }) => !places.includes(-1));
  if (second)
    throw new Obstructed("ambiguous", `The page shows ${what} more than once. Add "near" or "within".`);
  if (grid) {
    const rows = grid.rows.map((cells) => grid.places.map((place) => cells[place] ?? ""));
    return { rows, hasNext: (await liveLink(scene, next)) !== undefined };
  }
  if (none && (await scene.all(none)).length > 0) return { rows: [], hasNext: false };
  const lacking = columns[placed[0]?.places.indexOf(-1) ?? 0] ?? "";
  const headings = placed[0]?.headings.map(plainText).filter(Boolean) ?? [];
  throw new Obstructed("missing", `The list has no column "${lacking}".${didYouMean(lacking, headings)}`);
}

/** A list may have its pager both above and below. */
async function liveLink(scene: Scene, next: Target): Promise<Match | undefined> {
  const [link] = await scene.all(next);
  return link && (await link.locator.evaluateAll(isLive)) ? link : undefined;
}
