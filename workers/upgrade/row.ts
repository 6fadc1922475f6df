import { z } from "zod";
import { unfinishedResult } from "../../activities/batch/earlier.js";
import type { Closing } from "../../activities/row/close.js";
import { openRow, type RowParams } from "../../activities/row/params.js";
import { REDO_ADVICE } from "../../rows/endings.js";
import { mayCommit } from "../../task/action.js";
import { isUndone, RowResult, specOfRow } from "../../task/batch.js";
import { actionsOf } from "../../task/call.js";
import type { Event } from "../../task/log.js";
import type { Spec } from "../../task/spec.js";
import { initialStatus, Status } from "../../task/status.js";
import { fillSpec, isOffline } from "../../task/template.js";
import { type History, readHistory } from "./history.js";
import { countsIn, eventsUpTo, placeIn, sealedStatus } from "./log.js";
import { oldRun, terminate, type Upgrader } from "./upgrader.js";

const INTERRUPTED = "Deskhand was upgraded while it was under way.";

/** The activities of version 0.1 that could act without the log showing it yet. */
const ACTING = ["act", "beginReplay", "beginSignIn"];

const Ordered = z.object({
  order: z.object({
    batch: z.string(),
    table: z.string(),
    copy: z.string(),
    index: z.int(),
    attempt: z.int(),
  }),
});
const Input = z.union([
  Ordered,
  z.object({ continued: z.object({ row: Ordered }) }).transform(({ continued }) => continued.row),
]);

/** What the `closeRow` of version 0.1 was told. */
const Ending = z.object({
  status: Status.pick({ state: true, output: true, routine: true }),
  finding: z.string(),
});

/** Ends the task of a row, puts on record what may have come of it, and seals its log. */
export async function endRow(upgrader: Upgrader, id: string): Promise<void> {
  const { client, store } = upgrader;
  const run = await oldRun(client, id);
  if (!run) return;
  // A history proves what a row has not done only once it cannot grow. Its batch finds the row again after a kill.
  if (!run.closeTime) await terminate(client, run);
  if (await sealedStatus(store, id)) return;

  const history = await readHistory(client, run);
  const { order } = Input.parse(history.input);
  const at = placeIn(history) ?? {
    cursor: (await upgrader.beginRow(id, order, undefined)).cursor,
    backlog: [],
  };
  const events = await eventsUpTo(store, at);
  const counts = countsIn(events);

  const { table, row, recall } = await openRow(store, order);
  const record = await recall();
  // Any other record is final, or is an earlier task's, since this one was not yet allowed to act.
  if (record?.state === "begun" && record.attempt === order.attempt) {
    const closing = closingOf(history, events, fillSpec(specOfRow(table, row)));
    await upgrader.closeRow({ ...at, backlog: [] }, order, {
      ...closing,
      usage: counts.usage,
      read: {},
      shapes: [],
    });
  }

  const { state, reason, output } = await resultOf(upgrader, order, id);
  const ending = isUndone(state)
    ? ({ state: state === "cancelled" ? state : "failed", reason } as const)
    : ({ state: "succeeded", output } as const);
  await upgrader.end(at, { ...initialStatus(id), ...counts, ...ending, row: { batch: order.batch, state } });
}

function closingOf(
  history: History,
  events: Event[],
  spec: Spec,
): Omit<Closing, "usage" | "read" | "shapes"> {
  const ending = { by: null, isRepeatable: false, omen: "none" } as const;
  const nothing = { done: [], inDoubt: [], output: null };
  // A row that was being recorded as done may be in the shared files already, where it must not be added again.
  const told = Ending.safeParse(history.activities.findLast(({ name }) => name === "closeRow")?.args[2]).data;
  const wasFound = told?.finding === "done" && spec.checks.every((check) => !("look" in check));
  if (told && (told.status.state === "succeeded" || wasFound)) {
    const { output, routine } = told.status;
    return {
      ...nothing,
      output,
      ending: { ...ending, state: "succeeded", reason: null, by: routine?.by ?? "model" },
    };
  }
  // All that an offline row has changed is dropped with its desktop.
  if (isOffline(spec, []) || !mayHaveSaved(history, events))
    return {
      ...nothing,
      ending: { ...ending, state: "cancelled", reason: `${INTERRUPTED} It had saved nothing.` },
    };
  const reason = `${INTERRUPTED} It may have been entered. ${REDO_ADVICE}`;
  // No part has this name, so it stands for all of them.
  return { ...nothing, inDoubt: [""], ending: { ...ending, state: "unknown", reason } };
}

function mayHaveSaved({ activities }: History, events: Event[]): boolean {
  if (activities.some(({ name, isUnderWay }) => isUnderWay && ACTING.includes(name))) return true;
  return events.some(
    (event) =>
      (event.kind === "reply" && actionsOf(event.calls).some(mayCommit)) ||
      (event.kind === "session" && event.routine !== undefined) ||
      (event.kind === "pause" && event.takeOver) ||
      (event.kind === "resume" && event.tookOver),
  );
}

/** Every row that had a task gets a result, by which `delete` finds that task. */
async function resultOf({ store }: Upgrader, order: RowParams, task: string): Promise<RowResult> {
  const { batch, recall } = await openRow(store, order);
  const stored = batch.result(order.index);
  const told = await stored.read();
  if (told) return told;
  const result =
    unfinishedResult(await recall(), INTERRUPTED) ??
    RowResult.parse({ state: "cancelled", reason: INTERRUPTED });
  await stored.write({ ...result, task });
  return result;
}
