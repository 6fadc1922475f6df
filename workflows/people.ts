import { CancellationScope, condition, log, patched } from "@temporalio/workflow";
import { whyNotSettled, withSettled } from "../task/decisions.js";
import { type Decision, type Hash, type Question, textPart } from "../task/log.js";
import type { OwnWrite, Sender } from "../task/signals.js";
import type { Settled, Status } from "../task/status.js";
import { clip } from "../task/text.js";
import { onHost, shared } from "./activities.js";
import type { Run } from "./run.js";
import { type RunState, taskFailure } from "./state.js";

/** A model's plan outlasts a pause that is about as long as one of its own slow turns. */
const FRESH_MS = 60_000;

/** All the ways in which a task waits for people. While it waits, no activity runs. */
export class People {
  private decision?: Decision;
  /** The screenshot that goes with the pending request. */
  private shown?: Hash;
  /** How much longer the pending request may wait, as of `since`. The clock stands still during a takeover. */
  private clock = { leftMs: 0, since: 0 };

  constructor(private readonly run: Run<RunState>) {}

  /** Waits for a decision. Silence never approves: past the task's limit on waiting, the task fails. */
  async ask({ held, step, mark, ...question }: Question): Promise<Decision> {
    const { run } = this;
    const { state } = run;
    const { kind, text } = question;
    const request = { id: `r${++state.requests}`, ...question };
    if (state.desktop) {
      this.shown = await run.appendOnHost(`Ask a person: ${request.id}, ${kind}`, (host, at) =>
        host.raise(at, { request, held, step, mark }),
      );
    } else {
      state.backlog.push({ kind: "request", request });
    }
    this.decision = undefined;
    const { wait, waitMs } = state.plan.limits;
    state.status.pending = request;
    this.clock = { leftMs: waitMs, since: Date.now() };
    this.showDeadline();
    run.publish();
    void this.notify("30 minutes");

    await this.waitUntil(
      () => this.decision !== undefined,
      () => this.deadline,
    );
    if (this.decision) return this.decision;
    throw taskFailure(`Nobody settled request ${request.id} (${kind}) within ${wait}: ${clip(text, 300)}`);
  }

  /** Asks outside any call, so that the answer has no result to travel in. A denial ends the task. */
  async askToGoOn(kind: "limit" | "stuck" | "question", text: string): Promise<void> {
    const decision = await this.ask({ kind, text, denialEnds: true });
    if (decision.verdict === "deny") {
      throw taskFailure(`A person stopped the task at: ${clip(text, 300)} ${decision.text ?? ""}`.trim());
    }
    if (decision.text) {
      const words = `A person was told ${JSON.stringify(clip(text, 300))} and answered: ${decision.text}`;
      this.run.state.backlog.push({ kind: "notice", parts: [textPart(words)] });
    }
  }

  async whilePaused(): Promise<void> {
    const { run } = this;
    if (run.state.pausedAt === undefined) return;
    run.publish();
    await this.waitUntil(() => run.state.pausedAt === undefined);
  }

  /** How a request was settled, if lately. */
  async settlementOf(request: string): Promise<Settled | undefined> {
    return this.run.state.status.decided?.find((settled) => settled.request === request);
  }

  // The orders. Each returns why it changed nothing, or undefined where it took effect.

  tell(text: string, sender: Sender): string | undefined {
    this.run.state.backlog.push({ kind: "tell", text, ...sender });
    return undefined;
  }

  decide(decision: Decision): string | undefined {
    const { status, backlog } = this.run.state;
    const why = whyNotSettled(status, decision);
    if (why) return why;
    this.decision = decision;
    status.pending = null;
    status.decided = withSettled(status.decided, decision);
    backlog.push({ kind: "decision", ...decision, image: this.shown });
    this.run.publish();
    return undefined;
  }

  pause(sender: Sender, takeOver?: boolean): string | undefined {
    const { state } = this.run;
    if (state.pausedAt !== undefined && !takeOver) return "The task is already paused.";
    state.pausedAt ??= Date.now();
    this.setTakenOver(takeOver);
    state.takenOverBy = takeOver ? sender.by : undefined;
    this.showStop({ kind: takeOver ? "takeOver" : "pause", by: sender.by });
    state.backlog.push({ kind: "pause", ...sender, takeOver });
    this.halt();
    this.run.publish();
    return undefined;
  }

