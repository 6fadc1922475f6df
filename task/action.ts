import { z } from "zod";
import { describeStep, Fence, isReadOnlyStep, PageStep } from "./page-step.js";
import { brief } from "./text.js";

const pixel = z.int().min(0);
export const Point = z.tuple([pixel, pixel]);
export type Point = z.infer<typeof Point>;

/** Left, top, right, bottom. */
export const Region = z.tuple([pixel, pixel, pixel, pixel]);
export type Region = z.infer<typeof Region>;

export const Size = z.object({ width: z.int().positive(), height: z.int().positive() });
export type Size = z.infer<typeof Size>;

const heldKeys = z.string().optional();
const seconds = z.number().min(0).max(300);
const path = z.string().min(1);

export const CLICKS = ["left_click", "right_click", "middle_click", "double_click", "triple_click"] as const;

/** The 17 members of the computer toolset. The older tool versions map onto them. */
export const Member = z.discriminatedUnion("action", [
  z.object({ action: z.literal("screenshot") }),
  z.object({ action: z.literal("zoom"), region: Region }),
  z.object({ action: z.enum(CLICKS), coordinate: Point.optional(), text: heldKeys }),
  z.object({
    action: z.literal("left_click_drag"),
    start_coordinate: Point,
    coordinate: Point,
    text: heldKeys,
  }),
  z.object({ action: z.literal("mouse_move"), coordinate: Point }),
  z.object({ action: z.enum(["left_mouse_down", "left_mouse_up"]) }),
  z.object({ action: z.literal("cursor_position") }),
  z.object({
    action: z.literal("scroll"),
    scroll_direction: z.enum(["up", "down", "left", "right"]),
    scroll_amount: z.int().min(0).max(1000),
    coordinate: Point.optional(),
    text: heldKeys,
  }),
  z.object({ action: z.literal("type"), text: z.string().max(100_000) }),
  z.object({ action: z.literal("key"), text: z.string().min(1), repeat: z.int().min(1).max(100).optional() }),
  z.object({ action: z.literal("hold_key"), text: z.string().min(1), duration: seconds }),
  z.object({ action: z.literal("wait"), duration: seconds }),
]);
export type Member = z.infer<typeof Member>;

export const MEMBERS = Member.options.flatMap((member) => [...member.shape.action._zod.values]).map(String);

export const Edit = z.discriminatedUnion("command", [
  z.object({ command: z.literal("view"), path, view_range: z.tuple([z.int(), z.int()]).optional() }),
  z.object({ command: z.literal("create"), path, file_text: z.string() }),
  z.object({
    command: z.literal("str_replace"),
    path,
    old_str: z.string().min(1),
    new_str: z.string().default(""),
  }),
  z.object({ command: z.literal("insert"), path, insert_line: z.int().min(0), insert_text: z.string() }),
]);
export type Edit = z.infer<typeof Edit>;

/** Everything that can be done in a sandbox. */
export const Action = z.discriminatedUnion("action", [
  ...Member.options,
  z.object({ action: z.literal("open"), target: z.string().min(1) }),
  z.object({ action: z.literal("bash"), command: z.string() }),
  z.object({ action: z.literal("bash_restart") }),
  z.object({ action: z.literal("edit"), edit: Edit }),
  /** `key` has the values that identify the row, by which the executor knows the requests that are about it. */
  z.object({
    action: z.literal("step"),
    step: PageStep,
    key: z.array(z.string()),
    fence: Fence.optional(),
    /** The model asked for this step, so it changes neither the fence nor the record of what the model has sent. */
    byModel: z.boolean().optional(),
  }),
]);
export type Action = z.infer<typeof Action>;

/** Whether an action leaves the desktop and its files as they are, so that it may run twice and needs no approval. */
export function isReadOnly(action: Action): boolean {
  return (
    ["screenshot", "zoom", "cursor_position", "wait"].includes(action.action) ||
    (action.action === "edit" && action.edit.command === "view") ||
    (action.action === "step" && isReadOnlyStep(action.step))
  );
}

/** Whether an action can make an application save or send something. Typing without Return or Tab cannot. */
export function mayCommit(action: Action): boolean {
  if (action.action === "type") return /[\r\n\t]/.test(action.text);
  return (
    !isReadOnly(action) && !["mouse_move", "scroll", "open", "edit", "bash_restart"].includes(action.action)
  );
}

/** Describes an action in words. Nothing is truncated, since a person may be asked to approve it. */
export function describeAction(action: Action): string {
  switch (action.action) {
    case "zoom":
      return `zoom ${action.region.join(",")}`;
    case "type":
      return `type ${JSON.stringify(action.text)}`;
    case "key":
      return `key ${action.text}${(action.repeat ?? 1) > 1 ? ` ×${action.repeat}` : ""}`;
    case "hold_key":
      return `hold_key ${action.text} ${action.duration}s`;
    case "wait":
      return `wait ${action.duration}s`;
    case "open":
      return `open ${action.target}`;
    case "bash":
      return `bash ${action.command}`;
    case "edit":
      return `edit ${JSON.stringify(action.edit)}`;
    case "step":
      return describeStep(action.step);
    default:
      return [
        action.action,
        "scroll_direction" in action && `${action.scroll_direction} ${action.scroll_amount}`,
        "start_coordinate" in action && `${action.start_coordinate.join(",")} →`,
        "coordinate" in action && action.coordinate?.join(","),
        "text" in action && action.text && `holding ${brief(action.text)}`,
      ]
        .filter(Boolean)
        .join(" ");
  }
}
