export interface Grid {
  headings: string[];
  rows: string[][];
  /** The grid declares more rows than it has rendered. */
  isPartial: boolean;
}

/** The visible rows of a table or an ARIA grid, without those of tables inside it. */
export function readGrid([element]: Element[]): Grid {
  const TABLE = "table, [role=table], [role=grid], [role=treegrid]";
  const HEADING = "thead *, th:not([scope=row]), [role=columnheader]";
  if (!element) return { headings: [], rows: [], isPartial: false };
  // Some lists keep their headings in one table and their rows in another, inside one box.
  const isOwn = (row: Element) => {
    const outer = row.closest(TABLE)?.parentElement?.closest("td, [role=cell], [role=gridcell]");
    return !outer || !element.contains(outer);
  };
  const cellsOf = (row: Element) =>
    row instanceof HTMLTableRowElement
      ? [...row.cells]
      : [...row.querySelectorAll("[role$=cell], [role$=header]")];
  const spread = (cells: Element[], read: (cell: Element) => string) =>
    cells.flatMap((cell) => [
      read(cell),
      ...Array<string>(Math.max(Number(cell.getAttribute("colspan")) - 1, 0)).fill(""),
    ]);

  function shownIn(cell: Element): string {
    const field = cell.querySelector(
      "select, textarea, input:not([type=hidden], [type=checkbox], [type=radio])",
    );
    if (field instanceof HTMLSelectElement && field.checkVisibility())
      return field.selectedOptions[0]?.label ?? "";
    const text = cell instanceof HTMLElement ? cell.innerText : "";
    const isInput = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
    if (!text.trim()) return isInput && field.checkVisibility() ? field.value : "";
    // CSS may have changed the case of what the app has stored.
    const stored = cell.textContent ?? "";
    return (stored.trim().toLowerCase() === text.trim().toLowerCase() ? stored : text).slice(0, 10_000);
  }

  const rows = [...element.querySelectorAll("tr, [role=row]")].filter(
    (row) => isOwn(row) && row.checkVisibility(),
  );
  const isHeader = (row: Element) =>
    cellsOf(row).length > 0 && cellsOf(row).every((cell) => cell.matches(HEADING));
  const [header = rows[0]] = rows.filter(isHeader).toSorted((a, b) => cellsOf(b).length - cellsOf(a).length);
  const counted = element.closest("[aria-rowcount]") ?? element.querySelector("[aria-rowcount]");
  return {
    isPartial: Number(counted?.getAttribute("aria-rowcount")) > rows.length,
    headings: header ? spread(cellsOf(header), shownIn) : [],
    rows: rows.filter((row) => row !== header && !isHeader(row)).map((row) => spread(cellsOf(row), shownIn)),
  };
}

/** Whether a pager's control is enabled. */
export function isEnabled([element]: Element[]): boolean {
  if (!element || element.closest(":disabled, [aria-disabled=true], .disabled")) return false;
  return getComputedStyle(element).pointerEvents !== "none";
}

/**
 * Scrolls a list's last row to the top, which makes an endless list fetch or render more. Returns false if nothing
 * moved.
 */
export function scrollToLastRow([element]: Element[]): boolean {
  const last = [...(element?.querySelectorAll("tr, [role=row]") ?? [])].findLast((row) =>
    row.checkVisibility(),
  );
  const before = last?.getBoundingClientRect().top;
  last?.scrollIntoView({ block: "start", inline: "nearest", behavior: "instant" });
  return last?.getBoundingClientRect().top !== before;
}
