import type { LogWriter } from "../../store/log-writer.js";
import type { Store } from "../../store/store.js";
import { mayCommit } from "../../task/action.js";
import type { RowResult } from "../../task/batch.js";
import type { RowEnd, Status } from "../../task/status.js";
import { fillSpec } from "../../task/template.js";
import { type Dependencies, type Step, step } from "../step.js";
import { type Finding, isOffline } from "./evidence.js";
import { changesIn, everChose, fitOf, openRow, type RowOrder } from "./row.js";
import { isForced, SETTLE_IT, taskOf } from "./standing.js";
import { commit } from "./working-copy.js";

/** How a row's task ended. */
export interface Ending {
  status: Pick<Status, "state" | "reason" | "output" | "usage" | "routine">;
  /** `new`: it was never let near its work. `skipped`: its checks passed beforehand. */
  stage: "new" | "admitted" | "skipped";
  finding: Finding;
}

/** How a row ended. `fit` is as in a claim, for the files that it leaves. */
export interface Closed {
  state: RowEnd;
  replayed: boolean;
  fit: string;
}

export function createCloseRow({ store }: Dependencies) {
  return (at: Step, order: RowOrder, ending: Ending) =>
    step(store, at, (log) => (order.revisit ? amend : close)(store, log, order, ending));
}

/** Puts the row's outcome on record, after its files, so that a row that counts as done is in them. */
async function close(store: Store, log: LogWriter, order: RowOrder, ending: Ending): Promise<Closed> {
  const { batch, table, row, mark } = await openRow(store, order);
  const { spec } = log.origin;
  const { changed, created } = await changesIn(log);
  let { state, reason } = await outcomeOf(log, order, ending);

  const commits = state === "succeeded" && changed.length > 0;
  const files = commits ? await commit(store, order, table, log, changed) : log.origin.files;
  if (!files) {
    state = isOffline(fillSpec(spec)) ? "failed" : "unknown";
    reason = "Other rows change its files at the same time. Run the table without --parallel.";
  }
  if (state !== "succeeded" && changed[0])
    reason = `${reason} Its change to ${changed[0].path} was not kept.`;

  const { output, usage, routine } = ending.status;
  const by = state === "succeeded" ? (routine?.by ?? "model") : null;
  const task = taskOf(row, order.attempt);
  const result = { state, reason, by, task, output, usd: usage.usd, files: created };
  await batch.result(order.index).write(result);
  if (state === "skipped") {
    await mark("succeeded", (await batch.record(row).read())?.copy);
  } else if (ending.stage === "admitted") {
    // A cancelled row runs in the next batch unasked, which one that was done before must not.
    const onRecord = state === "cancelled" && isForced(table.rules, row) ? "failed" : state;
    await mark(onRecord, changed.length > 0 ? order.copy : undefined);
  }
  return { state, replayed: by === "routine", fit: fitOf(spec, files ?? []) };
}

/** Settles a row that this batch has left unknown, where its checks can tell by now. */
async function amend(store: Store, log: LogWriter, order: RowOrder, { finding }: Ending): Promise<Closed> {
  const { batch, mark } = await openRow(store, order);
  const state = ({ done: "succeeded", absent: "failed", differs: "unknown", unclear: "unknown" } as const)[
    finding
  ];
  const first = await batch.result(order.index).read();
  if (first?.state === "unknown" && state !== "unknown") {
    const reason = `${first.reason?.replace(SETTLE_IT, "")}Its checks have since shown that it was${state === "failed" ? " not" : ""}.`;
    await mark(state);
    await batch
      .result(order.index)
      .write({ ...first, state, reason, by: state === "failed" ? null : "model" });
  }
  return { state, replayed: false, fit: fitOf(log.origin.spec, log.origin.files) };
}

async function outcomeOf(
  log: LogWriter,
  { doubtful }: RowOrder,
  { status, stage, finding }: Ending,
): Promise<Pick<RowResult, "state" | "reason">> {
  if (stage === "skipped") return { state: "skipped", reason: "Its checks passed beforehand." };
  if (status.state === "succeeded") return { state: "succeeded", reason: status.routine?.note ?? null };

  const spec = fillSpec(log.origin.spec);
  const why = status.reason ?? "It was cancelled.";
  if (finding === "done" && spec.checks.every((check) => !("look" in check))) {
    return { state: "succeeded", reason: `Its checks pass, though its task did not end well: ${why}` };
  }
  // What a row that did not succeed changed in ~/work is dropped.
  const harmless =
    stage === "new"
      ? !doubtful || finding === "absent"
      : isOffline(spec) || finding === "absent" || !(await everChose(log, mayCommit));
  if (harmless) return { state: status.state === "cancelled" ? "cancelled" : "failed", reason: why };
  return { state: "unknown", reason: `${why} It may have been entered. ${SETTLE_IT}` };
}
