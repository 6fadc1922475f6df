import { posix } from "node:path";
import type { Table, TableOptions } from "../task/batch.js";
import { didYouMean, InputError } from "../task/errors.js";
import type { Spec } from "../task/spec.js";
import { inputVariables, placeholders } from "../task/template.js";
import { refuseUnusedInputs } from "../task/unused-inputs.js";
import { plainName } from "./grid.js";
import { parseType, readColumn, type TypedColumn } from "./types.js";

/** A column that a template of a routine or of a look-up names. */
export interface ColumnUse {
  name: string;
  /** Whether the template writes it as `line.NAME`. */
  inLine: boolean;
  /** Where the template is, such as `r.yaml:12`. */
  place: string;
}

export interface Column extends TypedColumn {
  /** Each way in which the task writes the column's name. A row has its value under all of them. */
  names: string[];
  inLine: boolean;
  /** Whether the column's cells may be empty. */
  optional: boolean;
  /** Where a routine or a look-up first names the column. */
  place?: string;
  /** The value that `--input` gives for a key column. The table then need not have that column. */
  given?: string;
}

/** What a task needs of a table. */
export interface Wanted {
  columns: Column[];
  key: Column[];
  /** The names that the task's templates and commands take from a row. */
  inputs: string[];
  /** The inputs that identify a row if there is no key. */
  naming: string[];
  /** The values of `--input`, read by their types. */
  shared: Record<string, string>;
  /** The paths that `--input` gives for the type `file`. */
  sharedFiles: string[];
  types: Table["types"];
}

const sameName = (name: string) => (other: string) => plainName(name) === plainName(other);

/** The names by which the header is found. */
export function headerNames({ columns }: Wanted): string[] {
  return columns.filter(({ given }) => given === undefined).map(({ name }) => name);
}

/** Throws an `InputError` where the task, the options and the uses do not fit together. */
export function requirementsOf(spec: Spec, options: TableOptions, uses: ColumnUse[]): Wanted {
  const { key: taskKey = [], lines = [], types = {} } = spec.table ?? {};
  const { inputs: given = {} } = options;
  const override = [options.key ?? []].flat();
  const keyNames = override.length > 0 ? override : taskKey;
  const isLine = (name: string) => lines.some(sameName(name));
  const isColumn = (name: string) => name !== "lines" || lines.length === 0;
  const entryOf = (entries: Record<string, string>, name: string) =>
    Object.entries(entries).find(([other]) => sameName(name)(other))?.[1];
  const typed = (name: string) => parseType(name, entryOf(types, name));

  const named = namedBy(spec, given, isLine).filter(isColumn);
  refuseMisplacedLines(lines, { key: keyNames, named, given: Object.keys(given), uses });
  // A routine and the table's layout may write a column's name in any case and spacing.
  const inLayout = [...uses.map(({ name }) => name), ...keyNames, ...Object.keys(types)];
  const alike = Object.keys(given).filter((name) => inLayout.some(sameName(name)));
  refuseUnusedInputs(spec, Object.keys(given), [...inLayout, ...alike]);
  const outsideLines = uses.filter(({ name, inLine }) => !inLine && isColumn(name)).map(({ name }) => name);
  const notGiven = (name: string) => entryOf(given, name) === undefined;
  const inputs = [...new Set([...named, ...outsideLines.filter(notGiven)])];
  const names = [
    ...new Set([...inputs, ...lines, ...uses.filter(({ inLine }) => inLine).map(({ name }) => name)]),
  ];
  for (const name of [...keyNames, ...Object.keys(types).filter(notGiven)]) {
    if (!names.some(sameName(name))) names.push(Object.keys(given).find(sameName(name)) ?? name);
  }

  const columns = names
    .filter((name) => names.find(sameName(name)) === name)
    .map(
      (name): Column => ({
        ...typed(name),
        names: names.filter(sameName(name)),
        inLine: isLine(name),
        optional: entryOf(spec.inputs, name) === "" && !keyNames.some(sameName(name)),
        place: uses.find((use) => sameName(name)(use.name))?.place,
        given: Object.hasOwn(given, name) ? given[name] : undefined,
      }),
    );
  if (inputs.length === 0 && !columns.some(({ inLine, type }) => inLine || type === "file")) {
    throw new InputError("The task takes nothing from a row. Put a {{column}} of the table into its goal.");
  }

  const sharedNames = new Set([
    ...Object.keys(given),
    ...outsideLines.filter((name) => !inputs.includes(name)),
  ]);
  const shared = [...sharedNames].map((name) => {
    const text = (Object.hasOwn(given, name) ? given[name] : entryOf(given, name)) ?? "";
    const [value = ""] = readColumn(typed(name), [text], () => "--input");
    return { ...typed(name), value };
  });
  const allTypes = [...names, ...sharedNames].map(typed).filter(({ type }) => type !== "text");
  return {
    columns,
    key: [...new Set(keyNames.flatMap((name) => columns.filter((column) => sameName(name)(column.name))))],
    inputs,
    // The task's own placeholders come first, so that a row keeps its id when the task gains a routine or a type.
    naming: named.length > 0 ? named : columns.map(({ name }) => name),
    shared: Object.fromEntries(shared.map(({ name, type, value }) => [name, inputValue(type, value)])),
    sharedFiles: shared.filter(({ type, value }) => type === "file" && value).map(({ value }) => value),
    types: Object.fromEntries(allTypes.map(({ name, type }) => [name, type])),
  };
}

