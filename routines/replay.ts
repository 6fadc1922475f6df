import { toView } from "../conversation/coordinates.js";
import type { Action } from "../task/action.js";
import { actionsOf, type Call, describeCall, type Intent } from "../task/call.js";
import { sameChord } from "../task/keys.js";
import type { Event, EventOf, Session } from "../task/log.js";
import type { Routine, Step } from "../task/routine.js";
import { NO_USAGE } from "../task/status.js";
import type { Terms } from "../task/terms.js";
import { brief } from "../task/text.js";
import { entersValue, typesSecret } from "./deeds.js";
import { Refusal } from "./refusal.js";
import { fill, inputsIn } from "./templates.js";
import { isTypable, traitsOf } from "./values.js";

type Inputs = Record<string, string>;

/** How the result of a step begins that was not taken because of the screen. */
export const STOPPED = "The routine stopped before this step, since";

/** A sign-in seldom takes more turns, and each further look at the screen costs a run of the checks. */
const MAX_SIGN_IN_TURNS = 8;

/** A row's calls, one for each step and then `finish`. Throws `Refusal` where the routine does not fit the row. */
export function callsFor(
  routine: Routine,
  inputs: Inputs,
  goal: string,
  terms: Pick<Terms, "display" | "view">,
): Call[] {
  checkValues(routine, inputs);
  const intents = routine.steps.map((step) => intentOf(step, inputs, goal, terms));
  if (routine.finish) {
    const { output: echo } = routine.finish;
    const fields = Object.entries(echo ?? {}).map(([field, readings]) => [field, fill(readings, inputs)]);
    const output = echo && Object.fromEntries(fields);
    intents.push({ kind: "finish", success: true, summary: "Done by a routine.", output, repeatable: true });
  }
  return intents.map((intent, at) => ({
    id: String(at),
    name: intent.kind === "action" ? intent.action.action : intent.kind,
    intent,
  }));
}

/** The place in its routine of a call's step. */
export function stepOf(call: Call): number {
  return Number(call.id);
}

function checkValues({ fixed, traits, steps }: Routine, inputs: Inputs): void {
  const refuse = (name: string, why: string) =>
    new Refusal(`the input ${JSON.stringify(brief(name))} ${why}`);
  for (const [name, value] of Object.entries(fixed)) {
    if (inputs[name] !== value) throw refuse(name, "had one value in all learned rows, and has another here");
  }
  for (const [name, known] of Object.entries(traits)) {
    const value = inputs[name] ?? "";
    if (!isTypable(value)) throw refuse(name, "is empty, or holds a tab, a line break or a brace");
    const trait = traitsOf(value).find((one) => !known.includes(one));
    if (trait) throw refuse(name, `has ${trait}, which it had in no learned row`);
  }
  const inTargets = inputsIn(steps.flatMap(({ deed, text }) => (deed.action === "open" ? text.flat() : [])));
  const unsafe = inTargets.find((name) => !/^\w[\w.-]*$/.test(inputs[name] ?? ""));
  if (unsafe) throw refuse(unsafe, "cannot be part of an address as it is");
}

function intentOf(
  { deed, text: pieces }: Step,
  inputs: Inputs,
  goal: string,
  terms: Pick<Terms, "display" | "view">,
): Intent {
  const text = pieces.map((readings) => fill(readings, inputs)).join("");
  const act = (action: Action): Intent => ({ kind: "action", action });
  switch (deed.action) {
    case "request_approval":
      return { kind: "request_approval", action: `Go on from this screen with: ${brief(goal, 5000)}` };
    case "type":
      return act({ ...deed, text });
    case "open":
      return act({ ...deed, target: text });
    default:
      return act({
        ...deed,
        ...("start_coordinate" in deed && { start_coordinate: toView(deed.start_coordinate, terms) }),
        ...("coordinate" in deed && deed.coordinate && { coordinate: toView(deed.coordinate, terms) }),
      });
  }
}

/**
 * The turn that follows those in `events`. A turn ends, and so gets a screenshot, before the window changes,
 * before the last step, which is the one that saves, and after it.
 */
export function nextTurn({ steps }: Routine, calls: Call[], events: readonly Event[]): EventOf<"reply"> {
  const replies = events.filter((event) => event.kind === "reply");
  const from = replies.flatMap((reply) => reply.calls).length;
  const title = (at: number) => steps[at]?.cue.window.title;
  let to = from + 1;
  // An approval stands only for as long as the next call of its turn has not changed the screen.
  const isApproval = (at: number) => steps[at]?.deed.action === "request_approval";
  while (to < steps.length && (isApproval(to - 1) || (to < steps.length - 1 && title(to) === title(from))))
    to++;
  const span = to - from > 1 ? `steps ${from + 1} to ${to}` : `step ${to}`;
  return {
    kind: "reply",
    turn: replies.length + 1,
    routine: { step: from },
    calls: calls.slice(from, to),
    narration: from < steps.length ? `Replaying ${span} of ${steps.length}.` : "The routine is at its end.",
    content: [],
    usage: NO_USAGE,
    requestBytes: 0,
    ms: 0,
  };
}

/** How far the model has come: a routine may still take the row while all that it does is to sign in. */
export function progressOf(
  events: readonly Event[],
  inputs: Inputs,
): "nothing" | "signing_in" | "signed_in" | "working" {
  const replies = events.filter((event) => event.kind === "reply").filter(({ routine }) => !routine);
  const actions = replies.flatMap(({ calls }) => actionsOf(calls));
  if (replies.length === 0) return "nothing";
  if (replies.length > MAX_SIGN_IN_TURNS || actions.some((action) => entersValue(action, inputs)))
    return "working";
  return actions.some(typesSecret) ? "signed_in" : "signing_in";
}

/**
 * Whether all steps but the last only fill in fields of one window. Wherever such a routine stops, it has either
 * saved the whole row or nothing, so it can begin again where the row is missing.
 */
export function isOneForm({ steps }: Routine): boolean {
  return steps.slice(0, -1).every((step, at) => {
    return fillsIn(step) && step.cue.window.title === steps[at + 1]?.cue.window.title;
  });
}

function fillsIn({ deed, text, targets }: Step): boolean {
  switch (deed.action) {
    case "type":
      return !text.flat(2).some((piece) => typeof piece === "string" && piece.includes("\n"));
    case "key":
      return ["Tab", "shift+Tab", "ctrl+a"].some((chord) => sameChord(deed.text, chord));
    case "left_click":
    case "double_click":
    case "triple_click":
      // Only a click into a field has no target.
      return targets.length === 0;
    default:
      return deed.action === "scroll" || deed.action === "request_approval";
  }
}

/** What the model is told of a replay that it takes over from. A sign-in that went well needs no word. */
export function describeReplay({ start, events }: Session): string | undefined {
  const results = events.flatMap((event) => (event.kind === "results" ? event.results : []));
  if (start.routine?.signsIn && !results.some(({ failed }) => failed)) return undefined;
  const lines: string[] = [];
  for (const call of events.flatMap((event) => (event.kind === "reply" ? event.calls : []))) {
    const result = results.find((one) => one.call === call.id);
    const said = result?.parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join(" ") ?? "";
    const outcome = result ? `${result.failed ? "failed" : "done"}: ${brief(said, 500)}` : "outcome unknown";
    lines.push(`${stepOf(call) + 1}. ${brief(describeCall(call), 300)} (${outcome})`);
    if (!result || result.failed) break;
  }
  return [
    "A routine, learned from earlier tasks like this one, began the work. Go on from its steps:",
    ...lines,
  ].join("\n");
}
