// The ways in which a row ends. Its final state depends on what may be in the app, never on what went wrong.
import type { RowEnding, RowState } from "./state.js";

export const REDO_ADVICE = "If you cannot find it, run the table with --redo and its key.";

function end(state: RowState, ending: Pick<RowEnding, "state" | "reason"> & Partial<RowEnding>): RowState {
  return {
    ...state,
    command: { do: "end", ending: { by: null, isRepeatable: state.plan.dryRun, omen: "none", ...ending } },
  };
}

/** Ends a row whose parts have all been found in the app or have all run. */
export function complete(state: RowState): RowState {
  const { plan, by, agent, hadDoubt, routineFault } = state;
  const saves = plan.parts.some((part) => part.saves);
  if (by) {
    const outcome = agent?.outcome;
    const gaveUpReason =
      outcome?.kind === "gave_up" && `It is in the app, though its task did not end well: ${outcome.reason}`;
    const reason =
      gaveUpReason ||
      (routineFault && `The routine stopped, and the model did the row. ${routineFault}`) ||
      null;
    return end(state, { state: "succeeded", reason, by, omen: "good", isRepeatable: !saves });
  }
  if (agent?.job === "read" && !agent.wasFenced)
    return end(state, { state: "succeeded", reason: null, by: "model", omen: "good", isRepeatable: true });
  const reason = hadDoubt ? "An earlier batch has entered it." : "It was in the app already.";
  return end(state, { state: "skipped", reason });
}

/** Ends a dry run that has reached the save without a problem. */
export function endDryRun(state: RowState): RowState {
  return end(state, { state: "pending", reason: "A dry run found nothing in its way.", omen: "good" });
}

/** Ends a row that cannot go on. Its final state depends on which parts are done or in doubt. */
export function giveUp(state: RowState, why: string, omen: RowEnding["omen"] = "suspect"): RowState {
  const { plan, inDoubt, done, halt, save, hadDoubt } = state;
  // Doubt left by an earlier batch, or a person's cancellation, predicts nothing about the next row.
  const ending = { omen: (hadDoubt && !save) || halt?.state === "cancelled" ? "none" : omen, why } as const;
  const names = (parts: string[]) => parts.map((name) => JSON.stringify(name)).join(", ");
  const areAllPartsDone = plan.parts.every(({ name }) => done.includes(name));
  // An offline row's changes to the files are discarded, so it cannot be partly done.
  if (plan.offline && !areAllPartsDone)
    return end(state, { ...ending, state: halt?.state ?? "failed", reason: why });
  if (inDoubt.length > 0) {
    const what =
      plan.parts.length > 1
        ? `The part ${names(inDoubt.slice(0, 1))} may have been done.`
        : "It may have been entered.";
    return end(state, { ...ending, state: "unknown", reason: `${why} ${what} ${REDO_ADVICE}` });
  }
  if (areAllPartsDone) return complete(state);
  if (done.length > 0)
    return end(state, { ...ending, state: "partial", reason: `${why} Done so far: ${names(done)}.` });
  return end(state, { ...ending, state: halt?.state ?? "failed", reason: why });
}
