import { plainName } from "../../tables/grid.js";
import type { ColumnOutline } from "../../tables/outline.js";
import { escapeControls } from "../../task/text.js";
import type { TaskFields } from "../task-fields.js";
import { LABELS } from "../wording.js";

const TYPES = [
  "text",
  "file",
  "number",
  "number 1,234.56",
  "number 1.234,56",
  "date",
  "date DD.MM.YYYY",
  "date DD/MM/YYYY",
  "date MM/DD/YYYY",
];

interface Editing {
  task: TaskFields;
  edit: (fields: Partial<TaskFields>) => void;
}

/** The file's columns. Without a `task` to edit, it shows what a task file makes of them. */
export function Columns({
  columns,
  task,
  edit,
}: { columns: ColumnOutline[]; task?: TaskFields } & Pick<Editing, "edit">) {
  const titled = columns.map(({ title }) => plainName(title));
  const named = task
    ? [...task.table.key, ...task.table.lines, ...Object.keys(task.table.types), ...task.optional]
    : [];
  // Columns that the task names but this table lacks are listed too, so that their settings can be cleared.
  const missing = [...new Set(named)].filter((name) => !titled.includes(plainName(name)));
  if (columns.length === 0) return null;
  const all: ColumnOutline[] = [
    ...columns,
    ...missing.map((title) => ({ title, example: "(not in this table)" })),
  ];
  return (
    <section>
      <h2>
        {LABELS.table}{" "}
        <small>
          The key names a row. Rows with the same key are one record, and differ only in its lines
        </small>
      </h2>
      <div class="card sheet">
        <table aria-label={LABELS.table}>
          <thead>
            <tr>
              {["Column", "First cell", "Type", "Role"].map((title) => (
                <th key={title}>{title}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {all.map(({ title, example, use }, at) => (
              <tr key={at}>
                <td data-name="Column">
                  <strong>{escapeControls(title)}</strong>
                </td>
                <td data-name="First cell" class="cell">
                  {escapeControls(example)}
                </td>
                {task ? (
                  <Choices title={title} name={use?.name ?? title.toLowerCase()} task={task} edit={edit} />
                ) : (
                  <>
                    <td data-name="Type">{use?.type}</td>
                    <td data-name="Role">
                      {!use ? "Not used" : use.isKey ? "Key" : use.inLine ? "Line" : "Value"}
                    </td>
                  </>
                )}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </section>
  );
}

function Choices({
  title,
  name,
  task: { table, optional },
  edit,
}: { title: string; name: string } & Editing) {
  const isThis = (other: string) => plainName(other) === plainName(name);
  /** A list that already has the column is left unchanged, since the rows' ids and the routine depend on its order and spelling. */
  const listed = (names: string[], is: boolean) =>
    is ? (names.some(isThis) ? names : [...names, name]) : names.filter((other) => !isThis(other));
  const type = Object.entries(table.types).find(([other]) => isThis(other))?.[1] ?? "text";
  const role = table.key.some(isThis) ? "Key" : table.lines.some(isThis) ? "Line" : "Value";

  function setType(next: string): void {
    const others = Object.entries(table.types).filter(([other]) => !isThis(other));
    edit({
      table: { ...table, types: Object.fromEntries(next === "text" ? others : [...others, [name, next]]) },
    });
  }
  const setRole = (next: string) =>
    edit({
      table: {
        ...table,
        key: listed(table.key, next === "Key"),
        lines: listed(table.lines, next === "Line"),
      },
    });

  return (
    <>
      <td data-name="Type">
        <Choice
          label={`Type of ${title}`}
          options={[...new Set([...TYPES, type])]}
          value={type}
          onChoose={setType}
        />
      </td>
      <td data-name="Role">
        <div class="controls">
          <Choice
            label={`Role of ${title}`}
            options={["Value", "Key", "Line"]}
            value={role}
            onChoose={setRole}
          />
          <label class="check">
            <input
              type="checkbox"
              aria-label={escapeControls(`${title} may be empty`)}
              checked={optional.some(isThis)}
              onChange={({ currentTarget }) => edit({ optional: listed(optional, currentTarget.checked) })}
            />
            may be empty
          </label>
        </div>
      </td>
    </>
  );
}

function Choice({
  label,
  options,
  value,
  onChoose,
}: {
  label: string;
  options: string[];
  value: string;
  onChoose: (value: string) => void;
}) {
  return (
    <select
      aria-label={escapeControls(label)}
      value={value}
      onChange={({ currentTarget }) => onChoose(currentTarget.value)}
    >
      {options.map((option) => (
        <option key={option}>{option}</option>
      ))}
    </select>
  );
}
