import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { didYouMean } from "../../../task/errors.js";
import type { ListPage, PageStep } from "../../../task/page-step.js";
import { describeTarget, type Target } from "../../../task/routine.js";
import { plainText } from "../../../task/values.js";
import { inspect } from "./dom/elements.js";
import { isEnabled, readGrid, scrollToLastRow } from "./dom/table.js";
import { click } from "./input.js";
import { StepBlocked } from "./obstacle.js";
import type { Match, StepPage } from "./step-page.js";

const SAYS_NEXT = String.raw`:text-matches("^\\W*next( page)?\\W*$", "i")`;

const SAYS_MORE = String.raw`:text-matches("^\\W*(next( page)?|(load|show) more( results)?)\\W*$", "i")`;

/** A "next" or "load more" button. One inside a row or a dialog is not the list's pager. */
const BUTTON = `:is(button, [role=button]):is(${SAYS_MORE}, :has(${SAYS_MORE})):not(tbody *, dialog *)`;

/** A button that submits a POST form may save something, so it is pressed only if the look-up names it. */
const POSTS = "form[method=post i] button:not([type=button])";

/** Enough for a few thousand rows. */
const MAX_SCROLLS = 200;

/** A look-up that names no `next` still follows a pager's link, since a list is evidence only when read to its end. */
const DEFAULT_NEXT: Target = {
  css: `a[href]:is([rel~=next], ${SAYS_NEXT}, :has(${SAYS_NEXT})), :is(a, button):is([aria-label$="next page" i], [title$="next page" i])`,
};

/** Headings carry arrows for sorting, and CSS may have changed their case. */
function headingOf(text: string): string {
  return plainText(text.replace(/[←-⇿▲-◅⌃⌄⬆⬇\p{Co}]/gu, "")).toLowerCase();
}

type ListStep = Extract<PageStep, { do: "list" }>;

export async function readList(stepPage: StepPage, step: ListStep): Promise<ListPage> {
  const link = step.turn ? await pagerOf(stepPage, step) : undefined;
  if (!link || !(await isEnabledPager(link))) return readScrolling(stepPage, step);
  const before = await readPage(stepPage, step);
  const sent = stepPage.exchanges.fromNow();
  await click(stepPage, link.locator);
  const after = await readPage(stepPage, step);
  if (!isDeepStrictEqual(after.rows, before.rows)) return after;

  // Unchanged rows would mean the end of the list, so first make sure that the page is not just late or has failed to
  // turn.
  if (sent().count === 0) {
    const turned = await stepPage.retryUntilFound(async () => {
      const page = await readPage(stepPage, step);
      return isDeepStrictEqual(page.rows, before.rows) ? undefined : page;
    });
    if (turned) return turned;
  }
  const { failed } = sent();
  if (failed) throw new StepBlocked("timeout", `The list's next page did not come, as ${failed} failed.`);
  const [{ whyUnusable } = { whyUnusable: undefined }] = await link.locator.evaluateAll(inspect, true);
  if (whyUnusable && after.hasNext)
    throw new StepBlocked("unusable", `Could not use the list's pager, which ${whyUnusable}.`);
  return after;
}

/** Reads a page of a list. If it has no pager, this also scrolls and reads all the rows that then appear. */
async function readScrolling(stepPage: StepPage, step: ListStep): Promise<ListPage> {
  let page = await readPage(stepPage, step);
  const rows = [...page.rows];
  const sent = stepPage.exchanges.fromNow();
  for (let scrolls = 0; !page.hasNext && rows.length > 0; scrolls++) {
    if (scrolls === MAX_SCROLLS) return { rows, hasNext: false, isPartial: true };
    const tables = await stepPage.all(step.table);
    const moved = await Promise.all(tables.map(({ locator }) => locator.evaluateAll(scrollToLastRow)));
    if (!moved.includes(true)) break;
    await stepPage.settle(2);
    page = await readPage(stepPage, step);
    const earlier = new Set(rows.map(({ hash }) => hash));
    const fresh = page.rows.filter(({ hash }) => !earlier.has(hash));
    rows.push(...fresh);
    if (fresh.length > 0) continue;
    const { failed } = sent();
    if (failed) throw new StepBlocked("timeout", `The rest of the list did not come, as ${failed} failed.`);
    break;
  }
  return { ...page, rows };
}

async function readPage(stepPage: StepPage, step: ListStep): Promise<ListPage> {
  const { table, none, columns } = step;
  const tables = await stepPage.retryUntilFound(async () => {
    const found = await stepPage.all(table);
    return found.length > 0 || (none && (await stepPage.all(none)).length > 0) ? found : undefined;
  });
  const what = describeTarget(table);
  if (!tables) {
    const advice = none
      ? `, nor ${describeTarget(none)}`
      : '. If it has no list where nothing is found, give the look-up a "none"';
    throw new StepBlocked("missing", `The page does not show ${what}${advice}.`);
  }
  if (tables.length === 0) return { rows: [], hasNext: false };

  const grids = await Promise.all(tables.map(({ locator }) => locator.evaluateAll(readGrid)));
  const placed = grids.map((one) => {
    const plain = one.headings.map(headingOf);
    return { ...one, places: columns.map((column) => plain.indexOf(headingOf(column))) };
  });
  const [grid, second] = placed.filter(({ places }) => !places.includes(-1));
  if (second)
    throw new StepBlocked("ambiguous", `The page shows ${what} more than once. Add "near" or "within".`);
  if (grid) {
    const rows = grid.rows.map((cells) => ({
      cells: grid.places.map((place) => cells[place] ?? ""),
      hash: createHash("sha256").update(JSON.stringify(cells)).digest("base64url").slice(0, 16),
    }));
    const link = await pagerOf(stepPage, step);
    // A grid with a pager declares the rows of all its pages, so it counts as partial only without one.
    const isPartial = !link && (grid.isPartial || (await hasPostingPager(stepPage, step)));
    return { rows, hasNext: await isEnabledPager(link), isPartial };
  }
  if (none && (await stepPage.all(none)).length > 0) return { rows: [], hasNext: false };
  const lacking = columns[placed[0]?.places.indexOf(-1) ?? 0] ?? "";
  const headings = placed[0]?.headings.map(plainText).filter(Boolean) ?? [];
  throw new StepBlocked("missing", `The list has no column "${lacking}".${didYouMean(lacking, headings)}`);
}

/** The control that turns the page, enabled or not. A list may have its pager both above and below. */
async function pagerOf(stepPage: StepPage, { next }: ListStep): Promise<Match | undefined> {
  const [link] = await stepPage.all(next ?? DEFAULT_NEXT);
  return link ?? (next ? undefined : (await stepPage.all({ css: `${BUTTON}:not(${POSTS})` })).at(-1));
}

/** Whether a button that we must not press may lead to more rows. */
async function hasPostingPager(stepPage: StepPage, { next }: ListStep): Promise<boolean> {
  return !next && isEnabledPager((await stepPage.all({ css: `${BUTTON}:is(${POSTS})` }))[0]);
}

async function isEnabledPager(link: Match | undefined): Promise<boolean> {
  return link !== undefined && link.locator.evaluateAll(isEnabled);
}
