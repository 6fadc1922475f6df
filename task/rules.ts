import { type Action, isReadOnly, mayCommit } from "./action.js";
import { sameChord } from "./keys.js";
import type { ActionRule, Spec } from "./spec.js";
import { matchesGlob } from "./text.js";

/** Every chord that an action presses. A click's `text` is held keys, and typed text presses Return and Tab. */
function chordsOf(action: Action): string[] {
  if (action.action !== "type") return "text" in action && action.text ? [action.text] : [];
  return [...(/[\r\n]/.test(action.text) ? ["Return"] : []), ...(action.text.includes("\t") ? ["Tab"] : [])];
}

/** What a rule's `text` is matched against. */
function subjectOf(action: Action): string {
  if (action.action === "open") return action.target;
  if (action.action === "bash") return action.command;
  if (action.action === "edit") return action.edit.path;
  return ("text" in action && action.text) || "";
}

function matchesAction({ action: name, text }: ActionRule, action: Action): boolean {
  const pressesIt = text !== undefined && chordsOf(action).some((chord) => sameChord(chord, text));
  if (name === "key" && (pressesIt || (text === undefined && action.action === "hold_key"))) return true;
  if (name === undefined ? isReadOnly(action) : name !== action.action) return false;
  return text === undefined || pressesIt || matchesGlob(text, subjectOf(action));
}

/**
 * Translates a routine's step into the model's actions with the same effect, since rules are written in terms of those.
 */
function equivalentsOf(action: Action): Action[] {
  if (action.action !== "step") return [action];
  const { step } = action;
  if (step.do === "side_tab" || isReadOnly(action)) return [];
  if (step.do === "open") return [{ action: "open", target: step.url }];
  const text = "text" in step ? step.text : step.do === "choose" ? step.option : undefined;
  const key = "key" in step ? step.key : undefined;
  return [
    ...("target" in step || step.do === "list" ? [{ action: "left_click" } as const] : []),
    ...(text === undefined ? [] : [{ action: "type", text } as const]),
    ...(key === undefined ? [] : [{ action: "key", text: key } as const]),
  ];
}

/** The disabled member of the toolset that an action or a step amounts to, if any. */
export function disabledIn(action: Action, disable: string[]): string | undefined {
  return equivalentsOf(action).find((one) => disable.includes(one.action))?.action;
}

/** Whether an action could make a remote app save, where even a typed space may press a button. */
export function mayWriteRemotely(action: Action): boolean {
  return equivalentsOf(action).some((one) => one.action === "type" || mayCommit(one));
}

/** Whether a person must approve an action first. The window's title is fetched only if a rule depends on it. */
export async function needsApproval(
  rules: Spec["approve"]["actions"],
  action: Action,
  windowTitle: () => Promise<string>,
): Promise<boolean> {
  const actions = equivalentsOf(action);
  if (rules === "all") return !actions.every(isReadOnly);
  const windows = rules
    .filter((rule) => actions.some((one) => matchesAction(rule, one)))
    .map((rule) => rule.window);
  if (windows.length === 0) return false;
  if (windows.includes(undefined)) return true;
  const title = await windowTitle();
  return windows.some((glob = "*") => matchesGlob(glob, title));
}
