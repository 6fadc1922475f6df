import { toDisplay } from "../conversation/coordinates.js";
import { type Action, onlyLooks } from "../task/action.js";
import type { Call } from "../task/call.js";
import type { Event } from "../task/log.js";
import { type Cue, type Deed, Echo, type Example, type Move } from "../task/routine.js";
import type { Spec } from "../task/spec.js";
import { placeholders } from "../task/template.js";
import type { Terms } from "../task/terms.js";
import { entersValue, typesSecret } from "./deeds.js";
import { Refusal } from "./refusal.js";

/** Each step keeps a screenshot. A row that takes more is hardly the same from one time to the next. */
const MAX_MOVES = 500;

/** A call that ran, with the screen before it. */
export interface Recorded {
  call: Call;
  terms: Terms;
  cue?: Cue | undefined;
}

/** How a task began. `columns` are the inputs that are its row's cells. */
export interface Beginning {
  signedOut: boolean;
  existed: boolean;
  columns: string[];
}

/** The inputs that the model is shown. No other can bear on what it does. */
export function shownInputs(spec: Spec): Record<string, string> {
  const { inputs: names } = placeholders({ ...spec, checks: [] });
  return Object.fromEntries(Object.entries(spec.inputs).filter(([name]) => names.includes(name)));
}

/** Why no task of this file can ever have a routine. */
export function whyNever(spec: Spec): string | undefined {
  if (spec.checks.every((check) => "look" in check)) return "the task has no run or http check";
  return Object.keys(shownInputs(spec)).length === 0 ? "the task's goal names no input" : undefined;
}

/** Whether a person did more than approve. */
export function wasSteered(events: readonly Event[]): boolean {
  return events.some(
    (event) =>
      event.kind === "tell" ||
      (event.kind === "resume" && event.tookOver) ||
      (event.kind === "decision" && (event.verdict !== "approve" || Boolean(event.text))),
  );
}

/** What a task that succeeded has to teach. `recorded` ends with its `finish`. */
export function exampleOf(
  spec: Spec,
  events: readonly Event[],
  recorded: Recorded[],
  { signedOut, existed, columns }: Beginning,
): Example {
  const last = recorded.at(-1);
  const finish = last?.call.intent;
  if (finish?.kind !== "finish" || !finish.repeatable) {
    throw new Refusal("the model did not call its steps repeatable");
  }
  if (wasSteered(events)) throw new Refusal("a person steered the task");
  if (!last?.cue || events.some(({ kind }) => kind === "lost")) throw new Refusal("the desktop was lost");
  const before = events.find((event) => event.kind === "checks")?.checks ?? [];
  if (before.every(({ passed }) => passed)) throw new Refusal("the checks passed before any work was done");
  const output = Echo.optional().safeParse(finish.output ?? undefined);
  if (!output.success) throw new Refusal("the output does not just repeat inputs");

  const moves = movesOf(recorded);
  if (moves.length > MAX_MOVES) throw new Refusal(`the row took more than ${MAX_MOVES} steps`);
  const opened = placeholders({ ...spec, goal: "", checks: [] }).inputs;
  const inputs = shownInputs(spec);
  const signIn = moves.splice(0, signedOut ? signInLength(moves, inputs) : 0);
  const shared = Object.keys(inputs).filter((name) => !columns.includes(name));
  return { inputs, opened, shared, existed, signIn, moves, end: last.cue.window, output: output.data };
}

/** A sign-in ends with the last of the windows in a row that take a secret, and enters none of the row's values. */
function signInLength(moves: Move[], inputs: Record<string, string>): number {
  const windows: Move[][] = [];
  for (const move of moves) {
    const last = windows.at(-1);
    if (last && (!move.cue || move.cue.window.title === last[0]?.cue?.window.title)) last.push(move);
    else windows.push([move]);
  }
  const takesSecret = (window: Move[] = []) => window.some(({ deed }) => typesSecret(deed));
  const after = windows.findIndex((window, at) => takesSecret(windows[at - 1]) && !takesSecret(window));
  const signIn = windows.slice(0, Math.max(after, 0)).flat();
  return signIn.some(({ deed }) => entersValue(deed, inputs)) ? 0 : signIn.length;
}

function movesOf(recorded: Recorded[]): Move[] {
  const moves: Move[] = [];
  let waitMs = 0;
  for (const { call, terms, cue } of recorded) {
    const { intent } = call;
    if (intent.kind === "action" && intent.action.action === "wait") waitMs += intent.action.duration * 1000;
    const deeds: Deed[] = intent.kind === "action" ? deedsOf(toDisplay(intent.action, terms)) : [];
    if (intent.kind === "request_approval") deeds.push({ action: "request_approval" });
    for (const [index, deed] of deeds.entries()) {
      moves.push({ deed, cue: index === 0 ? cue : undefined, waitMs });
      waitMs = 0;
    }
  }
  return moves;
}

/** Typing is cut at each Tab and Return, since a model presses them as keys one time and types them the next. */
function deedsOf(action: Action): Deed[] {
  if (/^(bash|edit)/.test(action.action)) throw new Refusal("the model used the shell or the editor tool");
  if (action.action !== "type") return onlyLooks(action) ? [] : [action];
  const pieces = action.text.replace(/\r\n?/g, "\n").match(/[\t\n]|[^\t\n]+/g) ?? [];
  return pieces.map((text) =>
    text === "\t" || text === "\n"
      ? { action: "key", text: text === "\t" ? "Tab" : "Return" }
      : { action: "type", text },
  );
}