/** A file is known in ~/work by its base name. */
export function inputValue(type: Column["type"], value: string): string {
  return type === "file" ? posix.basename(value) : value;
}

/**
 * The columns that the task names. A default in the task file never replaces a column, since it is often an example and
 * would go into every row.
 */
function namedBy(spec: Spec, given: Record<string, string>, isLine: (name: string) => boolean): string[] {
  // A line's column has a default only to say that its cells may be empty.
  const named = [...placeholders(spec).inputs, ...Object.keys(spec.inputs).filter((name) => !isLine(name))];
  const known = inputVariables({ ...Object.fromEntries(named.map((name) => [name, ""])), ...given });
  const inCommands = spec.checks
    .flatMap((check) => ("run" in check ? [...check.run.matchAll(/\$\{?(INPUT_(\w+))/g)] : []))
    .flatMap(([, variable = "", name = ""]) => (variable in known ? [] : [name.toLowerCase()]));
  return [...new Set([...named, ...inCommands])].filter((name) => !Object.hasOwn(given, name));
}

/** A line's column has many values in one record, so it cannot stand where one value is needed. */
function refuseMisplacedLines(
  lines: string[],
  { key, named, given, uses }: { key: string[]; named: string[]; given: string[]; uses: ColumnUse[] },
): void {
  const isLine = (name: string) => lines.some(sameName(name));
  if (lines.length > 0 && key.length === 0) {
    throw new InputError(
      "table.lines needs a key, which says what rows are one record. Add table.key, or pass --key.",
    );
  }
  const inKey = key.find(isLine);
  if (inKey) throw new InputError(`"${inKey}" is in both the key and table.lines. Take it out of one.`);
  const plain = named.find(isLine);
  if (plain) {
    throw new InputError(
      `The task uses {{${plain}}}, which has a value for each line. Use {{lines}}, or take it out of table.lines.`,
    );
  }
  const shared = given.find(isLine);
  if (shared) throw new InputError(`--input cannot give "${shared}", which is among table.lines.`);

  const use = uses.find(({ name, inLine }) => inLine !== isLine(name));
  if (!use) return;
  const { name, inLine, place } = use;
  throw new InputError(
    inLine
      ? `${place}: line.${name} is not among table.lines.${didYouMean(name, lines) || " The task has none."}`
      : `${place}: "${name}" has a value for each line. Write line.${name}, inside "each: lines".`,
  );
}
