import type { Loss } from "../activities/turn/loss.js";
import { addUsage, type CheckResult, type Status, type Usage } from "../task/status.js";
import { Run } from "./run.js";
import { type TaskState, taskFailure } from "./state.js";

/** Lists may lag this far behind a running task's cost. Each update is a write on the server. */
const MEMO_INTERVAL_MS = 10_000;

/** A desktop that never boots, or a first message that is too large, would otherwise start sessions for ever. */
const MAX_SESSIONS_WITHOUT_TURN = 6;

/** A run in which the model works. It adds turns, sessions, limits and checks to the state that `Run` owns. */
export class TaskRun<Known extends TaskState = TaskState> extends Run<Known> {
  spent(usage: Usage): void {
    this.data.status.usage = addUsage(this.data.status.usage, usage);
    if (Date.now() - this.publishedAt > MEMO_INTERVAL_MS) this.publish();
  }

  /** The model has replied, so it has also been told of any lost desktop. */
  modelReplied(): void {
    this.data.status.turns++;
    this.data.sessionsWithoutTurn = 0;
    this.data.loss = undefined;
  }

  /** `reason` says why the model will be asked again. It is null once the wait is over. */
  waitingToRetry(reason: string | null): void {
    this.data.status.reason = reason;
  }

  /** A person has allowed the same amount again. */
  limitRaised(limit: "turns" | "usd"): void {
    this.data.allowance[limit] += this.data.plan.limits[limit];
  }

  /** Whatever changed on the screen during a pause has now been seen. */
  screenSeen(): void {
    this.data.unseen = undefined;
  }

  checksRan(checks: CheckResult[]): void {
    this.data.status.checks = checks;
  }

  finishRejected(): void {
    this.data.failedFinishes++;
  }

  finishAccepted(result: Pick<Status, "summary" | "output" | "verified">): void {
    Object.assign(this.data.status, result);
  }

  modelGaveUp(summary: string): void {
    this.data.status.summary = summary;
  }

  desktopLost(loss: Loss): void {
    // If the model has not yet been told of calls in doubt from an earlier loss, they are kept.
    this.data.loss = { ...loss, doubt: loss.doubt ?? this.data.loss?.doubt };
    this.record({ kind: "lost", why: loss.why });
  }

  /** A person has said how to go on after the calls that were in doubt. */
  doubtSettled(): void {
    if (this.data.loss?.doubt) this.data.loss.doubt.settled = true;
  }

  /** Counts the next session, and fails the task if too many have passed without a turn. */
  sessionAdded(): void {
    const { data } = this;
    if (++data.sessionsWithoutTurn > MAX_SESSIONS_WITHOUT_TURN)
      throw taskFailure(data.loss?.why ?? "The API refuses even a new session's first message as too large.");
    data.status.sessions++;
  }

  /** This run ends, and the next session follows in a new one. */
  handedOver(): void {
    this.sessionAdded();
    this.publish();
  }
}
