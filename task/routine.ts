// A routine as people write it. Its strings are Liquid templates, which routines/ fills in for each row.
import { z } from "zod";
import { IMAGE_LIMITS, MAX_IMAGE_URL_LENGTH, nameOfImage } from "./image.js";
import { faultInChord } from "./keys.js";

/** A number in a routine is meant as the text that it was written as. */
const scalar = z.union([z.string().max(100_000), z.number(), z.boolean()]).transform(String);
const words = z.string().trim().min(1, "must not be empty").max(2000);
const variable = z.string().regex(/^[A-Za-z_]\w*$/, "must be a name of letters, digits and _");

const chord = words.superRefine((text, context) => {
  const fault = faultInChord(text);
  if (fault) context.addIssue(fault);
});

const SIDES = ["left", "right", "above", "below"] as const;

export interface Target {
  role?: string | undefined;
  name?: string | undefined;
  label?: string | undefined;
  text?: string | undefined;
  css?: string | undefined;
  near?: string | undefined;
  within?: Target | undefined;
  image?: string | undefined;
  side?: (typeof SIDES)[number] | undefined;
}

const TARGET_FIELDS = {
  role: words.optional().describe("An ARIA role, such as button, link or tab."),
  name: words.optional().describe("With role: the element's accessible name. With image: what to call it."),
  label: words.optional().describe("The label of a field."),
  text: words.optional().describe("The text that the element shows."),
  css: words.optional().describe("A CSS selector."),
  near: words.optional().describe("Takes the match that is nearest to this text."),
  within: z
    .lazy(() => Target)
    .optional()
    .describe("Takes the match inside this other target."),
  image: z
    .string()
    .min(1, "must not be empty")
    .max(MAX_IMAGE_URL_LENGTH, `must be a PNG of up to ${IMAGE_LIMITS.bytes / 1000} kB`)
    .optional()
    .describe(
      "Outside the browser: a PNG crop of the screen, as a path from the routine's file or a data URL.",
    ),
  side: z
    .enum(SIDES)
    .optional()
    .describe("With image: the target lies just beyond this edge of it, as a field does beside its label."),
};

const ONE_WAY =
  "must have exactly one of role (with name), label, text, css and image (with side, and without near or within)";

function isOneWay({ role, name, label, text, css, near, within, image, side }: Target): boolean {
  if ([role, label, text, css, image].filter(Boolean).length !== 1) return false;
  return image ? !near && !within : !side && (!name || role !== undefined);
}

/** One visible element of a page, in any frame. Outside the browser, the one place that looks like an image. */
export const Target: z.ZodType<Target, Target> = z
  .strictObject(TARGET_FIELDS, "must be a target, such as { label: Date } or { role: button, name: Save }")
  .refine(isOneWay, ONE_WAY)
  .meta({ id: "target" });

const target = (description: string) => Target.describe(description);

const pattern = words.refine((source) => {
  try {
    return Boolean(new RegExp(source));
  } catch {
    return false;
  }
}, "must be a regular expression");

const Upload = z.strictObject({
  upload: target("Gives a file to this file input, or to the dialog that this button opens."),
  file: words.describe("The file's name in ~/work."),
});

const Save = z.union([
  z.strictObject({ press: chord.describe("The keys that save, such as ctrl+s.") }),
  Upload,
  Target,
]);

const SIMPLE_STEPS = [
  z.strictObject({
    open: words.describe("Loads this URL afresh, or brings a file in ~/work or an app to the front."),
  }),
  z.strictObject({
    fill: target("Replaces the text of this field."),
    with: scalar.describe("The text."),
    // oxlint-disable-next-line unicorn/no-thenable -- A step is data, and its `then` is a key's name.
    then: chord.optional().describe("A key to press in place of Tab. Such a field is not read back."),
  }),
  z.strictObject({
    choose: target("Chooses an option of this select, autocomplete or dropdown."),
    option: scalar.describe("The option's whole label, with or without its leading numeric code."),
    match: pattern
      .optional()
      .describe("A regular expression whose first group is the part of each label to compare."),
  }),
  z.strictObject({ tick: target("Ticks this checkbox or radio button.") }),
  Upload,
  z.strictObject({ click: target("Clicks this. A click that saves must be a save step.") }),
  z.strictObject({ press: chord.describe("Presses keys, such as Enter or ctrl+a.") }),
  z.strictObject({ type: scalar.describe("Types this text wherever the keyboard is.") }),
  z.strictObject({
    expect: target("Stops the row unless this is there."),
    is: scalar.optional().describe("The value that it must show."),
  }),
  z.strictObject({
    read: target("Reads the value or the text of this."),
    as: variable.describe("The name under which later steps and the task's output get it."),
  }),
  z.strictObject({
    download: target("Clicks this, and waits for the file that it downloads."),
    as: words.describe("The file's name in ~/work."),
  }),
  z.strictObject({ save: Save.describe("Clicks the target that saves. It is the last step of its part.") }),
] as const;

type SimpleStep = (typeof SIMPLE_STEPS)[number];
/**
 * The `open` that the interpreter puts at the start of a part or a look-up. It discards unsaved changes. Users cannot
 * write it.
 */
type FreshOpen = { open: string; afresh: true };
export type Step =
  z.output<SimpleStep> | FreshOpen | { each: string; steps: Step[] } | { if: string; steps: Step[] };
type WrittenStep =
  | z.input<SimpleStep>
  | { each: string; steps: WrittenStep[] }
  | { if: string; steps: WrittenStep[] }
  | WrittenStep[];

const nested = z.lazy(() => Steps).describe("The steps.");

