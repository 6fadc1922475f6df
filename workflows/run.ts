import { type ActivityOptions, CancellationScope, log, workflowInfo } from "@temporalio/workflow";
import type { Appended, LogPosition } from "../activities/context.js";
import type { HostActivities } from "../activities/index.js";
import { withSettled } from "../task/decisions.js";
import type { Decision, Event, Hash } from "../task/log.js";
import type { Order, Sender } from "../task/signals.js";
import { hasEnded, type Request, type State, type Status } from "../task/status.js";
import { type Outcome, type SandboxLocation, STATE_KEY } from "../task/workflow.js";
import { onHost } from "./activities.js";
import type { Desktop, ReadonlyState, RunState } from "./state.js";
import { showInTemporal } from "./visibility.js";

/** After a pause that is longer than one of the model's slow turns, its remaining calls are out of date. */
const STALE_AFTER_MS = 60_000;

/** A sender repeats an order only just after the first try, when it has stopped waiting for the Update. */
const REMEMBERED_ORDERS = 20;

/**
 * Owns the state of one workflow run. Other code reads `state`, and changes it by calling the method for what has
 * happened. That method also publishes the change, if lists or the sandbox's host need to know of it.
 *
 * Publishing is a command in the workflow's history, so adding or removing a `publish()` needs `patched()`.
 */
export class Run<Known extends RunState = RunState> {
  protected publishedAt = 0;
  /** Calls are under way, so a pause has not taken effect yet. */
  private isActing = false;
  /** The outcome is decided, and the workflow is only cleaning up. */
  private isEnding = false;

  constructor(protected readonly data: Known) {}

  get state(): ReadonlyState<Known> {
    return this.data;
  }

  get status(): Status {
    return { ...this.data.status, state: this.phase };
  }

  get sandboxLocation(): SandboxLocation {
    const { desktop, pausedAt, takenOver } = this.data;
    if (!desktop?.ready) return null;
    const takeover = takenOver && this.phase === "paused" ? pausedAt : undefined;
    return { queue: desktop.queue, sandbox: desktop.name, takeover };
  }

  /** Why a message or a pause could no longer take effect. */
  whyTooLateFor(_order: Order): string | undefined {
    return this.isEnding ? "The task is already ending." : undefined;
  }

  // The turn log

  /** Adds an event to the backlog, which the next activity writes to the log. */
  record(event: Event): void {
    this.data.backlog.push(event);
  }

  /** Runs an activity that appends to the log. Only one runs at a time, so the log never forks. */
  async append<T>(activity: (at: LogPosition) => Promise<Appended<T>>): Promise<T> {
    const backlog = [...this.data.backlog];
    const { cursor, value } = await activity({ cursor: this.data.cursor, backlog });
    this.data.cursor = cursor;
    this.data.backlog.splice(0, backlog.length);
    return value;
  }

  /** Like `append`, for an activity that runs on the sandbox's host. */
  appendOnHost<T>(
    summary: string,
    activity: (host: HostActivities, at: LogPosition & { sandbox: string }) => Promise<Appended<T>>,
    options?: Partial<ActivityOptions>,
  ): Promise<T> {
    const { desktop } = this.data;
    if (!desktop) throw new Error("The task has no desktop.");
    return this.append((at) => activity(onHost(desktop, summary, options), { ...at, sandbox: desktop.name }));
  }

  // The desktop

  /** `reason` says why the task has no host yet. It is null once the wait is over. */
  waitingForHost(reason: string | null): void {
    if (this.data.status.reason === reason) return;
    this.data.status.reason = reason;
    this.publish();
  }

  /** Claims the sandbox. Its host closes any sandbox that no workflow claims. */
  desktopPlaced(desktop: Omit<Desktop, "ready">): void {
    this.data.desktop = { ...desktop, ready: false };
    this.publish();
  }

  desktopBooted(): void {
    if (this.data.desktop) this.data.desktop.ready = true;
  }

  desktopReleased(): void {
    this.data.desktop = undefined;
  }

  /** Runs work that gives input to the desktop. Until it returns, a paused task still shows as running. */
  whileActing<T>(work: () => Promise<T>): Promise<T> {
    const acting = work();
    this.isActing = true;
    return acting.finally(() => (this.isActing = false));
  }

