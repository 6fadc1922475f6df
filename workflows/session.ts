import { workflowInfo } from "@temporalio/workflow";
import type { Checked } from "../activities/checks.js";
import type { Loss } from "../activities/turn/loss.js";
import type { DelegatedTool } from "../task/call.js";
import { carryOut } from "./calls.js";
import { runChecks } from "./checks.js";
import { asLoss, closeDesktop, describeLoss, openDesktop, settleDoubt } from "./desktop.js";
import { StuckDetector } from "./limits.js";
import { Model, type Reply } from "./model.js";
import type { People } from "./people.js";
import { type Delegated, HANDOVER, type SessionEnd } from "./state.js";
import type { TaskRun } from "./task-run.js";

/** If the model has saved no notes after this many requests, they are made from the log. */
const MAX_ASKS_FOR_NOTES = 2;

const STUCK = "The model repeats this, and the screen does not change:";
const SILENT = "The model has stopped without a word. How should it go on?";

/** One conversation with the model, from its first message to the task's end or a handover to the next. */
export class Session {
  private readonly model: Model;
  private readonly stuckDetector = new StuckDetector();
  private asksForNotes = 0;
  private reminded = false;
  /** A reply whose calls have stopped at a delegated one, and go on in the next `turn`. */
  private unfinished: Reply | undefined;

  constructor(
    private readonly run: TaskRun,
    private readonly people: People,
  ) {
    this.model = new Model(run, people);
  }

  async work(): Promise<SessionEnd> {
    try {
      const { run, people } = this;
      const problem = run.state.desktop ? undefined : await openDesktop(run);
      await people.whilePaused();
      // A `look` check costs a model call, which is wasted before any work has been done.
      await this.begin(await runChecks(run, { look: run.state.status.turns > 0 }), problem);
      for (;;) {
        const end = await this.turn();
        if (end?.kind === "delegated") throw new Error("A task has no tools to delegate.");
        if (end) return end;
      }
    } catch (error) {
      return asLoss(error);
    }
  }

  /** Writes the first message: the results of the checks, then any notes, then the `briefing`. */
  async begin(
    checked: Pick<Checked, "checks" | "conclusive">,
    briefing: string | undefined,
    delegated: DelegatedTool[] = [],
  ): Promise<void> {
    const { run, people } = this;
    const { state } = run;
    await settleDoubt(run, people, checked);
    const interruption = [state.loss && describeLoss(state.loss), briefing].filter(Boolean).join(" ");
    const opening = {
      number: state.status.sessions,
      checks: checked.checks,
      interruption: interruption || undefined,
      delegated,
    };
    await run.appendOnHost(`Start session ${opening.number}`, (host, at) => host.startSession(at, opening));
    run.screenSeen();
  }

  /** The model replies, and its calls are carried out. Returns how the session ends, once it does. */
  async turn(): Promise<SessionEnd | Delegated | undefined> {
    const { run, people } = this;
    const reply = this.unfinished ?? (await this.model.nextReply());
    this.unfinished = undefined;
    if (!reply) return HANDOVER;
    const full = this.asksForNotes > 0 || reply.full || workflowInfo().continueAsNewSuggested;

    if (reply.kind === "calls") {
      this.reminded = false;
      const outcome = await carryOut(run, people, reply);
      if (outcome.kind === "delegated") this.unfinished = reply;
      if (outcome.kind !== "done") return outcome;
      if (full && outcome.savedNotes) return HANDOVER;
      if (this.stuckDetector.isStuck(outcome)) await people.askToGoOn("stuck", `${STUCK} ${reply.summary}`);
    } else if (this.asksForNotes === 0) {
      await this.answerTextReply(reply.text);
    }
    return full ? this.askForNotes() : undefined;
  }

  /** The first reply without a call gets a reminder. A second one may be a question, so it goes to a person. */
  private async answerTextReply(text: string): Promise<void> {
    if (this.reminded) await this.people.askToGoOn("question", text || SILENT);
    else this.model.nudge("reminder");
    this.reminded = !this.reminded;
  }

  private askForNotes(): SessionEnd | undefined {
    if (this.asksForNotes++ === MAX_ASKS_FOR_NOTES) return HANDOVER;
    this.model.nudge("notes");
    return undefined;
  }
}

/** Closes a lost desktop, and keeps the loss so that the next session is told of it. */
export async function closeLostDesktop(run: TaskRun, loss: Loss): Promise<void> {
  run.desktopLost(loss);
  await closeDesktop(run, loss);
}
