import { count, escapeControls } from "../../task/text.js";
import type { Checked } from "../tables.js";
import { Sheet, valueCells } from "./sheet.js";

/** A column of the wrong type has a problem in every row, and a page cannot list 100,000. */
const PROBLEMS_SHOWN = 1000;

/** What the check of a table has found. */
export function Findings({ problems, total, first, leftOut, columns, changes }: Checked) {
  if (problems.length > 0) {
    return (
      <section class="banner bad problems" aria-label="Problems" tabIndex={0}>
        <h2>{count(problems.length, "problem")} to mend before anything runs</h2>
        <ul>
          {problems.slice(0, PROBLEMS_SHOWN).map((problem, at) => (
            <li key={at}>{escapeControls(problem)}</li>
          ))}
          {problems.length > PROBLEMS_SHOWN && <li>And {problems.length - PROBLEMS_SHOWN} more.</li>}
        </ul>
      </section>
    );
  }
  const unused = columns.flatMap(({ title, use }) => (use ? [] : title));
  return (
    <section class="form" aria-label="Preview">
      <div class="banner good problems">
        <h2>
          {count(total, "row")}, and nothing wrong with {total === 1 ? "it" : "them"}
        </h2>
        {unused.length > 0 && <p>The task does not use {escapeControls(unused.join(", "))}.</p>}
        {leftOut.map((sentence) => (
          <p key={sentence}>{escapeControls(sentence)}</p>
        ))}
        {changes && (
          <p>
            A start saves this as the task "{escapeControls(changes)}", in place of the one that is saved.
          </p>
        )}
      </div>
      <Sheet
        label="The first rows, as they are read"
        rows={first.map((row) => [{ name: "Row", content: row.row, kind: "number" }, ...valueCells(row)])}
      />
      {total > first.length && <p class="muted">And {count(total - first.length, "more row")}.</p>}
    </section>
  );
}