  /** Raises the epoch, so that the guard starts no further call, even for an attempt that Temporal has given up on. */
  haltInput(): void {
    const { desktop, plan } = this.data;
    if (!desktop?.ready) return;
    const params = { epoch: ++this.data.epoch, waitMs: plan.limits.waitMs };
    // If the host is lost, the workflow's next activity there finds that out.
    CancellationScope.nonCancellable(() =>
      onHost(desktop, "Stop the input").halt(desktop.name, params),
    ).catch((error: unknown) => log.warn("The desktop could not be halted.", { error }));
  }

  // People. `expiresAt` is when the pending request times out, unless a person has the desktop.

  nextRequestId(): string {
    return `r${++this.data.requests}`;
  }

  requestOpened(request: Request, expiresAt: number): void {
    this.data.status.pending = request;
    this.showDeadline(expiresAt);
    this.publish();
  }

  /** `image` is the screenshot that the person was shown. */
  requestDecided(decision: Decision, image: Hash | undefined): void {
    const { status } = this.data;
    status.pending = null;
    status.decided = withSettled(status.decided, decision);
    this.record({ kind: "decision", ...decision, image });
    this.publish();
  }

  /** The workflow no longer waits for a decision, because it is stopping. */
  requestAbandoned(): void {
    this.data.status.pending = null;
  }

  paused(sender: Sender, takeOver: boolean | undefined, expiresAt: number): void {
    const { data } = this;
    data.pausedAt ??= Date.now();
    data.takenOver = takeOver;
    data.takenOverBy = takeOver ? sender.by : undefined;
    this.showDeadline(expiresAt);
    this.showStop({ kind: takeOver ? "takeOver" : "pause", by: sender.by });
    this.record({ kind: "pause", ...sender, takeOver });
    this.haltInput();
    this.publish();
  }

  /** The calls that were under way at the pause have ended. */
  pauseTookEffect(): void {
    this.publish();
  }

  resumed(sender: Sender, saysTookOver: boolean, expiresAt: number): void {
    const { data } = this;
    const { pausedAt = Date.now(), takenOver = false } = data;
    const tookOver = saysTookOver || takenOver;
    const stale = tookOver || Date.now() - pausedAt > STALE_AFTER_MS;
    if (takenOver) data.takeovers = [...(data.takeovers ?? []), pausedAt];
    data.pausedAt = undefined;
    data.takenOver = undefined;
    this.showDeadline(expiresAt);
    this.showStop(undefined);
    if (stale) data.unseen = { tookOver: tookOver || (data.unseen?.tookOver ?? false) };
    this.record({ kind: "resume", ...sender, tookOver, stale });
    this.publish();
  }

  /** Records who cancels. Temporal's own cancellation follows, and does not name anyone. */
  cancelAnnounced(sender: Sender): void {
    this.showStop({ kind: "cancel", by: sender.by });
    this.record({ kind: "cancel", ...sender });
    this.publish();
  }

  orderHandled(id: string, outcome: Outcome): void {
    this.data.orders = [...(this.data.orders ?? []), { id, ...outcome }].slice(-REMEMBERED_ORDERS);
  }

  // The beginning and the end

  /** A workflow that was started without Deskhand's options is in no list until it has published once. */
  runBegan(): void {
    if (!workflowInfo().typedSearchAttributes.get(STATE_KEY)) this.publish();
  }

  outcomeDecided(): void {
    this.isEnding = true;
  }

  ended(status: Status): void {
    this.data.status = status;
    this.publish();
  }

  /** The sandboxes that the workflow claims. */
  protected get sandboxes(): string[] {
    return this.data.desktop ? [this.data.desktop.name] : [];
  }

  /** Updates lists, the Web UI and the sandbox's host. */
  protected publish(): void {
    const { plan, cursor } = this.data;
    showInTemporal({ goal: plan.goal, head: cursor.head, sandboxes: this.sandboxes, status: this.status });
    this.publishedAt = Date.now();
  }

  private get phase(): State {
    const { status, pausedAt } = this.data;
    if (hasEnded(status.state)) return status.state;
    if (pausedAt !== undefined && !this.isActing) return "paused";
    return status.pending ? "waiting" : "running";
  }

  private showStop(stop: Status["stop"]): void {
    const { status } = this.data;
    if (status.stop?.kind !== "cancel") status.stop = stop;
  }

  private showDeadline(expiresAt: number): void {
    const { status, takenOver } = this.data;
    const deadline = takenOver ? undefined : new Date(expiresAt).toISOString();
    status.pending &&= { ...status.pending, deadline };
  }
}
