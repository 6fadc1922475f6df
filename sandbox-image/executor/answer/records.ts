import type { ShownRecord, ShownValue } from "../../protocol.js";
import { type Block, blockOf } from "./blocks.js";
import { listsAmong } from "./lists.js";
import type { Element } from "./visible.js";

/** A longer heading is not used as a column's name, since it would be repeated for every row. */
const NAME_LENGTH = 40;

/** Where in the page a block is. */
interface Place extends Omit<ShownValue, "text"> {
  record: number;
  /** Within a form that saves, this collects the values of its fields. */
  fields?: ShownValue[];
  inField?: boolean;
}

/** Sorts a page's values into records: the page itself, and each item of each list in it. */
export function recordsOf(root: Element): ShownRecord[] {
  const records: ShownRecord[] = [{ list: 0, values: [] }];

  function add(block: Block, outer: Place): void {
    const place = { ...outer };
    if (block.use === "controls") place.local = true;
    if (block.use === "field") place.inField = true;
    if (block.text !== undefined) addValue(block.text, place);
    else if (block.use === "saves") addForm(block, place);
    else if (block.tag === "table") addTable(block, place);
    else addAll(block.children, listsAmong(block.children), place);
  }

  function addValue(text: string, { record, name, local, inField, fields }: Place): void {
    const value = { text, name, local: local || inField };
    records[record]?.values.push(value);
    if (inField && !local) fields?.push(value);
  }

  /** Fields belong only to the lines in their own form. Other fields filter the list or add to it. */
  function addForm({ children }: Block, place: Place): void {
    const [before, fields]: [number, ShownValue[]] = [records.length, []];
    addAll(children, listsAmong(children), { ...place, fields });
    if (records.length > before) for (const field of fields) field.local = undefined;
  }

  function addTable(table: Block, place: Place): void {
    const { heads, rows, others } = partsOf(table);
    const headings = heads.at(-1)?.children.map(({ sample }) => sample[0]?.text);
    const lists = headings ? [rows] : listsAmong(rows);
    // A heading may hold a column's filter.
    for (const head of heads) add(head, { ...place, local: true });
    addAll([...rows, ...others], lists, place, headings);
  }

  function addAll(blocks: Block[], lists: Block[][], place: Place, headings?: (string | undefined)[]): void {
    const items = new Set(lists.flat());
    for (const block of blocks) if (!items.has(block)) add(block, place);
    for (const members of lists) {
      const list = records.length;
      for (const item of members) {
        const record = records.push({ parent: place.record, list, values: [] }) - 1;
        if (headings?.length !== item.children.length) add(item, { record });
        else
          for (const [column, cell] of item.children.entries()) {
            const name = headings[column];
            add(cell, { record, name: name && name.length <= NAME_LENGTH ? name : undefined });
          }
      }
    }
  }

  add(blockOf(root), { record: 0 });
  return records;
}

/** A table's rows of headings, its other rows, and what is outside both, such as its caption and its totals. */
function partsOf(table: Block) {
  const [heads, rows, others]: [Block[], Block[], Block[]] = [[], [], []];
  const sort = (block: Block, inHead: boolean) => {
    if (block.tag === "tr") {
      const { children: cells } = block;
      const headings = cells.filter(({ tag, sample }) => tag === "th" || sample.length === 0);
      const isHead = inHead || (rows.length === 0 && headings.length === cells.length);
      if (block.sample.length > 0) (!isHead ? rows : cells.length > 1 ? heads : others).push(block);
    } else if (block.text !== undefined || /^(tfoot|caption)$/.test(block.tag)) others.push(block);
    else for (const child of block.children) sort(child, inHead || block.tag === "thead");
  };
  sort(table, false);
  return { heads, rows, others };
}
