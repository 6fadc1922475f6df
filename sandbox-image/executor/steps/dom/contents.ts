import type { Control, createControls, isSecret } from "./controls.js";
import type { DataTable } from "./data-table.js";
import type { Names } from "./names.js";

export type Content =
  | { kind: "text" | "heading" | "alert"; text: string; caption?: string }
  | ({ kind: "control" | "link" } & Control)
  | { kind: "table"; headings: string[]; rowCount: number }
  | { kind: "row"; number: number; cells: string[] }
  | { kind: "frame" };

export interface Contents {
  /** An item that has an `element` needs a target. */
  items: { content: Content; element?: Element; isInTable: boolean }[];
  /** How many items of each kind were dropped because no outline has room for them. */
  omitted: Partial<Record<Content["kind"], number>>;
}

interface Readers {
  names: Names;
  controlOf: ReturnType<typeof createControls>;
  tableOf(element: Element): DataTable | undefined;
  isSecret: typeof isSecret;
  isStable(id: string): boolean;
}

/** What a person sees in these elements, in the order of the document. */
export function listContents(starts: Element[], readers: Readers): Contents {
  const { names } = readers;
  const MAX_ITEMS = {
    text: 400,
    heading: 100,
    alert: 20,
    control: 300,
    link: 250,
    table: 30,
    row: 150,
    frame: 30,
  };
  const LAST_BUTTONS = 5;
  const HEADING = "h1, h2, h3, h4, h5, h6, legend, [role=heading]";
  const ALERT =
    "[role=alert], [role=status], :is(div, p, span, ul):is([class*=error i], [id*=error i], [class*=flash i], [class~=alert])";
  const CONTROL =
    "a[href], button, input:not([type=hidden]), select, textarea, table, iframe, [role], [tabindex]";
  const SKIPPED = "script, style, noscript, template, select, textarea, svg, canvas, video, audio, object";

  /** Where the walk is. `given` means inside a control or a row, whose text has been listed already. */
  interface Place {
    block: Element;
    kind: "text" | "heading" | "given";
    hasPointer: boolean;
    isInTable: boolean;
  }
  const contents: Contents = { items: [], omitted: {} };
  const counts: Contents["omitted"] = {};
  const lateButtons: Contents["items"] = [];
  let words = "";
  let hasClickableCell = false;

  function add(content: Content, { isInTable }: Place, element?: Element): void {
    const { kind } = content;
    counts[kind] = (counts[kind] ?? 0) + 1;
    const item = { content, element, isInTable };
    if (counts[kind] <= MAX_ITEMS[kind]) return void contents.items.push(item);
    // The last buttons are kept beyond the limit, since a form's buttons come after its fields, however many those are.
    if (kind === "control" && content.type === "button") {
      contents.items.push(item);
      const dropped = lateButtons.push(item) > LAST_BUTTONS && lateButtons.shift();
      if (!dropped) return;
      contents.items.splice(contents.items.indexOf(dropped), 1);
    }
    contents.omitted[kind] = (contents.omitted[kind] ?? 0) + 1;
  }

  function endText(place: Place): void {
    const [text, { kind, block }] = [names.plain(words), place];
    words = "";
    if (kind === "given" || !/[\p{L}\p{N}]/u.test(text)) return;
    const last = contents.items.at(-1)?.content;
    const caption =
      last?.kind === "text" && last.text.endsWith(":") && !text.endsWith(":") ? last.text : undefined;
    // Such a text may be a value for a step to read or expect, so it gets a target that does not depend on its content.
    const isValue = (caption !== undefined || readers.isStable(block.id)) && names.textOf(block) === text;
    add({ kind, text: text.slice(0, 1000), caption }, place, isValue ? block : undefined);
  }

  function addTable(table: Element, { headings, rowCount, headers, rows }: DataTable, outer: Place): void {
    const place: Place = { ...outer, kind: "given", isInTable: true };
    const secrets = [...table.querySelectorAll("input")].filter((one) => one.value && readers.isSecret(one));
    const safe = (cells: string[]) =>
      cells.map((cell) => (secrets.some(({ value }) => value === cell) ? "" : cell.slice(0, 300)));
    for (const caption of table.querySelectorAll(":scope > caption")) visit(caption, outer);
    add({ kind: "table", headings: safe(headings), rowCount }, outer, table);
    // Links among the headings are skipped, since they only sort the list.
    for (const control of headers.flatMap((row) => [...row.querySelectorAll("input, select, button")]))
      visit(control, place);
    for (const { element, number, cells } of rows) {
      hasClickableCell = false;
      add({ kind: "row", number, cells: safe(cells) }, place);
      visit(element, { ...place, hasPointer: getComputedStyle(element).cursor === "pointer" });
    }
  }

  function visit(element: Element, outer: Place): void {
    const { display, cursor } = getComputedStyle(element);
    if (display !== "contents" && !element.checkVisibility()) {
      // A file input is often hidden behind a button.
      const FILE = "input[type=file]";
      for (const input of element.matches(FILE) ? [element] : element.querySelectorAll(FILE)) {
        const control = readers.controlOf(input, false);
        if (control) add({ kind: "control", ...control }, outer, input);
      }
      return;
    }
    const isVisible = names.isVisible(element);
    const hasPointer = cursor === "pointer";
    const labelled = element instanceof HTMLLabelElement ? element.control : null;
    const isCaption = labelled !== null && names.isVisible(labelled);
    const looksClickable = (hasPointer && !outer.hasPointer) || element.hasAttribute("onclick");
    // If all the cells of a row are clickable, only the first is listed.
    const isRepeat = outer.isInTable && hasClickableCell && names.textOf(element) !== "";
    const isClickable =
      looksClickable &&
      !isRepeat &&
      !isCaption &&
      !element.querySelector(CONTROL) &&
      names.textOf(element).length < 200;
    const control =
      isVisible || element.matches("[type=file]") ? readers.controlOf(element, isClickable) : undefined;
    const table = isVisible ? readers.tableOf(element) : undefined;
    const isFrame = isVisible && element.matches("iframe, frame");
    const isAlert =
      outer.kind === "text" &&
      element.matches(ALERT) &&
      !control &&
      isVisible &&
      !element.querySelector("input, select") &&
      names.textOf(element).length < 1000;
    const isInline = /^(inline|contents)/.test(display) && element.localName !== "br";

    const isApart =
      control || table || isFrame || isAlert || isCaption || readers.isStable(element.id) || !isInline;
    if (isApart) endText(outer);
    else if (display !== "inline") words += " ";

    if (table) return addTable(element, table, outer);
    if (isAlert && element instanceof HTMLElement && element.innerText.trim())
      add({ kind: "alert", text: element.innerText }, outer, element);
    if (isFrame) return add({ kind: "frame" }, outer, element);
    if (control) add({ kind: control.type === "link" ? "link" : "control", ...control }, outer, element);
    if (control?.type === "clickable" && control.caption) hasClickableCell = true;
    if (element.matches(SKIPPED) || control?.type === "editor") return;

    const isHeading = outer.kind === "text" && element.matches(HEADING);
    const place: Place = {
      block: isApart ? element : outer.block,
      kind: control || isCaption || isAlert ? "given" : isHeading ? "heading" : outer.kind,
      // If a clickable box is not listed as a whole, its children are listed instead.
      hasPointer:
        Boolean(control) || isCaption || (outer.hasPointer && (hasPointer || outer.kind === "given")),
      isInTable: outer.isInTable,
    };
    const showsText =
      getComputedStyle(element).visibility === "visible" && !element.matches("details:not([open])");
    for (const node of names.childrenOf(element)) {
      if (node instanceof Element) visit(node, place);
      else if (node instanceof Text && showsText) words += node.data;
    }
    if (isApart) endText(place);
  }

  for (const block of starts) {
    const place: Place = { block, kind: "text", hasPointer: false, isInTable: false };
    visit(block, place);
    endText(place);
  }
  return contents;
}
