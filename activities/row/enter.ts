import { StepsStopped } from "../../routines/failure.js";
import { idOfBranch } from "../../routines/ids.js";
import type { Interpreter } from "../../routines/interpreter.js";
import { judgeSave, LOST_SAVE, type Save } from "../../rows/save.js";
import type { RowMemory, StepsOutcome } from "../../rows/state.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { appNames } from "../../task/apps.js";
import type { Hash } from "../../task/log.js";
import { describeStep, type PageStep } from "../../task/page-step.js";
import { routineOf } from "../../task/spec.js";
import { markOf } from "../../task/takeover.js";
import { checkpoint } from "../checkpoint.js";
import type { Dependencies, SandboxContext } from "../context.js";
import { approveSaveInApp, type GrantParams, grantSave } from "./grant.js";
import { fenceForTrial } from "./look-up.js";
import { openRow, type RowParams } from "./params.js";
import { loadLearned, withLearned } from "./plan.js";
import { requireSent, requireSupervised, requireUnsaved } from "./supervision.js";
import { withSteps } from "./with-steps.js";

export interface EnterParams extends RowMemory {
  params: RowParams;
  /** The name of this run of steps, under which the guard records whether their save has left the sandbox. */
  name: string;
  part: number;
  title: string;
  read: Record<string, string>;
  /** The model's routine whose part this is, and the one that the batch has. */
  routine: Hash | undefined;
  kept: Hash | undefined;
  /** The model is trying the routine. */
  isTrial: boolean;
  stopsBeforeSave: boolean;
  /** Given where a person has approved the table. */
  grant: GrantParams | undefined;
  /** The numbers of the takeovers in which a person may have saved the part. */
  takeovers: number[];
}

export interface Entered {
  outcome: StepsOutcome;
  /** See `SaveAnswer`. */
  shapes?: string[];
  /** The ids of the `if` steps that it took. */
  branches?: string[];
  /** The name of the approval that a person has given for it. */
  approval?: string | undefined;
}

const FATES: Record<Save["fate"], string> = {
  unsent: "The page sent nothing.",
  unanswered: "The app did not say that it took the save.",
  answered: "The app answered the save.",
  refused: "The app refused the save.",
  turned_away: "The app turned the save away for now.",
};

export function createEnter(dependencies: Dependencies) {
  const { store } = dependencies;

  return withSteps<EnterParams, Entered>(dependencies, {
    title: (_context, { title }) => title,
    describe: ({ outcome }) =>
      outcome.kind === "saved" ? `${FATES[outcome.save.fate]} ${outcome.save.error ?? ""}`.trim() : undefined,

    async ifLost({ sandbox }, { name }, detail) {
      const hasLeft = await sandbox.hasSent(name).catch(() => true);
      return {
        outcome: hasLeft
          ? { kind: "saved", save: LOST_SAVE, read: {} }
          : { kind: "stopped", failure: { cause: "interrupted", detail } },
      };
    },

    async run(context, driver, entering) {
      const { params, name, read, grant, done, inDoubt, isTrial, stopsBeforeSave } = entering;
      const { log, sandbox } = context;
      const [{ table, app, remember }, learned] = await Promise.all([
        openRow(store, params),
        loadLearned(log.store, entering.routine),
      ]);
      const subject = withLearned(log.origin, learned);
      const part = routineOf(subject.spec)?.parts[entering.part] ?? { name: "", steps: [] };
      const save = part.steps.find((step) => "save" in step);
      if (save && !stopsBeforeSave && (await hasPersonWritten(sandbox, entering))) {
        await remember({ state: "begun", done, inDoubt: [...inDoubt, part.name] });
        if (grant) await sandbox.grant(null);
        return { outcome: { kind: "saved", save: LOST_SAVE, read: {} } };
      }
      const known = table.rules.dryRun
        ? await store(params.batch).rows.shapes(table.spec.name, app).read()
        : undefined;
      const fence = table.rules.dryRun
        ? { keeps: "unknown" as const, shapes: known?.shapes ?? [] }
        : isTrial && !save
          ? fenceForTrial(context)
          : undefined;
      const steps = driver.interpreterFor(subject, read, fence);
      const all = part.lookUp ? part.steps : steps.fromFreshPage(part.steps);
      const branches = () => [...steps.branches].map(idOfBranch);
      let approval: string | undefined;
      try {
        await steps.run(all.filter((step) => step !== save));
        if (isTrial && steps.latest.fenced)
          throw steps.stop("broken", 'A step has sent a write. Make that step a "save".');
        const ran: Entered = { outcome: { kind: "ran", read: steps.read }, branches: branches() };
        if (!save) return ran;

        const step = steps.commitStep(save);
        const words = [...driver.words];
        await steps.noting("Read the form back", () => steps.readBack({ again: true }));
        if (!(await driver.hasBegunSave())) {
          const place = isTrial || grant ? await placeOf(context, step) : undefined;
          // A look-up in a listed app has no tab of its own, and would leave the form.
          const canLookAside = place !== "listed" || !part.lookUp;
          if (isTrial && canLookAside) await requireUnsaved(context, driver, subject, entering, part.steps);
          if (!isTrial && learned && !stopsBeforeSave) requireSupervised(steps, learned);
          if (stopsBeforeSave) return ran;
          if (grant && place !== "built_in") {
            const base = await loadLearned(log.store, entering.kept);
            const letPass = place === "browser" ? grantSave : approveSaveInApp;
            approval = await letPass(context, driver, steps, { ...grant, part, base, words, save: step });
            // The form may have changed while the person was deciding.
            if (approval) await steps.readBack();
          }
          await remember({ state: "begun", done, inDoubt: [...inDoubt, part.name] });
        }
        const sent = await steps.noting(describeStep(step), () => send(context, steps, step, name));
        if (isTrial) await requireSent(context, steps, part.name, grant);
        if (grant) await sandbox.grant(null);
        return { ...sent, branches: branches(), approval };
      } catch (error) {
        if (!(error instanceof StepsStopped)) throw error;
        if (grant) await sandbox.grant(null);
        if (error.failure.cause === "broken" && !isTrial) await discardUnsaved(sandbox, steps);
        return { outcome: { kind: "stopped", failure: driver.explain(error.failure) }, approval };
      }
    },
  });
}

