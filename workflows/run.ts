import type { ActivityOptions } from "@temporalio/workflow";
import type { Appended, LogPosition } from "../activities/context.js";
import type { HostActivities } from "../activities/index.js";
import type { Order } from "../task/signals.js";
import { addUsage, hasEnded, type State, type Status, type Usage } from "../task/status.js";
import type { SandboxLocation } from "../task/workflow.js";
import { onHost } from "./activities.js";
import type { RunState, TaskState } from "./state.js";
import { showInTemporal } from "./visibility.js";

/** Lists may lag this far behind a running task's cost. Each update is a write on the server. */
const MEMO_INTERVAL_MS = 10_000;

/** One workflow run: its state, the way to its log, and what the outside sees of it. */
export class Run<Known extends RunState = TaskState> {
  /** Calls are under way, so a pause has not taken hold yet. */
  acting = false;
  /** Its outcome is fixed, and it only tidies up. */
  isEnding = false;
  private publishedAt = 0;

  constructor(readonly state: Known) {}

  get status(): Status {
    return { ...this.state.status, state: this.phase };
  }

  get sandboxLocation(): SandboxLocation {
    const { desktop, pausedAt, takenOver } = this.state;
    if (!desktop?.ready) return null;
    const takeover = takenOver && this.phase === "paused" ? pausedAt : undefined;
    return { queue: desktop.queue, sandbox: desktop.name, takeover };
  }

  /** Why a message or a pause could no longer take effect. */
  whyTooLateFor(_order: Order): string | undefined {
    return this.isEnding ? "The task is already ending." : undefined;
  }

  /** Those that the workflow claims. */
  protected get sandboxes(): string[] {
    return this.state.desktop ? [this.state.desktop.name] : [];
  }

  private get phase(): State {
    const { status, pausedAt } = this.state;
    if (hasEnded(status.state)) return status.state;
    if (pausedAt !== undefined && !this.acting) return "paused";
    return status.pending ? "waiting" : "running";
  }

  /** Runs an activity that appends to the log. Only one is ever under way, so the log never forks. */
  async append<T>(activity: (at: LogPosition) => Promise<Appended<T>>): Promise<T> {
    const backlog = [...this.state.backlog];
    const { cursor, value } = await activity({ cursor: this.state.cursor, backlog });
    this.state.cursor = cursor;
    this.state.backlog.splice(0, backlog.length);
    return value;
  }

  /** A step on the sandbox's host. */
  appendOnHost<T>(
    summary: string,
    activity: (host: HostActivities, at: LogPosition & { sandbox: string }) => Promise<Appended<T>>,
    options?: Partial<ActivityOptions>,
  ): Promise<T> {
    const { desktop } = this.state;
    if (!desktop) throw new Error("The task has no desktop.");
    return this.append((at) => activity(onHost(desktop, summary, options), { ...at, sandbox: desktop.name }));
  }

  spend(usage: Usage): void {
    this.state.status.usage = addUsage(this.state.status.usage, usage);
    if (Date.now() - this.publishedAt > MEMO_INTERVAL_MS) this.publish();
  }

  /** Brings lists, the Web UI and the sandbox's host up to date. */
  publish(): void {
    const { plan, cursor } = this.state;
    showInTemporal({ goal: plan.goal, head: cursor.head, sandboxes: this.sandboxes, status: this.status });
    this.publishedAt = Date.now();
  }
}
