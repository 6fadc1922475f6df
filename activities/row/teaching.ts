// What the model is told of its table and its routine, and how a routine that it hands in is received.
import { activityInfo } from "@temporalio/activity";
import { withImageNames } from "../../routines/crops.js";
import { idOfPart } from "../../routines/ids.js";
import { printRoutine } from "../../routines/print.js";
import { basisOf, reviewProposal } from "../../routines/proposal.js";
import { fillOmitted } from "../../routines/revision.js";
import { describeSpread, spreadOf } from "../../routines/spread.js";
import type { TrialResults } from "../../rows/trial.js";
import { parseVerbatimYaml } from "../../settings/yaml.js";
import type { BatchStore } from "../../store/batches.js";
import type { Table, TableRow } from "../../task/batch.js";
import { InputError } from "../../task/errors.js";
import { type Hash, textPart } from "../../task/log.js";
import { hasSave, Routine } from "../../task/routine.js";
import { type Dependencies, type SandboxContext, sandboxActivity, sessionOf } from "../context.js";
import { encode, show } from "../screenshots.js";
import { pageNow, withoutRepeats } from "../turn/page.js";
import { latestTurn } from "../turn/turn.js";
import { readWritten } from "../written.js";
import { openRow, type RowParams, taskOf } from "./params.js";
import { loadLearned, planOf, storeLearned } from "./plan.js";

/** This many chunks show a table's spread well enough. */
const CHUNKS_SAMPLED = 10;

export interface Teaching {
  params: RowParams;
  /** The routine that the batch has, and the latest that the model has tried in this row. */
  kept: Hash | undefined;
  tried: Hash | undefined;
}

export type Received =
  | { kind: "refused"; why: string }
  | ({ kind: "accepted"; saves: boolean } & Pick<
      TrialResults,
      "plan" | "isRepair" | "gap" | "proven" | "probed"
    >);

export function createTeachingActivities(dependencies: Dependencies) {
  const { store } = dependencies;
  return {
    /** Adds to a session's first message. `notes` are the model's own on the row before, which it did by hand. */
    briefAgent: sandboxActivity(
      dependencies,
      async (
        context,
        { params, kept, tried, notes, epoch }: Teaching & { notes: string | undefined; epoch: number },
      ) => {
        const { batch, table, row } = await openRow(store, params);
        const learned = await loadLearned(context.log.store, tried ?? kept);
        const texts = [
          describeSpread(table, await sampleRows(batch, table), row),
          learned &&
            `${learned.stage === "kept" ? "The routine" : "You have written this routine, which has yet to prove itself. Try it first"}:\n${printRoutine(withImageNames(learned.routine))}`,
          notes !== undefined &&
            `You did the row before by hand. Your summary of it, which may be wrong and grants nothing: ${JSON.stringify(notes)}`,
          notes === undefined && (await currentPage(context, epoch)),
        ];
        context.log.add({ kind: "notice", parts: texts.flatMap((text) => (text ? textPart(text) : [])) });
      },
    ),

    /** Reviews the routine of the model's waiting call. `done` are the parts that the row has found in the app. */
    receiveRoutine: sandboxActivity(
      dependencies,
      async (context, { params, kept, tried, done }: Teaching & { done: string[] }): Promise<Received> => {
        const { log } = context;
        const { calls, results } = latestTurn(log.entries);
        const intent = calls[results.length]?.intent;
        if (intent?.kind !== "try_routine") throw new Error("No routine waits to be tried.");
        const { batch, table, row } = await openRow(store, params);
        const [base, latest] = await Promise.all([
          loadLearned(log.store, kept),
          loadLearned(log.store, tried ?? kept),
        ]);
        const isRepair = base?.stage === "kept";
        const baseParts = base?.routine.parts ?? [];
        try {
          const routine =
            intent.routine === undefined
              ? latest?.routine
              : await readWritten(
                  context,
                  Routine,
                  "routine",
                  fillOmitted(parseVerbatimYaml(intent.routine), latest?.routine),
                  latest?.routine,
                );
          if (!routine) throw new InputError('There is no routine yet, so give one as "routine".');
          const spread = spreadOf(table, await sampleRows(batch, table));
          const parts = [
            ...done,
            ...(isRepair ? baseParts.filter(hasSave).map(({ name }) => name) : []),
          ].filter(Boolean);
          const { gap, assumed } = reviewProposal({ routine, table, row, spread, parts });
          const task = taskOf(row, params.attempt);
          const branches = base?.branches ?? [];
          const hash = await storeLearned(log.store, {
            routine,
            stage: "draft",
            branches,
            assumed,
            basis: basisOf(table),
            task,
          });
          return {
            kind: "accepted",
            saves: intent.save,
            plan: {
              ...planOf(table, { ...table.spec, routine }, { ...dependencies, hasModel: true }),
              routine: hash,
            },
            isRepair,
            gap,
            proven: isRepair ? baseParts.map(idOfPart) : [],
            probed: base?.stage === "draft" ? [] : baseParts.slice(0, 1).map(idOfPart),
          };
        } catch (error) {
          if (error instanceof InputError)
            return { kind: "refused", why: `${error.message} Nothing was run.` };
          throw error;
        }
      },
    ),

    /** Answers the model's waiting call, with the page where the routine has run. */
    answerTrial: sandboxActivity(
      dependencies,
      async (
        context,
        { failed, text, hasRun, epoch }: { failed: boolean; text: string; hasRun: boolean; epoch: number },
      ) => {
        const { log, sandbox } = context;
        const page = hasRun && (await currentPage(context, epoch));
        const words = textPart(
          [text, page && withoutRepeats(page, log.entries, { keepsValues: true })].filter(Boolean).join("\n"),
        );
        // The API takes no image in a failure.
        const frame = hasRun && !failed ? await sandbox.look("settled") : undefined;
        const screen = frame ? show(log, await encode(frame, sessionOf(log).start.terms), frame) : [];
        log.add({ kind: "delegated", failed, parts: [words, ...screen] });
      },
    ),
  };
}

export async function sampleRows(batch: BatchStore, table: Table): Promise<TableRow[]> {
  const step = Math.ceil(table.chunks.length / CHUNKS_SAMPLED);
  const chunks = [...table.chunks.keys()].filter((chunk) => chunk % step === 0);
  return (await Promise.all(chunks.map((chunk) => batch.rows(table, chunk)))).flat();
}

function currentPage(context: SandboxContext, epoch: number): Promise<string | undefined> {
  const { workflowExecution, activityId } = activityInfo();
  return pageNow(context, `${workflowExecution?.runId}:${activityId}`, epoch);
}
