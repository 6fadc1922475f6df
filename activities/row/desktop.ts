import type { Hash } from "../../task/log.js";
import { showsDocument, type Window } from "../../task/screen.js";
import { routineOf } from "../../task/spec.js";
import { allowedHosts } from "../../task/template.js";
import { sharedFiles } from "../batch/working-copy.js";
import { checkpoint, filesToRestore } from "../checkpoint.js";
import { type Dependencies, sandboxActivity } from "../context.js";
import { findUnguardedSave, learnSaves, partsSeenByProxy } from "./grant.js";
import { changesIn } from "./params.js";
import { loadLearned, withLearned } from "./plan.js";

export interface Writes {
  succeeded: boolean;
  /** See `RowState`. */
  entered: string[];
  /** No look-up has shown the save, but the model has sent the row's key and says that it is done. */
  hasSavedByWord: boolean;
  /** The model's routine that the row has ended with, and the one that it began with. */
  routine: Hash | undefined;
  kept: Hash | undefined;
}

/** What a row does to a desktop that it shares with the rows before and after it. */
export function createRowDesktopActivities(dependencies: Dependencies) {
  return {
    /** Gives a desktop that is already open the files that only this row has. */
    placeOwnFiles: sandboxActivity(dependencies, async ({ log, sandbox }, _: null) => {
      const shared = sharedFiles(log).map(({ path }) => path);
      await sandbox.place(
        (await filesToRestore(log)).filter(({ path }) => !shared.includes(path) && !path.includes("/")),
      );
    }),

    /** Learns from the writes of a row that has ended. Returns why the batch must stop, where the rules have failed. */
    reviewWrites: sandboxActivity(
      dependencies,
      async (context, { succeeded, entered, hasSavedByWord, ...hashes }: Writes) => {
        const { log, sandbox } = context;
        const [passed, learned, base] = await Promise.all([
          sandbox.passed(log.task),
          loadLearned(log.store, hashes.routine),
          loadLearned(log.store, hashes.kept),
        ]);
        // A write that a person has sent is not a sample of the routine's save, and does not show that the rules have
        // failed.
        if (passed.hasOwnWrite) return undefined;
        const routine = routineOf(withLearned(log.origin, learned).spec);
        if (succeeded) await learnSaves(context, passed, routine, base);
        if (context.apps.length === 0) return findUnguardedSave(context, passed, entered, hasSavedByWord);
        if (allowedHosts(context.spec).length === 0) return undefined;
        return findUnguardedSave(
          context,
          passed,
          await partsSeenByProxy(context, entered, routine),
          hasSavedByWord,
        );
      },
    ),

    /** Stores the row's files and clears its traces. Returns whether the next row would find the desktop as new. */
    tidyDesktop: sandboxActivity(
      dependencies,
      async (context, { succeeded, byModel }: { succeeded: boolean; byModel: boolean }) => {
        const { log, sandbox, spec } = context;
        await checkpoint(context);
        const [{ changed, created }, work] = await Promise.all([changesIn(log), log.checkpoint()]);
        const own = [...new Set([...created.map(({ path }) => path), ...(log.origin.row?.files ?? [])])];
        const [windows, { held }] = await Promise.all([
          sandbox.tidy(own),
          sandbox.traffic(),
          sandbox.grant(null),
        ]);

        const isIntact =
          !work ||
          (work.skipped.length === 0 &&
            work.files.every(({ loss }) => !loss) &&
            sharedFiles(log).every(({ path }) => work.files.some((file) => file.path === path)));
        // A document that the model did not save may still show its values, which must not get into the next row.
        const saved = !byModel || changed.some(({ path }) => path === spec.open);
        const isKept = (window: Window) => saved && showsDocument(window, spec.open ?? "");
        // A listed app may have any number of windows, and their titles need not name a file.
        const counted = windows.filter(({ app }) => !saved || !context.apps.some(({ name }) => name === app));
        const others = counted.filter(({ app }) => app !== "browser");
        const isClear =
          held.length === 0 && counted.length <= 2 && others.length <= 1 && others.every(isKept);
        return isIntact && isClear && (succeeded || changed.length === 0);
      },
    ),
  };
}
