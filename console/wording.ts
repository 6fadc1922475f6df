// What the console's forms call things. The page and the server both use it, so that an error names a field as its label does.
import type { z } from "zod";

export const LABELS = {
  name: "Name",
  goal: "Goal",
  open: "Open first",
  allow: "Other hosts that it may reach",
  except: "Requests that never wait",
  taskFile: "Task file",
  inputs: "Inputs",
  files: "Files",
  table: "Columns",
  sheet: "Sheet",
  encoding: "Encoding",
  parallel: "Desktops",
  usd: "Budget in dollars",
  redo: "Rows to enter again",
  retryFailed: "Run rows that failed earlier",
  allowTwins: "Run rows that look like earlier ones",
  note: "Note",
} as const;

const quoted = (field: keyof typeof LABELS) => `"${LABELS[field]}"`;

/** The library names an option as the command line or a task file does. Each of these has a control in a form. */
const CONTROLS: [option: RegExp, control: string][] = [
  [/(?:with )?--input ([^=\n]+=…)(?: or add it to "inputs")?/g, `$1 under ${quoted("inputs")}`],
  [/--input\b/g, quoted("inputs")],
  [/--key\b|\btable\.key\b/g, 'the role "Key"'],
  [/\btable\.lines\b/g, 'the columns with the role "Line"'],
  [/\btable\.types\b/g, quoted("table")],
  [/--encoding ([\w-]+\d\w*)/g, `$1 under ${quoted("encoding")}`],
  [/--encoding\b/g, quoted("encoding")],
  [/--sheet\b/g, quoted("sheet")],
  [/--parallel\b/g, `a number of ${quoted("parallel")} above 1`],
  [/--redo\b|--again\b/g, quoted("redo")],
  [/--retry-failed\b/g, quoted("retryFailed")],
  [/--allow-twins\b/g, quoted("allowTwins")],
  [/--dry-run\b/g, '"Dry run"'],
  [/(?<=with )--limit 1\b/g, '"Try one row"'],
  [/--limit (\d+)/g, "this batch's limit of $1"],
];

export function inFormWords(message: string): string {
  return CONTROLS.reduce((text, [option, control]) => text.replace(option, control), message);
}

/** One sentence about a field, under its label where it has one. */
export function describeIssue(issue: z.core.$ZodIssue): string {
  const inner =
    issue.code === "invalid_union" && issue.errors.flat().find(({ code }) => code !== "invalid_type");
  if (inner) return describeIssue({ ...inner, path: [...issue.path, ...inner.path] });
  const labels: Record<string, string | undefined> = LABELS;
  const names = issue.path.filter((part) => typeof part === "string");
  const field = `"${names.map((name) => labels[name]).findLast(Boolean) ?? (names.join(".") || "The request")}"`;
  if (issue.code === "too_big")
    return `${field} takes at most ${issue.maximum}${issue.origin === "string" ? " characters" : ""}.`;
  if (issue.code === "too_small")
    return issue.origin === "string"
      ? `${field} must be filled in.`
      : `${field} must be ${issue.inclusive ? "at least" : "above"} ${issue.minimum}.`;
  return `${field} is not valid: ${issue.message.replace(/^Invalid \w+: |\.$/g, "")}.`;
}
