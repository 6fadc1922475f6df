// What the executor does for a routine, in a page or on the desktop, with the row's values filled in, and what it reports.
import { z } from "zod";
import { Form } from "./form.js";
import { describeTarget, Target } from "./routine.js";

const target = Target;
const texts = z.array(z.string());

/** The start and the end of a row's value within a text, as against the routine's own words. */
export const Span = z.tuple([z.int(), z.int()]);
export type Span = z.infer<typeof Span>;
const values = z.array(Span).optional();

/** What has no scheme is opened as a file in ~/work, or as an app. */
export function hasScheme(url: string): boolean {
  return /^[a-z][a-z+.-]*:/i.test(url);
}

/** `saves` marks the step from which an `answer` counts. */
export const PageStep = z.discriminatedUnion("do", [
  /** Also reports which of the targets to `see` are visible. `afresh` first drops what other apps have not saved. */
  z.object({ do: z.literal("open"), url: z.string(), see: z.array(target), afresh: z.boolean().optional() }),
  /** Without a key to press next, the keyboard stays in the field. */
  z.object({ do: z.literal("fill"), target, text: z.string(), values, key: z.string().optional() }),
  z.object({ do: z.literal("choose"), target, option: z.string(), match: z.string().optional() }),
  z.object({ do: z.literal("tick"), target }),
  z.object({ do: z.literal("upload"), target, file: z.string(), saves: z.boolean().optional() }),
  z.object({ do: z.literal("click"), target, saves: z.boolean().optional() }),
  z.object({ do: z.literal("press"), key: z.string(), saves: z.boolean().optional() }),
  z.object({ do: z.literal("type"), text: z.string(), values }),
  z.object({ do: z.literal("download"), target, file: z.string() }),
  /** Opens a tab that shares the front one's login, or closes it. A look-up there leaves a half-filled form alone. */
  z.object({ do: z.literal("side_tab"), open: z.boolean() }),
  /**
   * Reads every visible match of each target. With `any`, it gives the page time to show one of them. An image
   * has a value only with `copies`, which clicks into its field and copies the text.
   */
  z.object({
    do: z.literal("read"),
    targets: z.array(target),
    any: z.boolean().optional(),
    copies: z.boolean().optional(),
  }),
  /** Reads one page of a list. `turn` goes to the next page first. */
  z.object({
    do: z.literal("list"),
    table: target,
    columns: texts,
    none: target.optional(),
    next: target.optional(),
    turn: z.boolean(),
  }),
  /** Describes the page to the model. */
  z.object({ do: z.literal("outline") }),
  /** Reads the form for a person, with the `target` in view as its control. */
  z.object({ do: z.literal("form"), target: target.optional() }),
  /** Waits for the answers to all that was sent since the last save or `watch`, and reports them. */
  z.object({ do: z.literal("answer"), signIn: z.array(target) }),
]);
export type PageStep = z.infer<typeof PageStep>;

export function stepOnlyLooks(step: PageStep): boolean {
  if (step.do === "read") return !step.copies;
  return ["answer", "outline", "form"].includes(step.do) || (step.do === "list" && !step.turn);
}

/** Why a step could not be done. */
export const Obstacle = z.object({
  /** Only after an `error` can a part of the step have been done unseen. */
  cause: z.enum([
    "missing",
    "ambiguous",
    "unusable",
    "no_option",
    "no_offer",
    "bad_value",
    "timeout",
    "disconnected",
    "refused",
    "error",
  ]),
  detail: z.string(),
});
export type Obstacle = z.infer<typeof Obstacle>;

/** A request that has failed since the page was opened, so that what the page shows may be stale or incomplete. */
export const FailedRequest = z.object({ cause: z.enum(["signed_out", "unavailable"]), detail: z.string() });
export type FailedRequest = z.infer<typeof FailedRequest>;

/** A request that may have changed something. It has no `status` where no answer came. */
export const Write = z.object({
  status: z.int().optional(),
  /** The browser is still waiting for it. */
  isOpen: z.boolean(),
  /** Its address or its body has the row's key. */
  hasKey: z.boolean(),
  /** Its answer is the page that is shown now, or a redirect straight to that. */
  isShown: z.boolean(),
});
export type Write = z.infer<typeof Write>;

