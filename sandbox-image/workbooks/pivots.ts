import { followReferences } from "./lists.js";
import { OFFICE_RELATIONSHIPS } from "./package.js";
import { outlineOf, type Part, partAt } from "./parts.js";
import { each, linkIdOf, type Versions, WORKBOOK_ORDER, type Workbook } from "./workbook.js";
import { all, element, ensure, first, remove } from "./xml.js";

function pivotsOf({ book, path }: Part) {
  return book.package.links(path, "pivotTable").flatMap((link) => {
    if (!link.path) return [];
    const part = partAt(book, link.path);
    const [cache] = book.package.targets(link.path, "pivotCacheDefinition");
    const source = cache && first(book.package.xml(cache), "cacheSource");
    const outlines = [part.root, source || element("")].map((node) => outlineOf(part, node));
    return {
      link,
      name: part.root.attributes.name,
      shape: outlines.map(({ shape }) => shape.replace(/ cacheId=\d+/, "")).join(),
      references: outlines.flatMap(({ references }) => references),
    };
  });
}

/** A pivot table stays as the original has it, unless the task has changed or refreshed it. */
export function mergePivots(parts: Versions<Part>): void {
  const pivots = each(parts, pivotsOf);
  const { book, path } = parts.original;
  for (const name of new Set([...pivots.base, ...pivots.saved].map((pivot) => pivot.name))) {
    const { original, base, saved } = each(pivots, (list) => list.find((pivot) => pivot.name === name));
    const references = each({ original, base, saved }, (pivot) => pivot?.references ?? []);
    if (base?.shape === saved?.shape && followReferences(references)) continue;
    book.package.unlink(path, original?.link.id);
    if (saved) book.package.copyLink(path, parts.saved.book.package, saved.link);
  }
}

/** The workbook lists the caches of its pivot tables, which know them by an id. A cache that none uses any more goes. */
export function listPivotCaches(book: Workbook, usedBefore: string[]): void {
  const zip = book.package;
  const list = ensure(book.root, "pivotCaches", WORKBOOK_ORDER);
  const pathOf = (entry: (typeof list.children)[number]) => zip.link(book.path, linkIdOf(entry))?.path;
  const used = cachesInUse(book);
  for (const entry of all(list, "pivotCache")) {
    const path = pathOf(entry) ?? "";
    if (!usedBefore.includes(path) || used.some(({ cache }) => cache === path)) continue;
    zip.unlink(book.path, linkIdOf(entry));
    remove(list, entry);
  }
  for (const { pivot, cache } of used.filter((each) => !usedBefore.includes(each.cache))) {
    const known = list.children.find((entry) => pathOf(entry) === cache)?.attributes.cacheId;
    const cacheId =
      known ?? String(Math.max(0, ...list.children.map(({ attributes }) => Number(attributes.cacheId))) + 1);
    zip.xml(pivot).attributes.cacheId = cacheId;
    if (known) continue;
    const id = zip.linkTo(book.path, "pivotCacheDefinition", cache);
    list.children.push(element("pivotCache", { cacheId, "xmlns:r": OFFICE_RELATIONSHIPS, "r:id": id }));
  }
  if (list.children.length === 0) remove(book.root, list);
}

export function cachesInUse({ package: zip, sheets }: Workbook): { pivot: string; cache: string }[] {
  const pivots = sheets.flatMap(({ path }) => zip.targets(path, "pivotTable"));
  return pivots.flatMap((pivot) =>
    zip.targets(pivot, "pivotCacheDefinition").map((cache) => ({ pivot, cache })),
  );
}
