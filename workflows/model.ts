import { sleep, workflowInfo } from "@temporalio/workflow";
import type { Nudge, ReplySummary } from "../activities/turn/think.js";
import { failedWith, PAID, REPORTS_BACK, shared } from "./activities.js";
import { stayWithinLimits } from "./limits.js";
import type { People } from "./people.js";
import { taskFailure } from "./state.js";
import type { TaskRun } from "./task-run.js";

/** In one turn. Streams also break in an outage, which is waited out: the limit on dollars bounds what that costs. */
const MAX_DISCARDS = { cut_off: 3, refused: 1, broken: Number.POSITIVE_INFINITY };
const MAX_BACKOFF_MS = 120_000;

export type Reply = Exclude<ReplySummary, { kind: "discarded" }>;

/** Gets a session its replies, within the task's limits, and asks again for one that cannot be used. */
export class Model {
  private nudges: Nudge[] = [];

  constructor(
    private readonly run: TaskRun,
    private readonly people: People,
  ) {}

  /** Has the next request say this after its results. */
  nudge(nudge: Nudge): void {
    this.nudges.push(nudge);
  }

  /** Undefined where the session has outgrown what the API or Temporal takes. */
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
    const { think } = shared(`Turn ${request.turn}`, { ...PAID, ...REPORTS_BACK });
    try {
      const thought = await run.append((at) => think(at, request));
      this.nudges = [];
      return thought;
    } catch (error) {
      // Credentials that never worked are a mistake to report at once. Others have expired, with work to lose.
      const hasLostAccess = (state.status.turns > 0 || state.hadAccess) && failedWith(error, "NoAccess");
      if (!hasLostAccess && !failedWith(error, "SpendCap")) throw error;
      await people.askToGoOn("limit", `${error.cause.message} Approve to try again.`);
      return this.think();
    }
  }
}