/** The app may not show a person's save yet, so a look-up that finds nothing is no reason to enter the part. */
async function hasPersonWritten(sandbox: Sandbox, { takeovers }: EnterParams): Promise<boolean> {
  const sent = await Promise.all(takeovers.map((number) => sandbox.hasSent(markOf({ number }))));
  return sent.includes(true);
}

/** Which kind of app gets the save. A built-in app only writes a file, so its save needs no approval. */
async function placeOf(
  { sandbox, apps }: SandboxContext,
  save: PageStep,
): Promise<"browser" | "listed" | "built_in"> {
  if ("target" in save && save.target?.image === undefined) return "browser";
  const { app } = (await sandbox.focus()).window;
  if (app === "browser") return "browser";
  // A viewer that has lost its connection has no window.
  return apps.length === 0 || appNames().includes(app) ? "built_in" : "listed";
}

/**
 * Discards what the steps have typed into a document. Otherwise the model, if it takes the row over, would save that
 * too.
 */
async function discardUnsaved(sandbox: Sandbox, steps: Interpreter): Promise<void> {
  if ((await sandbox.focus()).window.app === "browser") return;
  await steps.run(steps.fromFreshPage([])).catch((error: unknown) => {
    if (!(error instanceof StepsStopped)) throw error;
  });
}

/** Throws `StepsStopped` only where it is certain that the save has not left. */
async function send(
  context: SandboxContext,
  steps: Interpreter,
  step: PageStep,
  mark: string,
): Promise<Entered> {
  const { sandbox } = context;
  await sandbox.mark(mark, true);
  const cutOff = await steps.perform(step).then(
    () => undefined,
    (error: unknown) => {
      if (!(error instanceof StepsStopped)) throw error;
      const { obstacle } = steps.latest;
      if (error.failure.cause === "denied" || (obstacle && obstacle.cause !== "error")) throw error;
      return error;
    },
  );
  // The executor does one step at a time, so this also waits for a click that was cut off on our side.
  const answer = await steps.answer().catch((error: unknown) => {
    if (!(error instanceof StepsStopped)) throw error;
  });
  if (answer?.file) {
    // The guard sees nothing of a save to a file, and only a file that is stored outlasts the desktop.
    await checkpoint(context);
    const save: Save = answer.file.isWritten ? { fate: "answered", hasKey: true } : LOST_SAVE;
    return { outcome: { kind: "saved", save, read: steps.read } };
  }
  if (cutOff && !(await sandbox.hasSent(mark))) throw cutOff;
  const save = answer && !cutOff ? judgeSave(answer) : LOST_SAVE;
  // A request that failed without leaving the sandbox, as while the guard was away, has reached nobody.
  if (
    save.fate === "unanswered" &&
    answer?.writes.every(({ isOpen }) => !isOpen) &&
    !(await sandbox.hasSent(mark))
  )
    throw new StepsStopped({ cause: "unavailable", detail: "The save did not reach the app." });
  return { outcome: { kind: "saved", save, read: steps.read }, shapes: answer?.shapes };
}
