// What the executor does for a routine, in a page or on the desktop, with the row's values filled in, and what it reports.
import { z } from "zod";
import { Form } from "./form.js";
import { describeTarget, Target } from "./routine.js";

const target = Target;
const texts = z.array(z.string());

/** The start and the end of a row's value within a text, whose other parts are the routine's constant text. */
export const Span = z.tuple([z.int(), z.int()]);
export type Span = z.infer<typeof Span>;
const values = z.array(Span).optional();

/** A target without a scheme is opened as a file in ~/work, or as an app. */
export function hasScheme(url: string): boolean {
  return /^[a-z][a-z+.-]*:/i.test(url);
}

/** `saves` marks a save. The `answer` step reports the requests that were sent from that step on. */
export const PageStep = z.discriminatedUnion("do", [
  /** Also reports which of the targets in `see` are visible. `afresh` first discards other apps' unsaved changes. */
  z.object({ do: z.literal("open"), url: z.string(), see: z.array(target), afresh: z.boolean().optional() }),
  /** `key` is pressed after the text. Without it, the focus stays in the field. */
  z.object({ do: z.literal("fill"), target, text: z.string(), values, key: z.string().optional() }),
  z.object({ do: z.literal("choose"), target, option: z.string(), match: z.string().optional() }),
  z.object({ do: z.literal("tick"), target }),
  z.object({ do: z.literal("upload"), target, file: z.string(), saves: z.boolean().optional() }),
  z.object({ do: z.literal("click"), target, saves: z.boolean().optional() }),
  z.object({ do: z.literal("press"), key: z.string(), saves: z.boolean().optional() }),
  z.object({ do: z.literal("type"), text: z.string(), values }),
  z.object({ do: z.literal("download"), target, file: z.string() }),
  /**
   * Opens or closes a second tab with the same login, so that a look-up can run without disturbing a half-filled form.
   */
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
  /** Reads the form to show it to a person. `target` is scrolled into view and reported as the form's control. */
  z.object({ do: z.literal("form"), target: target.optional() }),
  /** Waits for the answers to all that was sent since the last save or `watch`, and reports them. */
  z.object({ do: z.literal("answer"), signIn: z.array(target) }),
]);
export type PageStep = z.infer<typeof PageStep>;

export function isReadOnlyStep(step: PageStep): boolean {
  if (step.do === "read") return !step.copies;
  return ["answer", "outline", "form"].includes(step.do) || (step.do === "list" && !step.turn);
}

/** Why a step could not be done. */
export const Obstacle = z.object({
  /** Only `error` means that the step may have been partly done. */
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
  /** The request's URL or body contains the row's key. */
  hasKey: z.boolean(),
  /** The response is the page that is shown now, or a redirect straight to it. */
  isShown: z.boolean(),
});
export type Write = z.infer<typeof Write>;

/** What an element shows. `around` is the text beside an empty field, where some dropdowns show their choice. */
export const Shown = z.object({
  value: z.string(),
  around: z.string().optional(),
  /** Given for a checkbox, a radio button, or the label of either. */
  isTicked: z.boolean().optional(),
});
export type Shown = z.infer<typeof Shown>;

export const SaveAnswer = z.object({
  writes: z.array(Write),
  /** There was input outside the browser, whose effects we cannot observe. */
  outside: z.boolean(),
  /** All of that input went to remote desktops, and the row's key was not typed there. */
  lacksKey: z.boolean().optional(),
  showsSignIn: z.boolean(),
  /** An error that the page shows, and did not before. */
  error: z.string().optional(),
  /** The shapes of the requests other than GET that the form made before its save. */
  shapes: texts,
  /**
   * `reads`: every request only read, judging by its method or its name. `calls`: the same, except for some remote
   * calls that only the guard can judge.
   */
  only: z.enum(["reads", "calls"]).optional(),
  /** For a save outside the browser, which sends no request: whether the app has finished writing its file. */
  file: z.object({ isWritten: z.boolean() }).optional(),
});
export type SaveAnswer = z.infer<typeof SaveAnswer>;

export const ListPage = z.object({
  rows: z.array(
    z.object({
      /** In the order of the columns that were asked for. */
      cells: texts,
      /** A hash of all its cells, which tells apart rows that differ only in other columns. */
      hash: z.string().max(64),
    }),
  ),
  hasNext: z.boolean(),
  /** The list has no pager, but declares more rows than it has rendered. */
  isPartial: z.boolean().optional(),
});
export type ListPage = z.infer<typeof ListPage>;

/** Each kind of step fills in its own fields. */
export const StepReport = z.object({
  obstacle: Obstacle.optional(),
  trouble: FailedRequest.optional(),
  /** A request that the fence has blocked since the page was opened. */
  fenced: z.string().optional(),
  /** Reported along with an obstacle: whether the page has a password field. */
  showsSignIn: z.boolean().optional(),
  /** The HTTP status of the page that `open` loaded. */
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

/** Which of the browser's requests other than GET are blocked while a row must save nothing. */
export const Fence = z.discriminatedUnion("keeps", [
  /** Blocks all requests, except those whose shape is listed here or was seen while there was no fence. */
  z.object({ keeps: z.literal("unknown"), shapes: texts }),
  /** Blocks the requests that contain the row's key. */
  z.object({ keeps: z.literal("key") }),
]);
export type Fence = z.infer<typeof Fence>;

/** Describes a step in words. Nothing is truncated, since a person may be asked to approve it. */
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
