import type { Closing } from "../../activities/row/close.js";
import type { RowEnding } from "../../rows/state.js";
import { needsProbe, whyNotKept } from "../../rows/trial.js";
import { clip } from "../../task/text.js";
import type { Release } from "../batch/reports.js";
import type { RowRun } from "./run.js";

type Conclusion = Pick<Closing, "learned"> & Pick<Release, "notes" | "isSettled"> & { note?: string };

/** Decides what a finished row passes on to later rows, and the note that its batch shows about that. */
export function conclude({ state }: RowRun, ending: RowEnding): Conclusion {
  const { lesson, row, status } = state;
  if (ending.state !== "succeeded" && ending.state !== "skipped") return {};
  if (!row.plan.learns || !row.agent || row.agent.job === "sign_in") return { isSettled: true };

  const routine = lesson?.plan.routine;
  if (!lesson || routine === undefined) {
    if (ending.by !== "model") return {};
    return state.routine !== undefined && row.plan.hasSteps
      ? { isSettled: true, note: "The model has done the row by hand, and left the routine as it is." }
      : {
          isSettled: true,
          notes: clip(status.summary ?? "", 2000),
          note: "The model has done the row by hand and written no routine, so it does the next one too.",
        };
  }

  const lack = whyNotKept(lesson);
  const { branches, isRepair, plan } = lesson;
  if (!lack) {
    const note = `The model has ${isRepair ? "checked or mended the" : "written a"} routine, which does the next rows.`;
    return { learned: { routine, stage: "kept", branches }, isSettled: true, note };
  }
  if (isRepair) return { isSettled: true, note: `The model's repair was not kept, since ${lack}.` };
  const finds =
    plan.parts.length === 1 &&
    plan.parts[0]?.saves &&
    plan.parts[0].hasLookUp &&
    !needsProbe(lesson) &&
    !lesson.gap;
  return {
    learned: { routine, stage: finds ? "finds" : "draft", branches: [] },
    note: `The model's routine cannot be replayed yet, since ${lack}. It tries it again on the next row.`,
  };
}
