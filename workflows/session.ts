import { workflowInfo } from "@temporalio/workflow";
import { carryOut } from "./calls.js";
import { runChecks } from "./checks.js";
import { asLoss, describeLoss, openDesktop, settleDoubt } from "./desktop.js";
import { Repeats } from "./limits.js";
import { Model } from "./model.js";
import type { People } from "./people.js";
import { getReady } from "./routine/ready.js";
import { tryRoutine } from "./routine/replay.js";
import type { Run } from "./run.js";
import { FINISHED, HANDOVER, type SessionEnd } from "./state.js";

/** After that, the notes are made from the log. */
const MAX_ASKS_FOR_NOTES = 2;

const STUCK = "The model repeats this, and the screen does not change:";
const SILENT = "The model has stopped without a word. How should it go on?";

/** One conversation with the model, from its first message to the task's end or a handover to the next. */
export class Session {
  private readonly model: Model;
  private readonly repeats = new Repeats();
  private asksForNotes = 0;
  private reminded = false;

  constructor(
    private readonly run: Run,
    private readonly people: People,
  ) {
    this.model = new Model(run, people);
  }

  async work(): Promise<SessionEnd> {
    try {
      let end = await this.begin();
      while (!end) end = (await this.turn()) ?? (await this.doWithoutModel());
      return end;
    } catch (error) {
      return asLoss(error);
    }
  }

  /** Finds out how the work stands before the model reads any notes on it. */
  private async begin(): Promise<SessionEnd | undefined> {
    const { run, people } = this;
    const { state } = run;
    const problem = state.desktop ? undefined : await openDesktop(run);
    await people.whilePaused();

    // Before any work there is nothing on the screen worth paying a judge for.
    const first = await runChecks(run, { look: state.status.turns > 0 });
    const checked = await getReady(run, people, first);
    if ("kind" in checked) return checked;
    if (await run.row?.admit(checked)) return FINISHED;
    await settleDoubt(run, people, checked);

    const end = await tryRoutine(run, people, checked);
    if (!end) await this.writeFirstMessage(problem);
    return end;
  }

  private async writeFirstMessage(problem: string | undefined): Promise<void> {
    const { state } = this.run;
    const { sessions: number, checks } = state.status;
    const interruption = [state.loss && describeLoss(state.loss), problem].filter(Boolean).join(" ");
    const opening = { number, checks, interruption: interruption || undefined };
    await this.run.atDesk(`Start session ${number}`, (host, at) => host.startSession(at, opening));
    state.unseen = undefined;
  }

  /** Once the model has signed in, a row may turn out to have been done already, or a routine may do it. */
  private async doWithoutModel(): Promise<SessionEnd | undefined> {
    const { run, people } = this;
    return (await run.row?.reconsider()) ?? tryRoutine(run, people);
  }

  /** The model replies, and its calls are carried out. */
  private async turn(): Promise<SessionEnd | undefined> {
    const { run, people } = this;
    const reply = await this.model.nextReply();
    if (!reply) return HANDOVER;
    const full = this.asksForNotes > 0 || reply.full || workflowInfo().continueAsNewSuggested;

    if (reply.kind === "calls") {
      this.reminded = false;
      const outcome = await carryOut(run, people, reply);
      if (outcome.kind !== "done") return outcome;
      if (full && outcome.savedNotes) return HANDOVER;
      if (this.repeats.areFruitless(outcome)) await people.askToGoOn("stuck", `${STUCK} ${reply.summary}`);
    } else if (this.asksForNotes === 0) {
      await this.answerWords(reply.text);
    }
    return full ? this.askForNotes() : undefined;
  }

  /** A reply without a call ends nothing. It may be a question, so only a person answers a second one. */
  private async answerWords(text: string): Promise<void> {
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
