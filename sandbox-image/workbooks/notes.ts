import { pairUp } from "./lists.js";
import { discard, mergeSetting, outlineOf, type Part } from "./parts.js";
import { addressOf, parseRange, placeOf } from "./references.js";
import { SHEET_ORDER } from "./sheet.js";
import type { Styles } from "./styles.js";
import { linkIdOf, type Versions } from "./workbook.js";
import { all, descendants, first } from "./xml.js";

const linkOf = ({ book, path }: Part) => book.package.links(path, "comments")[0];

function notesOf(part: Part) {
  const path = linkOf(part)?.path;
  const nodes = path ? all(part.book.package.xml(path), "commentList", "comment") : [];
  return nodes.map((node) => ({ ...outlineOf(part, node), cell: node.attributes.ref ?? "" }));
}

/**
 * Notes follow their cells. A sheet's notes and their boxes are two parts that belong together, so where the task has
 * added, changed or deleted one, both are taken as Calc has saved them. Returns whether they were.
 */
export function mergeNotes({ original, base, saved }: Versions<Part>, styles: Styles): boolean {
  const [before, now] = [notesOf(base), notesOf(saved)];
  const pairs = pairUp(before, now);
  if (pairs.size === Math.max(before.length, now.length)) {
    const moves = [...pairs]
      .map(([from, to]) => [from.cell, to.cell] as const)
      .filter(([from, to]) => from !== to);
    if (moves.length > 0) moveNotes(original, new Map(moves));
    return false;
  }
  const [zip, link] = [original.book.package, linkOf(saved)];
  zip.unlink(original.path, linkOf(original)?.id);
  if (link) zip.copyLink(original.path, saved.book.package, link);
  discard(original, original.root, first(original.root, "legacyDrawing"));
  const roots = { original: original.root, base: undefined, saved: saved.root };
  mergeSetting({ original, base, saved }, roots, "legacyDrawing", SHEET_ORDER, styles);
  return true;
}

function moveNotes({ book: { package: zip }, path, root }: Part, moves: Map<string, string>): void {
  const lists = [...zip.targets(path, "comments"), ...zip.targets(path, "threadedComment")];
  for (const { attributes } of lists.flatMap((list) => descendants(zip.xml(list))))
    attributes.ref &&= moves.get(attributes.ref) ?? attributes.ref;

  // The boxes are VML, which Excel does not always write as well-formed XML. It counts rows and columns from 0.
  const boxes = zip.link(path, linkIdOf(first(root, "legacyDrawing")))?.path;
  if (!boxes) return;
  const move = (box: string) => {
    const [row = 0, column = 0] = ["Row", "Column"].map((name) =>
      Number(new RegExp(`:${name}>(\\d+)`).exec(box)?.[1]),
    );
    const to = Number.isNaN(row + column) ? undefined : moves.get(addressOf(placeOf(row + 1, column + 1)));
    if (!to) return box;
    const { top, left } = parseRange(to);
    // An anchor is a column, a row and their offsets, for two corners.
    const steps = [left - 1 - column, 0, top - 1 - row, 0];
    const shift = (anchor: string) =>
      anchor
        .split(",")
        .map((number, index) => Math.max(0, Number(number) + (steps[index % 4] ?? 0)))
        .join(", ");
    return box
      .replace(/(?<=:Row>)\d+/, String(top - 1))
      .replace(/(?<=:Column>)\d+/, String(left - 1))
      .replace(/(?<=<\w+:Anchor>)[^<]+/, shift);
  };
  zip.write(
    boxes,
    zip
      .text(boxes)
      .replace(/^<\?xml.*?\?>/, "")
      .replace(/<\w+:ClientData[\s\S]*?ClientData>/g, move),
  );
}
