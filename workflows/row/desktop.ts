import { condition, uuid4 } from "@temporalio/workflow";
import type { RowEnding } from "../../rows/state.js";
import { failedWith } from "../activities.js";
import { asLoss, bootDesktop, closeDesktop, placeDesktop } from "../desktop.js";
import { closeLostDesktop } from "../session.js";
import type { RowRun } from "./run.js";

/** Waits for a lane. The desktop that comes with it has served other rows, and lacks this one's files. */
export async function takeLane(run: RowRun): Promise<void> {
  const { state } = run;
  await run.unlessHalted(() => condition(() => run.hasLane));
  if (!state.desktop || !(state.hasOwnFiles || state.cursor.checkpoint)) return;
  await run
    .appendOnHost("Bring the row's files", (host, at) => host.placeOwnFiles(at, null))
    .catch((error: unknown) => closeLostDesktop(run, asLoss(error)));
}

/** Opens a desktop unless the row has one. Its batch claims it, so that it outlives the row. */
export async function ensureDesktop(run: RowRun): Promise<void> {
  const { state } = run;
  if (state.desktop?.ready) return;
  const name = uuid4();
  run.openedFor(undefined);
  await run
    .interruptibly(async () => {
      await placeDesktop(run, name);
      await run.askBatch("desktop");
      await bootDesktop(run, { name, owner: state.params.batch, disposable: state.parallel, bare: true });
    })
    .catch((error: unknown) => {
      if (failedWith(error, "WorkbookRefused")) run.workbookRefused(error.cause.message);
      throw error;
    });
}

/** Lets the gate learn from the row's writes. If a write got past the rules, returns why the batch must stop. */
export async function reviewWrites(run: RowRun, ending: RowEnding): Promise<string | undefined> {
  const { granted, desktop, row, routine: kept, hasSentKey = false } = run.state;
  if (!granted || !desktop?.ready || (!row.by && ending.state !== "succeeded")) return undefined;
  const succeeded = ending.state === "succeeded";
  const hasSavedByWord = succeeded && row.done.length === 0 && hasSentKey;
  const writes = { succeeded, entered: row.entered, hasSavedByWord, routine: row.plan.routine, kept };
  return run
    .appendOnHost("Review the row's writes", (host, at) => host.reviewWrites(at, writes))
    .catch((error: unknown) => closeLostDesktop(run, asLoss(error)).then(() => undefined));
}

/** Stores the row's files. The desktop stays open only if it can be reset for the next row. */
export async function leaveDesktop(run: RowRun, succeeded: boolean): Promise<void> {
  const { state } = run;
  const byModel = state.row.agent !== undefined && state.row.agent.job !== "sign_in";
  try {
    // A desktop on which the model has failed is in an unknown state.
    const mayStay = state.desktop?.ready && (succeeded || !byModel);
    if (
      !(
        mayStay &&
        (await run.appendOnHost("Tidy the desktop", (host, at) =>
          host.tidyDesktop(at, { succeeded, byModel }),
        ))
      )
    ) {
      if (mayStay) run.desktopEmptied();
      await closeDesktop(run);
    }
  } catch (error) {
    await closeDesktop(run, asLoss(error));
  }
}
