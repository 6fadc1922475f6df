import { condition, log, patched } from "@temporalio/workflow";
import { whyNotSettled } from "../task/decisions.js";
import { type Decision, type Hash, type Question, textPart } from "../task/log.js";
import type { OwnWrite, Sender } from "../task/signals.js";
import type { Settled } from "../task/status.js";
import { clip } from "../task/text.js";
import { shared } from "./activities.js";
import type { Run } from "./run.js";
import { taskFailure } from "./state.js";

/** All the ways in which a task waits for people. While it waits, no activity runs. */
export class People {
  private decision?: Decision;
  /** The screenshot that goes with the pending request. */
  private shown?: Hash;
  /** How much longer the pending request may wait, as of `since`. The clock stands still during a takeover. */
  private clock = { leftMs: 0, since: 0 };

  constructor(private readonly run: Run) {}

  /** Waits for a decision. If none comes within the task's limit on waiting, the task fails. */
  async ask({ held, step, mark, ...question }: Question): Promise<Decision> {
    const { run } = this;
    const { state } = run;
    const { kind, text } = question;
    const request = { id: run.nextRequestId(), ...question };
    if (state.desktop) {
      this.shown = await run.appendOnHost(`Ask a person: ${request.id}, ${kind}`, (host, at) =>
        host.raise(at, { request, held, step, mark }),
      );
    } else {
      run.record({ kind: "request", request });
    }
    this.decision = undefined;
    const { wait, waitMs } = state.plan.limits;
    this.clock = { leftMs: waitMs, since: Date.now() };
    run.requestOpened(request, Date.now() + waitMs);
    void this.notify("30 minutes");

    await this.waitUntil(
      () => this.decision !== undefined,
      () => this.deadline,
    );
    if (this.decision) return this.decision;
    throw taskFailure(`Nobody settled request ${request.id} (${kind}) within ${wait}: ${clip(text, 300)}`);
  }

  /** Asks a question that belongs to no call, so the answer reaches the model as a notice. A denial ends the task. */
  async askToGoOn(kind: "limit" | "stuck" | "question", text: string): Promise<void> {
    const decision = await this.ask({ kind, text, denialEnds: true });
    if (decision.verdict === "deny") {
      throw taskFailure(`A person stopped the task at: ${clip(text, 300)} ${decision.text ?? ""}`.trim());
    }
    if (decision.text) {
      const words = `A person was told ${JSON.stringify(clip(text, 300))} and answered: ${decision.text}`;
      this.run.record({ kind: "notice", parts: [textPart(words)] });
    }
  }

  async whilePaused(): Promise<void> {
    const { run } = this;
    if (run.state.pausedAt === undefined) return;
    run.pauseTookEffect();
    await this.waitUntil(() => run.state.pausedAt === undefined);
  }

  /** How a request was settled, if it is among the latest ones. */
  async settlementOf(request: string): Promise<Settled | undefined> {
    return this.run.state.status.decided?.find((settled) => settled.request === request);
  }

  // The orders. Each returns why it changed nothing, or undefined where it took effect.

  tell(text: string, sender: Sender): string | undefined {
    this.run.record({ kind: "tell", text, ...sender });
    return undefined;
  }

  decide(decision: Decision): string | undefined {
    const why = whyNotSettled(this.run.state.status, decision);
    if (why) return why;
    this.decision = decision;
    this.run.requestDecided(decision, this.shown);
    return undefined;
  }

  pause(sender: Sender, takeOver?: boolean): string | undefined {
    if (this.run.state.pausedAt !== undefined && !takeOver) return "The task is already paused.";
    this.run.paused(sender, takeOver, this.advanceClock());
    return undefined;
  }

  resume(sender: Sender, saysTookOver: boolean): string | undefined {
    if (this.run.state.pausedAt === undefined) return "The task is not paused.";
    this.run.resumed(sender, saysTookOver, this.advanceClock());
    return undefined;
  }

  announceCancel(sender: Sender): undefined {
    this.run.cancelAnnounced(sender);
  }

  /** When a person sends a request of their own, the guard withdraws the task's held ones, so they need no decision. */
  noteOwnWrite(write: OwnWrite): string | undefined {
    const { status, takenOverBy: by } = this.run.state;
    this.run.record({ kind: "own_write", ...write, by });
    if (status.pending?.kind !== "request") return undefined;
    return this.decide({ request: status.pending.id, verdict: "deny", withdrawn: true, by });
  }

  /** Tries the task's `notify` URL for a while. It never fails the task. */
  async notify(retryFor: "1 minute" | "30 minutes"): Promise<void> {
    const { plan, cursor } = this.run.state;
    if (!plan.notifies) return;
    const { id, state, pending, reason, summary, verified, usage } = this.run.status;
    await shared("Notify", {
      startToCloseTimeout: "15 seconds",
      scheduleToCloseTimeout: retryFor,
      retry: { initialInterval: "500 ms", maximumInterval: "1 minute" },
    })
      .notify(cursor, { id, state, pending, reason, summary, verified, usage })
      .catch((error: unknown) => log.warn("The notification was not delivered.", { error }));
  }

  /** Counts the time since `since`, unless it was spent in a takeover. Returns when the request now expires. */
  private advanceClock(): number {
    const passedMs = this.run.state.takenOver ? 0 : Date.now() - this.clock.since;
    this.clock = { leftMs: this.clock.leftMs - passedMs, since: Date.now() };
    return this.clock.since + this.clock.leftMs;
  }

  private get deadline(): number | undefined {
    const isStopped = this.run.state.takenOver && patched("no-deadline-in-a-takeover");
    return isStopped ? undefined : this.clock.since + this.clock.leftMs;
  }

  /** Writes the backlog to the log while it waits, since a wait can last for days. */
  private async waitUntil(over: () => boolean, deadlineNow?: () => number | undefined): Promise<void> {
    const { run } = this;
    const hasNews = () => over() || run.state.backlog.length > 0;
    while (!over()) {
      const deadline = deadlineNow?.();
      if (deadline === undefined) await condition(hasNews);
      else if (deadline <= Date.now() || !(await condition(hasNews, deadline - Date.now()))) return;
      if (!over()) await run.append((at) => shared("Record signals").record(at));
    }
  }
}
