import { activityInfo, cancellationSignal } from "@temporalio/activity";
import { sameWindow } from "../../routines/cues.js";
import { shownInputs, wasSteered } from "../../routines/example.js";
import { attempt, Refusal } from "../../routines/refusal.js";
import { callsFor, nextTurn, STOPPED, stepOf } from "../../routines/replay.js";
import type { Load } from "../../routines/steps.js";
import { onlyLooks } from "../../task/action.js";
import type { Call, Finish } from "../../task/call.js";
import { ALL_STEPS, type Routine, type Step } from "../../task/routine.js";
import type { Window } from "../../task/screen.js";
import { keepSight } from "../screenshots.js";
import { type Dependencies, type Desk, sessionOf } from "../step.js";
import type { Acted } from "../turn/act.js";
import { type Answer, failure } from "../turn/answer.js";
import type { Before } from "../turn/respond.js";
import { heldNeed } from "../turn/traffic.js";
import { callKey, latestTurn, type Turn } from "../turn/turn.js";
import { getRoutine, imagesIn } from "./stored.js";
import { strayFrom, watch } from "./watch.js";

/** Adds to `act` what routines need: the model's turn is recorded, and a routine's turns follow one another. */
export async function withRoutines(
  { store }: Dependencies,
  desk: Desk,
  actOnce: (before?: Before) => Promise<Acted>,
): Promise<Acted> {
  const { log, spec } = desk;
  const { routine: chosen, terms } = sessionOf(log).start;
  if (!log.origin.shelf) return actOnce();
  if (!chosen) return actOnce((turn, call) => recordCue(desk, turn, call));

  const routine = await attempt(() => getRoutine(store, chosen));
  if (routine instanceof Refusal) {
    const stop = failure(`${STOPPED} ${routine.message}.`);
    return actOnce(async (turn, call) => ((await isPast(desk, turn, call)) ? undefined : stop));
  }
  const calls = callsFor(routine, shownInputs(log.origin.spec), spec.goal, terms);
  for (;;) {
    const acted = await actOnce((turn, call) => awaitCue(desk, imagesIn(store), routine, turn, call));
    // An earlier attempt may have come further than this one.
    if (acted.kind === "lost" && activityInfo().attempt > 1)
      return { ...acted, doubt: { calls: ALL_STEPS, mayCommit: true } };
    if (acted.kind !== "done" || latestTurn(log.entries).results.some(({ failed }) => failed)) return acted;
    const turn = nextTurn(routine, calls, sessionOf(log).events);
    if (turn.calls.length === 0) return acted;
    log.add(turn);
  }
}

/** Whether an earlier attempt got to a call, so that the screen before it is gone. */
function isPast({ sandbox }: Desk, turn: Turn, call: Call): Promise<boolean> {
  const action = turn.calls.slice(turn.calls.indexOf(call)).find(({ intent }) => intent.kind === "action");
  return action ? sandbox.hasBegun(callKey(turn, action)) : Promise.resolve(false);
}

async function recordCue(desk: Desk, turn: Turn, call: Call): Promise<undefined> {
  const { log, sandbox } = desk;
  const { intent } = call;
  if ((intent.kind === "action" && onlyLooks(intent.action)) || (await isPast(desk, turn, call))) return;
  const { image, window } = await keepSight(log, await sandbox.look("settled", cancellationSignal()));
  const { task } = await log.commit();
  await log.store.records.cue(callKey(turn, call)).write({ image: image.hash, task, window });
}

async function awaitCue(desk: Desk, load: Load, routine: Routine, turn: Turn, call: Call) {
  if (await isPast(desk, turn, call)) return undefined;
  if (wasSteered(sessionOf(desk.log).events)) return failure(`${STOPPED} a person had something to say.`);
  const step = routine.steps[stepOf(call)];
  if (!step) {
    const isChecked = turn.recent.some(({ kind }) => kind === "checks");
    if (isChecked || !routine.finish || call.intent.kind !== "finish") return undefined;
    return awaitEnd(desk, routine.finish.window, call.intent);
  }
  const answer = await awaitStep(desk, load, step);
  // An attempt that Temporal has given up on may have taken the step meanwhile.
  return answer && !(await isPast(desk, turn, call)) ? answer : undefined;
}

async function awaitStep({ sandbox }: Desk, load: Load, step: Step): Promise<Answer | undefined> {
  let why: string | undefined;
  for await (const frame of watch(sandbox, step.waitMs)) {
    why = await strayFrom(step, frame, load);
    if (!why) return undefined;
    const need = heldNeed(await sandbox.traffic());
    if (need) return need;
  }
  return failure(`${STOPPED} ${why}.`);
}

/** Gives the last step time to take effect. Whatever the screen shows then, it is the checks that decide. */
async function awaitEnd({ sandbox }: Desk, end: Window, finish: Finish): Promise<Answer | undefined> {
  for await (const { window } of watch(sandbox, 0)) {
    const need = heldNeed(await sandbox.traffic());
    if (need) return need;
    // Only a page may yet send something. Any other app has saved once it is idle, long before it has settled.
    if (sameWindow(end, window)) return window.app === "browser" ? undefined : { kind: "finish", finish };
  }
  return undefined;
}
