import type { Element } from "./visible.js";

/** A part of a page that stands by itself: either one value with its `text`, or the blocks within it. */
export interface Block extends Omit<Element, "children" | "inline"> {
  text?: string;
  children: Block[];
  /** Its first few values, which are enough to tell whether it is like its neighbour. */
  sample: Sampled[];
}

export interface Sampled {
  text: string;
  /** The tag and the class of the element that the text is in. */
  tag: string;
  kind?: string | undefined;
}

const SAMPLE_SIZE = 16;

/** These mark a part of a value, as a search marks its hit. */
const WITHIN_VALUE = /^(mark|em|sup|sub)$/;

/** Where one of these repeats, each begins a section that has no element of its own. */
const OPENS_SECTION = /^(h[1-6]|dt|hr)$/;

/** Joins the text that reads as one value, such as `DT-<mark>114</mark>`, and separates all other text. */
export function blockOf({ children: nodes, inline: _, ...element }: Element): Block {
  const children: Block[] = [];
  let line: (Element | string)[] = [];
  let lineCount = 0;
  const endLine = (atBreak: boolean) => {
    const values = valuesIn(line, element);
    if (offersChoices(line)) for (const value of values) value.use = "controls";
    line = [];
    if (atBreak) lineCount++;
    if (lineCount > 0 && values.length > 0) children.push(around(values, { tag: "line" }));
    else for (const value of values) children.push(value);
  };
  for (const node of nodes) {
    if (typeof node === "string" || isText(node)) line.push(node);
    else {
      endLine(node.tag === "br");
      if (node.tag !== "br") children.push(blockOf(node));
    }
  }
  endLine(false);
  // Styled as buttons, such links are blocks.
  const links = children.filter(({ tag, sample }) => tag === "a" && sample.length === 1);
  if (links.length > 1) for (const link of links) link.use = "controls";
  return around(inSections(children), element);
}

function around(children: Block[], element: Pick<Block, "tag" | "kind" | "use">): Block {
  const sample = children.slice(0, SAMPLE_SIZE).flatMap((child) => child.sample);
  return { ...element, children, sample: sample.slice(0, SAMPLE_SIZE) };
}

/** Whether it holds only running text. One that wraps several values, as a link around a card does, is a block. */
function isText({ inline, tag, use, children }: Element): boolean {
  if (!inline || use || tag === "label") return false;
  const inner = children.filter((child) => typeof child !== "string");
  return inner.every(isText) && !children.some((_, index) => beginsValue(children, index));
}

/** A run of links with no words between them offers choices, as a dropdown does. */
function offersChoices(line: (Element | string)[]): boolean {
  const worded = line.filter((node) => /[\p{L}\d]/u.test(textOf(node)));
  const areLinks = worded.map((node) => typeof node === "object" && node.tag === "a");
  return areLinks.some((isLink, index) => isLink && areLinks[index + 1]);
}

function valuesIn(line: (Element | string)[], parent: Pick<Element, "tag" | "kind">): Block[] {
  const runs: (Element | string)[][] = [];
  for (const [index, node] of line.entries()) {
    if (index === 0 || beginsValue(line, index)) runs.push([]);
    runs.at(-1)?.push(node);
  }
  return runs.flatMap((run) => {
    const text = run.map(textOf).join("").trim();
    const [first, ...others] = run.filter((node) => typeof node !== "string" || node.trim() !== "");
    const { tag, kind } = typeof first === "object" && others.length === 0 ? first : parent;
    return text === "" ? [] : [{ tag, kind, text, children: [], sample: [{ text, tag, kind }] }];
  });
}

/** Two elements with no words between them are two values, unless a sign or a point joins them. */
function beginsValue(line: (Element | string)[], index: number): boolean {
  const [node, last] = [line[index], line[index - 1]];
  const spaced = typeof last === "string" && last.trim() === "";
  const before = spaced ? line[index - 2] : last;
  if (typeof node !== "object" || typeof before !== "object") return false;
  if (WITHIN_VALUE.test(node.tag) || WITHIN_VALUE.test(before.tag)) return false;
  return spaced || !/[-−./,(\p{Sc}]/u.test(textOf(before).slice(-1) + textOf(node).charAt(0));
}

function textOf(node: Element | string): string {
  return typeof node === "string" ? node : node.children.map(textOf).join("");
}

function inSections(blocks: Block[]): Block[] {
  const openers = blocks.map(({ tag, text }) => (text === undefined && OPENS_SECTION.test(tag) ? tag : ""));
  const repeated = [...new Set(openers)].find(
    (tag) => tag && openers.indexOf(tag) < openers.lastIndexOf(tag),
  );
  if (!repeated) return blocks;
  // An `hr` stands between sections, so there is also a section before the first one.
  const start = repeated === "hr" ? 0 : openers.indexOf(repeated);
  const sections: Block[][] = [];
  for (const [index, block] of blocks.entries()) {
    if (index === start || openers[index] === repeated) sections.push([]);
    sections.at(-1)?.push(block);
  }
  return [...blocks.slice(0, start), ...sections.map((section) => around(section, { tag: "section" }))];
}