/** What an element shows. `around` is the text beside an empty field, where some dropdowns show their choice. */
export const Shown = z.object({
  value: z.string(),
  around: z.string().optional(),
  /** Of a checkbox or a radio button, or of its label. */
  isTicked: z.boolean().optional(),
});
export type Shown = z.infer<typeof Shown>;

export const SaveAnswer = z.object({
  writes: z.array(Write),
  /** There was input outside the browser, whose effects nobody sees. */
  outside: z.boolean(),
  /** All of that went to remote desktops, and the row's key was not typed there. */
  lacksKey: z.boolean().optional(),
  showsSignIn: z.boolean(),
  /** An error that the page shows, and did not before. */
  error: z.string().optional(),
  /** The shapes of the requests other than GET that the form made before its save. */
  shapes: texts,
  /** All that was sent only reads, by its method or its name, except for `calls`, which only the guard can judge. */
  only: z.enum(["reads", "calls"]).optional(),
  /** Of a save outside the browser, which sends nothing: the app has written a file, or is still at it. */
  file: z.object({ isWritten: z.boolean() }).optional(),
});
export type SaveAnswer = z.infer<typeof SaveAnswer>;

export const ListPage = z.object({
  /** Each row's cells, in the order of the columns that were asked for. */
  rows: z.array(texts),
  hasNext: z.boolean(),
  /** It has no pager, and yet says that it has more rows than it has drawn. */
  isPartial: z.boolean().optional(),
});
export type ListPage = z.infer<typeof ListPage>;

/** Each kind of step fills in its own fields. */
export const StepReport = z.object({
  obstacle: Obstacle.optional(),
  trouble: FailedRequest.optional(),
  /** A request that the fence has kept back since the page was opened. */
  fenced: z.string().optional(),
  /** With an obstacle: the page has a password field. */
  showsSignIn: z.boolean().optional(),
  /** Of the page that `open` loaded. */
  status: z.int().optional(),
  shown: z.array(z.array(Shown)).optional(),
  /** The label of the option that was chosen. */
  chosen: z.string().optional(),
  list: ListPage.optional(),
  answer: SaveAnswer.optional(),
  outline: z.string().optional(),
  form: Form.optional(),
});
export type StepReport = z.infer<typeof StepReport>;

/** Which of the browser's requests other than GET are kept back, while a row must save nothing. */
export const Fence = z.discriminatedUnion("keeps", [
  /** All but those of these shapes, and those of shapes that were sent while there was no fence. */
  z.object({ keeps: z.literal("unknown"), shapes: texts }),
  /** Those that have the row's key. */
  z.object({ keeps: z.literal("key") }),
]);
export type Fence = z.infer<typeof Fence>;

/** A step in words. Nothing is cut, since a person may be asked to approve it. */
export function describeStep(step: PageStep): string {
  const quoted = JSON.stringify;
  switch (step.do) {
    case "open":
      return `Open ${step.url}`;
    case "fill":
      return `Fill ${describeTarget(step.target)} with ${quoted(step.text)}`;
    case "choose":
      return `Choose ${quoted(step.option)} in ${describeTarget(step.target)}`;
    case "tick":
      return `Tick ${describeTarget(step.target)}`;
    case "upload":
      return `${step.saves ? "Save by uploading" : "Upload"} ${step.file} to ${describeTarget(step.target)}`;
    case "click":
      return `${step.saves ? "Save with" : "Click"} ${describeTarget(step.target)}`;
    case "press":
      return `${step.saves ? "Save with" : "Press"} ${step.key}`;
    case "type":
      return `Type ${quoted(step.text)}`;
    case "download":
      return `Download ${step.file} with ${describeTarget(step.target)}`;
    case "side_tab":
      return step.open ? "Open a tab" : "Close the tab";
    case "read":
      return `Read ${step.targets.map(describeTarget).join(", ")}`;
    case "list":
      return step.turn ? "Read the list's next page" : "Read the list";
    case "outline":
      return "Read the page";
    case "form":
      return "Read the form";
    case "answer":
      return "Wait for the app's answer";
  }
}
