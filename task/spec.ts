import { z } from "zod";
import { MEMBERS, type Size } from "./action.js";
import { HostPattern, RequestRule } from "./hosts.js";
import { LookUp, Routine } from "./routine.js";

export const COMPUTERS = ["computer_toolset_20260801", "computer_20251124", "computer_20250124"] as const;
export const EFFORTS = ["low", "medium", "high", "xhigh", "max"] as const;
export const CONTEXTS = ["append", "prune", "clear"] as const;

const UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** The milliseconds in `90s`, `30m`, `72h` or `7d`; NaN for anything else. */
export function milliseconds(duration: string): number {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?) ?([a-z]+)$/.exec(duration) ?? [];
  return Number(amount) * (UNITS[unit] ?? Number.NaN);
}

const DURATION = "must be a time such as 90s, 30m, 72h or 7d, up to 365d";
export const Duration = z
  .string(DURATION)
  .refine((text) => milliseconds(text) > 0 && milliseconds(text) <= milliseconds("365d"), DURATION);

export function displaySize(display: string): Size {
  const [width = 0, height = 0] = display.split(/\s*[x×]\s*/i).map(Number);
  return { width, height };
}

const Display = z.string().refine((display) => {
  const { width, height } = displaySize(display);
  const [long, short] = [Math.max(width, height), Math.min(width, height)];
  return (
    [width, height].every(Number.isInteger) && long >= 640 && long <= 3840 && short >= 480 && short <= 2160
  );
}, "must be a size such as 1280x800, from 640x480 to 3840x2160");

const text = z.string().trim().min(1, "must not be empty").max(100_000);
const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
export const Name = z.string().regex(/^\w[\w.-]{0,63}$/, "must be up to 64 letters, digits, dots or dashes");

/** A list, or one item written without brackets. */
function list<T extends z.ZodType>(item: T) {
  return z.union([z.array(item).max(1000), item.transform((one) => [one])]);
}

export const Check = z.union(
  [
    z.strictObject({
      run: text.describe(
        "A shell command, run in ~/work, that must exit with 0. Inputs come as $INPUT_NAME.",
      ),
    }),
    z.strictObject({
      http: text.describe("A URL that must answer 2xx to a GET with the browser's cookies."),
      contains: list(scalar).default([]).describe("Text that the answer must hold."),
    }),
    z.strictObject({
      look: text.describe("A statement about the screen, judged by a fresh conversation that can only look."),
    }),
    z.strictObject({ lookUp: LookUp.describe("Steps that must find one record, with the right values.") }),
  ],
  "must hold one of run, http (with contains), look or lookUp",
);
export type Check = z.infer<typeof Check>;

/** `date` and `number` may be followed by the column's format, as in `date DD.MM.YYYY` or `number 1.234,56`. */
const ColumnType = z
  .string()
  .trim()
  .regex(/^(text|file|(date|number)( .+)?)$/, "must be text, date, number or file");

const TableLayout = z.strictObject({
  key: list(text).default([]).describe("The columns that identify a row. --key overrides this."),
  lines: list(text)
    .default([])
    .describe(
      "Rows that share a key are one record. These columns are its lines, and the others must agree.",
    ),
  types: z
    .record(z.string(), ColumnType)
    .default({})
    .describe("Columns of the type date, number or file. Any other stays text."),
});
type TableLayout = z.output<typeof TableLayout>;

export const ActionRule = z.strictObject({
  action: z
    .enum([...MEMBERS, "open", "bash", "edit"])
    .optional()
    .describe("The kind of action."),
  text: z.string().optional().describe("Its keys, text, target or command. * stands for anything."),
  window: z.string().optional().describe("The title of the focused window. * stands for anything."),
});
export type ActionRule = z.infer<typeof ActionRule>;

/**
 * The task file. Parsing its own output changes nothing, so the same schema reads stored tasks. Editors show
 * the descriptions: after a change, `npm run schema` writes task.schema.json again.
 */
