import {
  type ActivityOptions,
  setCurrentDetails,
  upsertMemo,
  upsertSearchAttributes,
  workflowInfo,
} from "@temporalio/workflow";
import type { Checked } from "../activities/checks.js";
import type { HostActivities } from "../activities/index.js";
import type { Step, Stepped } from "../activities/step.js";
import { addUsage, hasEnded, type State, type Status, type Usage } from "../task/status.js";
import { asCode, brief } from "../task/text.js";
import { type Memo, STATE_KEY, type Whereabouts } from "../task/workflow.js";
import { onHost } from "./activities.js";
import type { Desktop, TaskState } from "./state.js";

/** Lists may lag this far behind a running task's cost. Each update is a write on the server. */
const MEMO_INTERVAL_MS = 10_000;

/** One workflow run of a task: its state, the way to its log, and what the outside sees of it. */
export class Run {
  /** A batch is under way, so a pause has not taken hold yet. */
  acting = false;
  private publishedAt = 0;

  constructor(readonly state: TaskState) {}

  // What the row of a table does otherwise, or besides.
  /** Has another workflow claim the desktop that is about to open. */
  claimDesktop?(): Promise<{ owner: string; disposable: boolean }>;
  /** At the start of a session, and again between turns. Either may find that no work is left. */
  admit?(checked: Checked): Promise<"finished" | undefined>;
  reconsider?(): Promise<"finished" | undefined>;
  beforeSpending?(): Promise<void>;
  /** In place of closing the desktop at the end. */
  leave?(state: State, reason: string | null): Promise<void>;

  get status(): Status {
    return { ...this.state.status, state: this.phase };
  }

  get desktop(): Desktop {
    if (!this.state.desktop) throw new Error("The task has no desktop.");
    return this.state.desktop;
  }

  get whereabouts(): Whereabouts {
    const { desktop, pausedAt, takenOver } = this.state;
    if (!desktop?.ready) return null;
    const takeover = takenOver && this.phase === "paused" ? pausedAt : undefined;
    return { queue: desktop.queue, sandbox: desktop.name, takeover };
  }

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
  async step<T>(activity: (at: Step) => Promise<Stepped<T>>): Promise<T> {
    const backlog = [...this.state.backlog];
    const { cursor, value } = await activity({ cursor: this.state.cursor, backlog });
    this.state.cursor = cursor;
    this.state.backlog.splice(0, backlog.length);
    return value;
  }

  /** A step on the sandbox's host. */
  atDesk<T>(
    summary: string,
    activity: (host: HostActivities, at: Step & { sandbox: string }) => Promise<Stepped<T>>,
    options?: Partial<ActivityOptions>,
  ): Promise<T> {
    const { desktop } = this;
    return this.step((at) => activity(onHost(desktop, summary, options), { ...at, sandbox: desktop.name }));
  }

  spend(usage: Usage): void {
    this.state.status.usage = addUsage(this.state.status.usage, usage);
    if (Date.now() - this.publishedAt > MEMO_INTERVAL_MS) this.publish();
  }

  /** Brings lists, the Web UI and the sandbox's host up to date. */
  publish(): void {
    const { status } = this;
    const { state, pending, reason } = status;
    const started = workflowInfo().memo?.started;
    const memo: Memo = {
      goal: this.state.plan.goal,
      started: typeof started === "string" ? started : workflowInfo().startTime.toISOString(),
      head: this.state.cursor.head,
      sandboxes: this.sandboxes,
      // A memo is copied into every list, so it holds nothing long.
      status: {
        ...status,
        pending: pending && { ...pending, text: brief(pending.text, 200) },
        reason: reason && brief(reason, 200),
        summary: null,
        output: null,
        checks: [],
        files: [],
      },
    };
    upsertMemo({ ...memo });
    if (workflowInfo().typedSearchAttributes.get(STATE_KEY) !== state) {
      upsertSearchAttributes([{ key: STATE_KEY, value: state }]);
    }
    const lines = pending?.text.split("\n").slice(0, 100) ?? [];
    const details = lines.map((line) => asCode(brief(line, 200)));
    setCurrentDetails(
      pending ? [`Request **${pending.id}** (${pending.kind})`, ...details].join("\n\n") : "",
    );
    this.publishedAt = Date.now();
  }
}