/** A nested list is flattened, so that YAML anchors can share steps. */
export const Steps: z.ZodType<Step[], WrittenStep[]> = z
  .array(
    z.union([
      ...SIMPLE_STEPS,
      z.strictObject({
        each: z.literal("lines").describe("Runs steps for each of the row's lines, which they know as line."),
        steps: nested,
      }),
      z.strictObject({ if: words.describe("A Liquid condition, such as total > 10000."), steps: nested }),
      z.lazy(() => Steps),
    ]),
  )
  .transform((steps) => steps.flat())
  .meta({ id: "steps" });

/** Where a look-up finds a value: in a column of its table, or at a target of the page. */
const VALUE_FIELDS = {
  ...TARGET_FIELDS,
  column: words.optional().describe("The heading of a column of the look-up's table."),
  match: pattern.optional().describe("A regular expression. Its first group, or its match, is the value."),
};

function isOnePlace({ column, ...rest }: Target & { column?: string | undefined }): boolean {
  return column === undefined
    ? isOneWay(rest)
    : !(rest.role ?? rest.label ?? rest.text ?? rest.css ?? rest.image);
}

const ONE_PLACE = "must have a column, or else one of role (with name), label, text, css and image";
const wanted = scalar.describe("The value, which is compared by the type of its column.");

export const Place = z.strictObject(VALUE_FIELDS).refine(isOnePlace, ONE_PLACE);
export type Place = z.output<typeof Place>;

export const Comparison = z.strictObject({ ...VALUE_FIELDS, is: wanted }).refine(isOnePlace, ONE_PLACE);
export type Comparison = z.output<typeof Comparison>;

const comparisons = z.union([z.array(Comparison).max(100), Comparison.transform((one) => [one])]).default([]);

export const LookUp = z
  .strictObject({
    steps: Steps.default([]).describe("The way to the record, from a fresh page and by the row's key alone."),
    table: Target.optional().describe("The list in which the record is looked for."),
    none: Target.optional().describe("What the page shows where nothing was found."),
    next: Target.optional().describe("What leads to the list's next page."),
    where: comparisons.describe("The columns that hold the row's key."),
    ready: Target.optional().describe("On a record's own page: what shows that the page is there."),
    found: z
      .strictObject({ ...TARGET_FIELDS, is: wanted.optional() })
      .refine(isOneWay, ONE_WAY)
      .optional()
      .describe("On a record's own page: what shows that the part is done."),
    expect: comparisons.describe("The record's other values."),
    read: z
      .record(variable, Place)
      .default({})
      .describe("Values to keep, for later parts and for the output."),
  })
  .superRefine(({ table, none, next, where, ready, found, expect, read }, context) => {
    const refuse = (message: string) => context.addIssue(message);
    if (Boolean(table) === Boolean(found)) refuse('must have either a "table" or a "found"');
    else if (table && (where.length === 0 || where.some(({ column }) => !column)))
      refuse('needs a "where" with the column that holds the key');
    else if (found && (next || [...where, ...expect, ...Object.values(read)].some(({ column }) => column)))
      refuse('names a column or a next page, which only a "table" has');
    // A page that failed to load lacks the target too.
    else if (found && found.is === undefined && !ready && !none)
      refuse('needs a "ready" or a "none", to tell a missing record from a page that did not load');
  })
  .meta({ id: "lookUp" });
export type LookUp = z.output<typeof LookUp>;

export const Part = z.strictObject({
  name: words.describe("What this part does. A row remembers its parts by their names."),
  lookUp: LookUp.optional().describe("Finds out whether the part is done. Without it, the task's checks do."),
  steps: Steps.describe("They go on from the page that the look-up left."),
});
export type Part = z.output<typeof Part>;

export const SignIn = z.strictObject({
  when: target("These steps run where a page that was just opened shows this."),
  steps: Steps.describe("The steps, which may fill a field with {{secret:name}}."),
});
export type SignIn = z.output<typeof SignIn>;

export const Routine = z.strictObject({
  signIn: z.array(SignIn).max(10).default([]).describe("Each is tried in turn after an open."),
  parts: z
    .array(Part)
    .min(1, "must have a part")
    .max(20)
    .describe("What a row takes, in order. Each has at most one save."),
});
export type Routine = z.output<typeof Routine>;

export function hasSave({ steps }: Pick<Part, "steps">): boolean {
  return steps.some((step) => "save" in step);
}

/** These steps and all that are nested in them. */
export function allSteps(steps: Step[]): Step[] {
  return steps.flatMap((step) => [step, ...("steps" in step ? allSteps(step.steps) : [])]);
}

/** The templates of the URLs that a routine opens, those of its look-ups first. */
export function urlsOf({ parts }: Routine): string[] {
  return parts
    .flatMap(({ lookUp, steps }) => allSteps([...(lookUp?.steps ?? []), ...steps]))
    .flatMap((step) => ("open" in step ? step.open : []));
}

export function describeTarget({ role, name, label, text, css, near, within, image, side }: Target): string {
  if (image !== undefined) {
    const beside = side ? `the field ${side}${side === "left" || side === "right" ? " of" : ""} ` : "";
    return `${beside}the image ${name ? JSON.stringify(name) : nameOfImage(image)}`;
  }
  const quoted = JSON.stringify(name ?? label ?? text);
  const what = css ? `the element ${css}` : label ? `the field ${quoted}` : `the ${role ?? "text"}`;
  return [
    what,
    (name ?? text) && quoted,
    near && `near ${JSON.stringify(near)}`,
    within && `within ${describeTarget(within)}`,
  ]
    .filter(Boolean)
    .join(" ");
}
