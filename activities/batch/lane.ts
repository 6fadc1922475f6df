import { type Action, mayCommit } from "../../task/action.js";
import { showsDocument, type Window } from "../../task/screen.js";
import { placeholders } from "../../task/template.js";
import { checkpoint, filesToReturn } from "../checkpoint.js";
import { atDesk, type Dependencies } from "../step.js";
import type { Ending } from "./close-row.js";
import { type Finding, isOffline, weigh } from "./evidence.js";
import { changesIn, everChose, openRow, type RowOrder } from "./row.js";
import { taskOf } from "./standing.js";

/** What a row does to its lane's desktop before and after its work. */
export function createLaneActivities(dependencies: Dependencies) {
  const { store } = dependencies;

  return {
    /** Decides whether the row may act. Where it may, that is on record before it does. `passing`: its checks pass. */
    admitRow: atDesk(
      dependencies,
      async (
        desk,
        { order, passing }: { order: RowOrder; passing: boolean },
      ): Promise<Omit<Ending, "status">> => {
        const { batch, row, mark } = await openRow(store, order);
        let finding = passing || order.doubtful ? await weigh(desk) : "unclear";
        if (finding === "done" && order.doubtful) {
          // The server has the row. That says nothing of a file that it changed as well, or of a `look` check.
          const hasMore =
            (await batch.record(row).read())?.copy || desk.spec.checks.some((check) => "look" in check);
          if (hasMore) finding = "unclear";
        }
        if (finding === "done") return { stage: "skipped", finding };
        if (order.revisit || (order.doubtful && finding !== "absent")) return { stage: "new", finding };
        await mark("begun");
        return { stage: "admitted", finding: "unclear" };
      },
    ),

    /** Whether the checks show the row as done, though none of its values has been entered. */
    wasThere: atDesk(dependencies, async (desk, order: RowOrder) => {
      const { row } = await openRow(store, order);
      const values = Object.values(row.values).filter(Boolean);
      const enters = (action: Action) =>
        action.action === "type" && values.some((value) => action.text.includes(value));
      if ((await everChose(desk.log, enters)) || (await filesToReturn(desk.log)).length > 0) return false;
      return (await weigh(desk)) === "done";
    }),

    /** Lets the row's one write pass. A grant after the first needs proof that none before it has had any effect. */
    grantRow: atDesk(dependencies, async (desk, { order, number }: { order: RowOrder; number: number }) => {
      const { row } = await openRow(store, order);
      const mayHaveWritten = number > 1 && (await everChose(desk.log, mayCommit));
      if (mayHaveWritten && (await weigh(desk)) !== "absent") return;
      // Only what the goal names is typed, and so can be in the request.
      const typed = placeholders({ ...desk.log.origin.spec, open: undefined, checks: [] }).inputs;
      await desk.sandbox.grant({
        id: `${taskOf(row, order.attempt)}.${number}`,
        values: Object.fromEntries(Object.entries(row.values).filter(([name]) => typed.includes(name))),
      });
    }),

    /** What a row that did not succeed has left behind. */
    weighRow: atDesk(dependencies, async (desk, _: null): Promise<Finding> => {
      const { settled } = await desk.sandbox.look("settled");
      const finding = await weigh(desk);
      // A page that is still busy may be waiting for its save.
      return finding === "absent" && !settled && !isOffline(desk.spec) ? "unclear" : finding;
    }),

    /** Stores the row's files and clears its traces. Returns whether the next row would find the desktop as new. */
    tidyDesktop: atDesk(dependencies, async (desk, { acted }: { acted: boolean }): Promise<boolean> => {
      const { log, sandbox, spec } = desk;
      await checkpoint(desk);
      const [{ changed, created }, work] = await Promise.all([changesIn(log), log.checkpoint()]);
      await sandbox.grant(null);
      const windows = await sandbox.tidy(created.map(({ path }) => path));

      const intact =
        !work ||
        (work.skipped.length === 0 && work.files.length - created.length === log.origin.files.length);
      // A document that the row did not save may still show its values, which must not get into the next row.
      const saved = !acted || changed.some(({ path }) => path === spec.open);
      const isKept = (window: Window) => saved && showsDocument(window, spec.open ?? "");
      const others = windows.filter(({ app }) => app !== "browser");
      return intact && windows.length <= 2 && others.length <= 1 && others.every(isKept);
    }),
  };
}