export const Spec = z.strictObject({
  name: z.string().trim().min(1).max(100).optional().describe("A short name, which begins the task's id."),
  goal: text.describe("What to do, in plain words. {{name}} stands for an input."),
  inputs: z
    .record(z.string(), scalar)
    .default({})
    .describe("Defaults for {{placeholders}}. --input and a table's columns replace them."),
  open: text
    .optional()
    .describe("A URL, one of files or an app, opened before the first turn. A URL's host is allowed."),
  table: TableLayout.optional().describe("How a batch reads its table."),
  routine: z
    .union([text, Routine])
    .optional()
    .describe("The steps that do a table's rows without the model, or the path of their file."),
  files: list(text)
    .default([])
    .describe("Files and folders to copy into ~/work. What the task creates or changes there comes back."),
  allow: list(HostPattern)
    .default([])
    .describe(
      "Hosts that the desktop may reach, such as *.example.com. A private address must be named itself.",
    ),
  apps: list(Name)
    .optional()
    .describe("Apps and remote desktops from the worker's DESKHAND_APPS that the task may use."),
  tools: list(z.enum(["bash", "editor"]))
    .default([])
    .describe("Tools beside the desktop. bash cannot go with secrets."),
  disable: list(z.enum(MEMBERS)).default([]).describe("Members of the computer toolset to switch off."),
  model: text.default("claude-opus-5-6").describe("The Claude model."),
  computer: z
    .enum(COMPUTERS, {
      error: ({ input }) =>
        input === "computer_20241022"
          ? `computer_20241022 has no live model; leave it out, or use one of ${COMPUTERS.join(", ")}`
          : undefined,
    })
    .optional()
    .describe("The version of the computer tool. The default follows the model."),
  effort: z.enum(EFFORTS).optional().describe("How hard the model thinks. The default follows the model."),
  batching: z.boolean().default(true).describe("Whether a turn may hold several actions."),
  display: Display.default("1280x800").describe("The screen's size, from 640x480 to 3840x2160."),
  context: z
    .enum(CONTEXTS)
    .optional()
    .describe("What becomes of old screenshots within a session. The default follows the model."),
  session: z
    .strictObject({ turns: z.int().min(1).default(50).describe("About how many turns a session has.") })
    .prefault({})
    .describe("When the model saves notes and goes on in a new conversation."),
  limits: z
    .strictObject({
      turns: z.int().min(1).default(500).describe("After this many turns, the task asks whether to go on."),
      usd: z
        .number()
        .positive()
        .default(10)
        .describe("After this many dollars, the task asks whether to go on."),
      wait: Duration.default("72h").describe(
        "After waiting this long for a person, the task fails: 90s, 30m, 72h or 7d.",
      ),
    })
    .prefault({})
    .describe("How far the task may go."),
  approve: z
    .strictObject({
      requests: z
        .union([z.literal("writes"), list(RequestRule)])
        .default([])
        .describe("Browser requests to hold: writes, or rules such as POST erp.example.com/invoices*."),
      except: list(RequestRule)
        .optional()
        .describe(
          "Requests that are no saves and never wait, such as POST erp.example.com/db/ method=*.read.",
        ),
      actions: z
        .union([z.literal("all"), list(ActionRule)])
        .default([])
        .describe(
          "Actions to hold: all, or rules. A rule is advisory, since another action may do the same.",
        ),
    })
    .prefault({})
    .describe("What waits for a person's approval."),
  secrets: list(Name)
    .default([])
    .describe("The worker's secrets that the model may type, as {{secret:name}}."),
  notify: z
    .url({ protocol: /^https?$/, error: "must be an http or https URL" })
    .optional()
    .describe("A URL that gets a JSON POST when a person is needed, and at the end."),
  profile: Name.optional().describe("A name under which the browser's logins are kept between tasks."),
  checks: list(Check).default([]).describe("All of these must pass for the task to succeed."),
  output: z.record(z.string(), z.json()).optional().describe("The JSON Schema of the task's result."),
});
export type Spec = z.output<typeof Spec>;

/** A routine's file is read where its task is started, so a stored task has the steps themselves. */
export function routineOf({ routine }: Spec): Routine | undefined {
  return typeof routine === "object" ? routine : undefined;
}

/** A task as people write it: only `goal` is required. */
export type TaskFile = z.input<typeof Spec>;
