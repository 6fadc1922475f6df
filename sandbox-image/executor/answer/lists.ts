import type { Block, Sampled } from "./blocks.js";

/** Elements with these tags are list items, however much they differ from each other. */
const ITEM_TAGS = /^(tr|li|article)$/;

/**
 * The lists among neighbouring blocks. Where they could be items or the fields of one record, they count as items: a
 * check that then fails does less harm than one that passes on two records' values.
 */
export function listsAmong(blocks: Block[]): Block[][] {
  const byTag = new Map<string, Block[]>();
  for (const block of blocks) {
    if (block.sample.length === 0 || block.text !== undefined || /^t[dh]$/.test(block.tag)) continue;
    const group = byTag.get(block.tag) ?? [];
    group.push(block);
    byTag.set(block.tag, group);
  }
  return [...byTag.values()].map(itemsAmong).filter((items) => items.length > 0);
}

function itemsAmong(group: Block[]): Block[] {
  if (group.every(isItem)) return areFields(group) ? [] : group;
  const alike = new Set(
    group.flatMap((block, index) => {
      const next = group[index + 1];
      return next && areAlike(block, next) ? [block, next] : [];
    }),
  );
  // A card that lacks most of its parts is still one of the cards.
  const kinds = new Set([...alike].map(({ kind }) => kind).filter(Boolean));
  const items = group.filter((block) => alike.has(block) || kinds.has(block.kind));
  return areFields(items) ? [] : items;
}

/** A row that contains a table is not an item, since it usually lays out a page. */
function isItem({ tag, children }: Block): boolean {
  const holdsTable = children.some((cell) => cell.children.some((inner) => inner.tag === "table"));
  return ITEM_TAGS.test(tag) && !(tag === "tr" && holdsTable);
}

/** Whether two blocks are built of much the same elements and labels, or are lines of the same pattern. */
function areAlike({ sample: one }: Block, { sample: other }: Block): boolean {
  if (one.length === 1 || other.length === 1)
    return one.length === other.length && areAlikeLines(one[0]?.text ?? "", other[0]?.text ?? "");
  const parts = (sample: Sampled[]) =>
    new Set(sample.map((value) => labelOf(value) ?? `${value.tag}.${value.kind?.replace(/[-_\d].*/, "")}`));
  const [ours, theirs] = [parts(one), parts(other)];
  const shared = [...ours].filter((part) => theirs.has(part)).length;
  return 2 * shared >= ours.size + theirs.size - shared;
}

/** Lines such as "T-1 Printer broken" and "T-2 No mail", or "Acme 114 80.00" and "Globex 115 9.50". */
function areAlikeLines(one: string, other: string): boolean {
  if (![one, other].every((line) => /\d/.test(line) && /\s/.test(line) && /\p{L}/u.test(line))) return false;
  const lead = (line: string) => line.slice(0, line.search(/\d/));
  return lead(one) === lead(other) || (numbersIn(one).includes(" ") && numbersIn(one) === numbersIn(other));
}

/** Whether each block has a label of its own and a value, as the rows of a record's own table do. */
function areFields(blocks: Block[]): boolean {
  const pairs = blocks.filter(({ sample: [first, second] }) => second || (first && labelOf(first)));
  const labels = pairs.map(fieldLabel).filter((label) => label !== undefined);
  if (2 * labels.length <= pairs.length || new Set(labels).size < labels.length) return false;
  if (pairs.every(({ sample: [first] }) => first && isLabelElement(first))) return true;
  // Names with an amount each are a list. Its first row may be a heading.
  const patterns = pairs.map(({ sample }) => numbersIn(sample.map(({ text }) => text).join(" ")));
  const [pattern, ...others] = patterns.slice(patterns[0] === "" ? 1 : 0);
  return !pattern || others.length === 0 || others.some((other) => other !== pattern);
}

function fieldLabel({ tag, children, sample }: Block): string | undefined {
  const [first, , third] = sample;
  if (!first) return undefined;
  const isPair = tag === "tr" ? children.length === 2 : sample.length === 2;
  // In a wider row, a lone `th` is the row's name.
  if (first.tag === "th" && !isPair && third?.tag !== "th") return undefined;
  const mayBeLabel = isPair && !/^(li|article)$/.test(tag) && !/^(a|h\d)$/.test(first.tag);
  return labelOf(first) ?? (mayBeLabel && /^\D{1,40}$/.test(first.text) ? first.text : undefined);
}

/** The label that a value is or begins with, where its element or a colon says so. */
function labelOf(value: Sampled): string | undefined {
  if (isLabelElement(value) && /^\D{1,40}$/.test(value.text)) return value.text;
  return /^(a|h\d)$/.test(value.tag) ? undefined : /^[^\d:]{1,40}:/.exec(value.text)?.[0];
}

function isLabelElement({ tag, kind = "" }: Sampled): boolean {
  return /^(label|dt|th)$/.test(tag) || /label$/i.test(kind);
}

/** The pattern of a text's numbers, such as "9 9.9" for a count and an amount. */
function numbersIn(text: string): string {
  const numbers = text.slice(0, 200).match(/\d(?:[\d.,/:-]*\d)?/g) ?? [];
  return numbers.map((number) => number.replace(/[.,]\d{3}(?!\d)/g, "").replace(/\d+/g, "9")).join(" ");
}