  resume(sender: Sender, saysTookOver: boolean): string | undefined {
    const { state } = this.run;
    if (state.pausedAt === undefined) return "The task is not paused.";
    const tookOver = saysTookOver || state.takenOver === true;
    const stale = tookOver || Date.now() - state.pausedAt > FRESH_MS;
    if (state.takenOver) state.takeovers = [...(state.takeovers ?? []), state.pausedAt];
    state.pausedAt = undefined;
    this.setTakenOver(undefined);
    this.showStop(undefined);
    if (stale) state.unseen = { tookOver: tookOver || (state.unseen?.tookOver ?? false) };
    state.backlog.push({ kind: "resume", ...sender, tookOver, stale });
    this.run.publish();
    return undefined;
  }

  /** Temporal's own cancellation follows, and says nothing of who has asked for it. */
  noteCancel(sender: Sender): undefined {
    this.showStop({ kind: "cancel", by: sender.by });
    this.run.state.backlog.push({ kind: "cancel", ...sender });
    this.run.publish();
  }

  /** The guard withdraws the task's held requests when a person sends their own, so none is left to decide. */
  noteOwnWrite(write: OwnWrite): string | undefined {
    const { backlog, status, takenOverBy: by } = this.run.state;
    backlog.push({ kind: "own_write", ...write, by });
    if (status.pending?.kind !== "request") return undefined;
    return this.decide({ request: status.pending.id, verdict: "deny", withdrawn: true, by });
  }

  /** Stops the calls that are under way before the next one, also in an attempt that Temporal has given up on. */
  halt(): void {
    const { state } = this.run;
    const { desktop } = state;
    if (!desktop?.ready) return;
    const params = { epoch: ++state.epoch, waitMs: state.plan.limits.waitMs };
    // Where the host is lost, the main line finds that out for itself.
    CancellationScope.nonCancellable(() =>
      onHost(desktop, "Stop the input").halt(desktop.name, params),
    ).catch((error: unknown) => log.warn("The desktop could not be halted.", { error }));
  }

  /** Tries the task's `notify` URL for a while. It never fails the task. */
  async notify(patience: "1 minute" | "30 minutes"): Promise<void> {
    const { plan, cursor } = this.run.state;
    if (!plan.notifies) return;
    const { id, state, pending, reason, summary, verified, usage } = this.run.status;
    await shared("Notify", {
      startToCloseTimeout: "15 seconds",
      scheduleToCloseTimeout: patience,
      retry: { initialInterval: "500 ms", maximumInterval: "1 minute" },
    })
      .notify(cursor, { id, state, pending, reason, summary, verified, usage })
      .catch((error: unknown) => log.warn("The notification was not delivered.", { error }));
  }

  private showStop(stop: Status["stop"]): void {
    const { status } = this.run.state;
    if (status.stop?.kind !== "cancel") status.stop = stop;
  }

  private setTakenOver(takenOver: boolean | undefined): void {
    const { state } = this.run;
    const passedMs = state.takenOver ? 0 : Date.now() - this.clock.since;
    this.clock = { leftMs: this.clock.leftMs - passedMs, since: Date.now() };
    state.takenOver = takenOver;
    this.showDeadline();
  }

  private get deadline(): number | undefined {
    const stands = this.run.state.takenOver && patched("no-deadline-in-a-takeover");
    return stands ? undefined : this.clock.since + this.clock.leftMs;
  }

  private showDeadline(): void {
    const { status, takenOver } = this.run.state;
    const deadline = takenOver ? undefined : new Date(this.clock.since + this.clock.leftMs).toISOString();
    status.pending &&= { ...status.pending, deadline };
  }

  /** Keeps the log up to date meanwhile, since a wait can last for days. */
  private async waitUntil(over: () => boolean, deadlineNow?: () => number | undefined): Promise<void> {
    const { run } = this;
    const stirred = () => over() || run.state.backlog.length > 0;
    while (!over()) {
      const deadline = deadlineNow?.();
      if (deadline === undefined) await condition(stirred);
      else if (deadline <= Date.now() || !(await condition(stirred, deadline - Date.now()))) return;
      if (!over()) await run.append((at) => shared("Record signals").record(at));
    }
  }
}
