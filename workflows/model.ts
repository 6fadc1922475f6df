import { sleep, workflowInfo } from "@temporalio/workflow";
import type { Nudge, ReplySummary } from "../activities/turn/think.js";
import { CALLS_MODEL, failedWith, shared, WAIT_ON_CANCEL } from "./activities.js";
import { stayWithinLimits } from "./limits.js";
import type { People } from "./people.js";
import { taskFailure } from "./state.js";
import type { TaskRun } from "./task-run.js";

/**
 * How many unusable replies end the task, counted within one turn. Broken streams have no limit, since an outage causes
 * them too, and the limit on dollars bounds their cost.
 */
const MAX_DISCARDS = { cut_off: 3, refused: 1, broken: Number.POSITIVE_INFINITY };
const MAX_BACKOFF_MS = 120_000;

export type Reply = Exclude<ReplySummary, { kind: "discarded" }>;

/** Asks the model for a session's replies, within the task's limits, and asks again if a reply cannot be used. */
export class Model {
  private nudges: Nudge[] = [];

  constructor(
    private readonly run: TaskRun,
    private readonly people: People,
  ) {}

  /** Adds this notice to the next request, after the results. */
  nudge(nudge: Nudge): void {
    this.nudges.push(nudge);
  }

  /** Returns undefined if the session has grown too large for the API or for Temporal. */
  async nextReply(): Promise<Reply | undefined> {
    const { run } = this;
    const discards = { cut_off: 0, refused: 0, broken: 0 };
    for (let attempt = 1; ; attempt++) {
      const thought = await this.think();
      run.spent(thought.usage);
      if (thought.kind !== "discarded") {
        run.modelReplied();
        return thought;
      }

      const { cause, why } = thought;
      if (cause === "overflow") return undefined;
      if (++discards[cause] >= MAX_DISCARDS[cause]) throw taskFailure(why);
      if (workflowInfo().continueAsNewSuggested) return undefined;
      run.waitingToRetry(`${why} Trying again.`);
      await sleep(Math.min(250 * 2 ** attempt, MAX_BACKOFF_MS));
      run.waitingToRetry(null);
    }
  }

  private async think(): Promise<ReplySummary> {
    const { run, people } = this;
    const { state } = run;
    await stayWithinLimits(run, people);
    await people.whilePaused();
    const { unseen } = state;
    run.screenSeen();
    if (unseen) await run.appendOnHost("Show the screen again", (host, at) => host.showScreen(at, unseen));

    const request = { turn: state.status.turns + 1, nudges: this.nudges };
    const { think } = shared(`Turn ${request.turn}`, { ...CALLS_MODEL, ...WAIT_ON_CANCEL });
    try {
      const thought = await run.append((at) => think(at, request));
      this.nudges = [];
      return thought;
    } catch (error) {
      // Credentials that never worked fail the task at once. If they worked before, they have probably expired, and the
      // task waits for a person so that its work is not lost.
      const hasLostAccess = (state.status.turns > 0 || state.hadAccess) && failedWith(error, "NoAccess");
      if (!hasLostAccess && !failedWith(error, "SpendCap")) throw error;
      await people.askToGoOn("limit", `${error.cause.message} Approve to try again.`);
      return this.think();
    }
  }
}
