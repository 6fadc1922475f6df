import { condition } from "@temporalio/workflow";
import { NO_MODEL } from "../../task/batch.js";
import { whyNotSettled } from "../../task/decisions.js";
import type { Decision } from "../../task/log.js";
import { ORDER, type Sender } from "../../task/signals.js";
import type { Settled } from "../../task/status.js";
import { People } from "../people.js";
import { type BatchRun, requestOf, type Started, signalRow } from "./run.js";

/** Passes people's orders to a batch on to its rows. */
export class BatchPeople extends People {
  /** The row to which each request's decision was forwarded. */
  private readonly forwarded = new Map<string, Started>();

  constructor(private readonly batch: BatchRun) {
    super(batch);
  }

  override decide(decision: Decision): string | undefined {
    const { request, verdict: name, order: id, text, ...rest } = decision;
    const row = [...this.batch.started].find((each) => requestOf(each)?.id === request);
    const status = row?.report?.status;
    if (!row || !status?.pending) return super.decide(decision);
    const why = whyNotSettled({ pending: { ...status.pending, id: request } }, decision);
    if (why) return why;
    signalRow(row, ORDER, { ...rest, name, id, request: status.pending.id, text, note: text });
    this.forwarded.set(request, row);
    this.batch.decisionForwarded(row);
    return undefined;
  }

  /** Waits for the row's report, since someone else may have decided on the row's own task at the same moment. */
  override async settlementOf(request: string): Promise<Settled | undefined> {
    const row = this.forwarded.get(request);
    const { status } = this.batch.state;
    if (row)
      await condition(() => row.isOver || Boolean(status.decided?.some((each) => each.request === request)));
    return super.settlementOf(request);
  }

  override tell(): string {
    return NO_MODEL;
  }

  override pause(sender: Sender): string | undefined {
    const why = super.pause(sender);
    if (!why) for (const row of this.batch.started) signalRow(row, ORDER, { name: "pause", ...sender });
    return why;
  }

  override resume(sender: Sender): string | undefined {
    const { state, started } = this.batch;
    if (state.pausedAt === undefined) return "The batch is not paused.";
    this.batch.alarmCleared();
    for (const row of started) signalRow(row, ORDER, { name: "resume", ...sender });
    return super.resume(sender, false);
  }
}
