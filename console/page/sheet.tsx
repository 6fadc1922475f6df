import type { ComponentChildren } from "preact";
import type { Row } from "../../task/batch.js";
import { escapeControls } from "../../task/text.js";

/** With more columns than this, each row is a block of labelled values. */
const MAX_COLUMNS = 10;

export interface Cell {
  name: string;
  /** A column is hidden if no row has content in it. */
  content: ComponentChildren;
  kind?: "number" | "cell" | "note";
}

export function valueCells({ values, lines }: Pick<Row, "values" | "lines">): Cell[] {
  const cell = (name: string, text: string): Cell => ({
    name: escapeControls(name),
    content: escapeControls(text),
    kind: "cell",
  });
  const line = (cells: Record<string, string>) => Object.values(cells).join(" · ");
  return [
    ...Object.entries(values).map(([name, value]) => cell(name, value)),
    ...(lines?.[0] ? [cell(Object.keys(lines[0]).join(" · "), lines.map(line).join("\n"))] : []),
  ];
}

/** A date or a code would be hard to read where it broke at a hyphen. */
const isShort = (content: ComponentChildren) => typeof content === "string" && /^\S{1,12}$/.test(content);

/** No cell is cut or out of sight, since a person approves what they see here. */
export function Sheet({ label, rows }: { label: string; rows: Cell[][] }) {
  const isShown = (rows[0] ?? []).map(
    ({ kind }, at) => kind === "cell" || rows.some((cells) => cells[at]?.content),
  );
  const shown = rows.map((cells) => cells.filter((_, at) => isShown[at]));
  const [header = []] = shown;
  return (
    <div class={`card sheet ${header.length > MAX_COLUMNS ? "blocks" : ""}`}>
      <table aria-label={label}>
        <thead>
          <tr>
            {header.map(({ name, kind }, at) => (
              <th key={at} class={kind === "number" ? kind : undefined}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((cells, row) => (
            <tr key={row}>
              {cells.map(({ name, content, kind }, at) => (
                <td
                  key={at}
                  class={[kind, isShort(content) && "short"].filter(Boolean).join(" ")}
                  data-name={name}
                >
                  {content}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
