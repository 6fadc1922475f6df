import { outputOf } from "../../routines/output.js";
import { REDO_ADVICE } from "../../rows/endings.js";
import type { RowEnding, RowMemory } from "../../rows/state.js";
import type { LogWriter } from "../../store/log-writer.js";
import type { Store } from "../../store/store.js";
import type { RowResult } from "../../task/batch.js";
import type { LearnedRoutine } from "../../task/learned.js";
import type { Hash } from "../../task/log.js";
import type { Status } from "../../task/status.js";
import { fillSpec, isOffline } from "../../task/template.js";
import { isForced } from "../batch/earlier.js";
import { commit, sharedFiles } from "../batch/working-copy.js";
import { appendToLog, type Dependencies, type LogPosition } from "../context.js";
import { workbookLoss } from "../workbooks.js";
import { changesIn, fitOf, openRow, type RowParams, taskOf } from "./params.js";
import { loadLearned, storeLearned } from "./plan.js";

export interface Closing extends RowMemory, Pick<Status, "output" | "usage"> {
  ending: RowEnding;
  read: Record<string, string>;
  /** See `SaveAnswer`. */
  shapes: string[];
  /** The routine that the model has written or mended in this row, and how far that has proved itself. */
  learned?: { routine: Hash } & Pick<LearnedRoutine, "stage" | "branches">;
}

/** How a row ended. `fit` is as in a claim, for the files that it leaves. */
export interface Closed extends Pick<RowResult, "state" | "reason" | "by" | "output"> {
  fit: string;
  /** The hash of the routine that it has left to the batch. */
  routine?: Hash | undefined;
}

export function createCloseRow(dependencies: Dependencies) {
  return (at: LogPosition, params: RowParams, closing: Closing) =>
    appendToLog(dependencies.store, at, (log) => close(dependencies, log, params, closing));
}

/** Puts the row's outcome on record, after its files, so that a row that counts as done is in them. */
async function close(
  { store, apps }: Dependencies,
  log: LogWriter,
  params: RowParams,
  closing: Closing,
): Promise<Closed> {
  const { batch, table, row, app, recall, remember } = await openRow(store, params);
  const { ending, done, usage, read } = closing;
  const { spec } = log.origin;
  const [{ changed, created }, before] = await Promise.all([changesIn(log), recall()]);
  let { state, reason } = ending;
  let { inDoubt } = closing;

  const loss = state === "succeeded" ? await workbookLoss(log) : undefined;
  const files =
    state === "succeeded" && changed.length > 0 && !loss
      ? await commit(store, params, table, log, changed)
      : sharedFiles(log);
  const lostEarlier = state === "skipped" && before?.copy !== undefined && before.inDoubt.length > 0;
  if (!files || lostEarlier || loss) {
    [state, inDoubt] = isOffline(fillSpec(spec), apps) ? ["failed", []] : ["unknown", done];
    reason = files
      ? (loss ??
        `It is in the app, but its change to the task's files was not kept. Make that by hand. ${REDO_ADVICE}`)
      : "Other rows changed its files at the same time. Run the table without --parallel.";
  }
  if (state !== "succeeded" && changed[0])
    reason = `${reason} Its change to ${changed[0].path} was not kept.`;

  const by = state === "succeeded" ? ending.by : null;
  const output = outputOf(spec, read, closing.output);
  const task = taskOf(row, params.attempt);
  const decisions = await decisionsIn(log);
  await batch
    .result(params.index)
    .write({ state, reason, by, task, output, usd: usage.usd, files: created, decisions });

  const copy = changed.length > 0 ? params.copy : before?.copy;
  if (state === "pending" || ending.isRepeatable) {
    await remember(
      before?.attempt === params.attempt ? { state: "cancelled", done: [], inDoubt: [] } : undefined,
    );
  } else if (state === "cancelled" && isForced(table.rules, row)) {
    // A cancelled row runs in the next batch unasked, which one that was done before must not.
    await remember(before?.attempt === params.attempt ? { state: "failed", done, inDoubt } : undefined);
  } else {
    await remember({ state: state === "skipped" ? "succeeded" : state, done, inDoubt, copy });
  }
  if (by === "routine")
    await addShapes(store(params.batch).rows.shapes(table.spec.name, app), closing.shapes);
  const isDone = state === "succeeded" || state === "skipped";
  const tried = isDone && closing.learned && (await loadLearned(log.store, closing.learned.routine));
  let routine: Hash | undefined;
  if (tried && closing.learned) {
    const { stage, branches } = closing.learned;
    const learned = { ...tried, stage, branches: [...new Set([...tried.branches, ...branches])] };
    await log.store.routines(table.spec.name, app).keep(learned);
    routine = await storeLearned(store(params.batch), learned);
  }
  return { state, reason, by, output, routine, fit: fitOf(spec, files ?? []) };
}

async function decisionsIn({ entries, store }: LogWriter): Promise<RowResult["decisions"]> {
  const before = entries[0]?.parent;
  const decisions = [...(before ? await store.entries.between(null, before) : []), ...entries].flatMap(
    ({ event }) => (event.kind === "decision" && !event.withdrawn ? event : []),
  );
  return decisions.length > 0 ? decisions : undefined;
}

async function addShapes(
  record: ReturnType<ReturnType<Store>["rows"]["shapes"]>,
  seen: string[],
): Promise<void> {
  const known = seen.length > 0 ? ((await record.read())?.shapes ?? []) : [];
  if (seen.some((shape) => !known.includes(shape)))
    await record.write({ shapes: [...new Set([...known, ...seen])] });
}
