// Formats an outline as text, and decides what to leave out when a page has more than fits.
import type { Target } from "../../../task/routine.js";
import { brief, count } from "../../../task/text.js";
import { plainText } from "../../../task/values.js";
import type { Content } from "./dom/contents.js";
import type { Control } from "./dom/controls.js";

/** About 3,000 tokens, which the model pays for after each call that runs steps. */
const MAX_CHARACTERS = 10_000;
/** Room for the line that says what was left out. */
const LAST_LINE = 200;
const LINKS_LINE = 300;
/**
 * This many characters each of text and of links take priority over the rest of them, and over the links and texts
 * inside tables.
 */
const FIRST_SHARE = 1500;

/** A key in a link, such as a feed's, is of no use to the model and may be a secret. */
const TOKEN = /(?<==)[\w-]{32,}/g;

export interface Item {
  content: Exclude<Content, { kind: "frame" }>;
  target: Target | undefined;
  isInTable: boolean;
}

/** Counts by the kind of content. */
export type Omitted = Record<string, number>;

interface Outline {
  title: string;
  url: string;
  isModal: boolean;
  items: Item[];
  omitted: Omitted;
}

export function writeOutline({ title, url, isModal, items, omitted }: Outline): string {
  const lines = [`Page ${quoted(brief(title, 200))} at ${brief(url, 250)}`];
  if (isModal) lines.push("A dialog covers the page. Only the dialog is given.");
  const formatted = items.map((item) => ({ item, line: lineOf(item, url) }));
  const kept = fitting(formatted, MAX_CHARACTERS - LAST_LINE - lines.join("\n").length);

  const left = { ...omitted };
  let previous: Item | undefined;
  for (const { item, line } of formatted) {
    const { kind } = item.content;
    if (!kept.has(item)) {
      left[kind] = (left[kind] ?? 0) + 1;
      continue;
    }
    const followsLink =
      kind === "link" && previous?.content.kind === kind && previous.isInTable === item.isInTable;
    if (followsLink && (lines.at(-1) ?? "").length < LINKS_LINE)
      lines.push(`${lines.pop()} ; ${line.trim()}`);
    else lines.push(line);
    previous = item;
  }
  const missing = Object.entries(left).map(([kind, number]) => count(number, kind));
  if (missing.length > 0) lines.push(`Left out: ${missing.join(", ")}.`);
  return lines.join("\n");
}

/** The items that fit, the most needed first. */
function fitting(formatted: { item: Item; line: string }[], room: number): Set<Item> {
  const spent = { text: 0, link: 0 };
  function rankOf({ content: { kind }, isInTable }: Item, length: number): number {
    if (kind === "alert") return 0;
    if (kind === "table" || (kind === "control" && !isInTable)) return 1;
    if (kind === "row" || kind === "heading" || kind === "control") return 2;
    const share = kind === "link" ? "link" : "text";
    if (isInTable) return 4;
    spent[share] += length;
    return spent[share] <= FIRST_SHARE ? 3 : 5;
  }
  const ranked = formatted.map(({ item, line }) => ({
    item,
    length: line.length + 3,
    rank: rankOf(item, line.length),
  }));
  // A form's buttons come last, and must not be crowded out by its fields.
  const buttons = ranked.filter(({ item: { content } }) => "type" in content && content.type === "button");
  for (const button of buttons.slice(-5)) button.rank = 0;

  const kept = new Set<Item>();
  for (const { item, length } of ranked.toSorted((a, b) => a.rank - b.rank)) {
    room -= length;
    if (room < 0) break;
    kept.add(item);
  }
  return kept;
}

function lineOf({ content, target, isInTable }: Item, url: string): string {
  const start = (isInTable ? "  " : "") + (target ? `${flow(target)} ` : "");
  switch (content.kind) {
    case "text":
      return start + quoted(brief(content.text, 300));
    case "heading":
    case "alert":
      return `${start}${content.kind} ${quoted(brief(content.text, 300))}`;
    case "table":
      return `${start}table of ${count(content.rowCount, "row")}, columns: ${listed(content.headings)}`;
    case "row":
      return `${start}row ${content.number}: ${listed(content.cells)}`;
    case "control":
    case "link":
      return (start + detailsOf(content, target ?? {}, url)).trimEnd();
  }
}

function detailsOf(control: Control, target: Target, url: string): string {
  const { type, value, options = [], optionCount = 0, states, href, caption } = control;
  const more = optionCount > options.length ? ` | (${optionCount - options.length} more)` : "";
  return [
    type !== target.role && type,
    target.css && caption && quoted(brief(caption, 100)),
    value && `= ${quoted(brief(value, 200))}`,
    options.length > 0 && `of ${listed(options)}${more}`,
    ...states,
    href && `→ ${brief(relative(href, url).replace(TOKEN, "…"), 80).replaceAll(" ", "%20")}`,
  ]
    .filter(Boolean)
    .join(" ");
}

function relative(href: string, url: string): string {
  const origin = URL.canParse(url) ? new URL(url).origin : "";
  return href.startsWith(`${origin}/`) ? href.slice(origin.length) : href;
}

/** Joins texts with bars. It truncates them, since a wide table must not use up the outline. */
function listed(texts: string[]): string {
  const formatted = texts.slice(0, 40).map((text) => brief(plainText(text), 80));
  const line = formatted.map((text) => (/[|"{\p{C}]/u.test(text) ? quoted(text) : text)).join(" | ");
  return texts.length > formatted.length ? `${line} | (${texts.length - formatted.length} more)` : line;
}

/** A target in YAML's flow form. */
function flow({ within, ...own }: Target): string {
  const fields = Object.entries(own).flatMap(([key, value]) => (value ? `${key}: ${scalar(value)}` : []));
  return `{${[...fields, ...(within ? [`within: ${flow(within)}`] : [])].join(", ")}}`;
}

function scalar(text: string): string {
  const isPlain =
    /^\p{L}[\p{L}\p{N} ./_-]*$/u.test(text) && !/^(true|false|null|yes|no|on|off|y|n)$/i.test(text);
  return isPlain ? text : quoted(text);
}

/** Quotes as JSON does, which YAML reads too. It also escapes the characters that would break or reorder a line. */
function quoted(text: string): string {
  return JSON.stringify(text).replace(
    /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
