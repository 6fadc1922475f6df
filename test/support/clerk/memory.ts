// The clerk keeps no state. All that it knows of its own work, it reads from the request.

import type { Result, View } from "../../../demo/scripted-model/index.js";
import { Point } from "../../../task/action.js";
import { BOXES, type Field } from "../simple-app/look.js";
import type { ShownScreen } from "./sight.js";

/** How far from a control's middle the clerk's clicks may land, in pixels. */
export const SLOP = 4;

export type Step = { click: keyof typeof BOXES } | { type: string } | { key: string };

export interface Memory {
  /** The steps at the end of `plan` that are still to do. */
  restOf(plan: Step[]): Step[];
  /** The fields that hold what the clerk typed into them. */
  typed: Field[];
  /** Whether a save may have gone through since the app last said that the invoice is missing. */
  mayHaveSaved: boolean;
  /** Whether a save was pressed and the clerk has only watched since. */
  justSaved: boolean;
  /** Whether the latest news is that the app refused a check for want of a login. */
  signedOut: boolean;
}

const NOT_SAVED = "Nothing is saved yet.";

export function notesFor(memory: Memory | undefined): string {
  if (!memory || memory.mayHaveSaved) return "The invoice may be saved. Look it up before saving it again.";
  return `${NOT_SAVED} Fields filled in: ${memory.typed.join(", ") || "none"}.`;
}

export function recall({ history, opening }: View, sight: ShownScreen): Memory {
  const calls = history
    .flat()
    .filter(({ name, text }) => !["screenshot", "wait"].includes(name) && !text.startsWith("Not executed"));
  const clicked = (...controls: (keyof typeof BOXES)[]) =>
    calls.findLastIndex((call) => controls.some((click) => matches(call, { click }, sight)));

  const resumed = opening.includes("verify on the screen what is really done");
  // Notes that were derived from the log begin with older notes of the clerk's, which no longer hold.
  const notes = opening.includes("No notes were saved") ? "" : (/^> (.*)$/m.exec(opening)?.[1] ?? "");
  const beganUnsaved =
    !resumed || notes.startsWith(NOT_SAVED) || /^- http does not pass:.* answered 404\b/m.test(opening);
  const [saved, foundMissing] = [clicked("leftButton", "rightButton"), clicked("enterIt")];

  return {
    restOf(plan) {
      const endsWith = (count: number) =>
        plan.slice(0, count).every((step, index) => {
          const call = calls.at(index - count);
          return call && !call.isError && matches(call, step, sight);
        });
      return plan.slice(plan.findLastIndex((_, index) => endsWith(index + 1)) + 1);
    },
    typed: sight.filled.filter((field) => {
      const at = clicked(field);
      return at < 0 ? notes.includes(field) : calls[at + 1]?.name === "type" && !calls[at + 1]?.isError;
    }),
    mayHaveSaved: saved > foundMissing || (foundMissing < 0 && !beganUnsaved),
    justSaved: saved >= 0 && saved === calls.length - 1 && !calls[saved]?.isError,
    signedOut: (calls.at(-1)?.text ?? opening).includes("answered 401"),
  };
}

function matches({ name, input }: Result, step: Step, sight: ShownScreen): boolean {
  if ("type" in step) return name === "type" && input.text === step.type;
  if ("key" in step) return name === "key" && input.text === step.key;
  const { data: point } = Point.safeParse(input.coordinate);
  const [x, y] = sight.middleOf(BOXES[step.click]);
  return point !== undefined && Math.abs(point[0] - x) <= SLOP && Math.abs(point[1] - y) <= SLOP;
}
