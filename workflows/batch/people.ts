import { NO_MODEL } from "../../task/batch.js";
import type { Decision } from "../../task/log.js";
import { whyNotSettled } from "../../task/status.js";
import { People } from "../people.js";
import { type BatchRun, requestOf, signalRow } from "./run.js";

/** What people tell a batch goes for its rows too. */
export class BatchPeople extends People {
  constructor(private readonly batch: BatchRun) {
    super(batch);
  }

  override decide(decision: Decision): string | undefined {
    const { request, verdict, by, text, always } = decision;
    const row = [...this.batch.started].find((each) => requestOf(each)?.id === request);
    const status = row?.report?.status;
    if (!row || !status?.pending) return super.decide(decision);
    const why = whyNotSettled({ ...status.pending, id: request }, request, verdict, always);
    if (why) return why;
    signalRow(row, verdict, {
      request: status.pending.id,
      by,
      always,
      [verdict === "answer" ? "text" : "note"]: text,
    });
    status.pending = null;
    this.batch.publish();
    return undefined;
  }

  override tell(): string {
    return NO_MODEL;
  }

  override pause(by?: string): string | undefined {
    const why = super.pause(by);
    if (!why) for (const row of this.batch.started) signalRow(row, "pause", { by });
    return why;
  }

  override resume(by: string | undefined): string | undefined {
    const { state, started } = this.batch;
    if (state.pausedAt === undefined) return "The batch is not paused.";
    Object.assign(state, { streak: 0, witness: undefined });
    state.status.reason = null;
    for (const row of started) signalRow(row, "resume", { by });
    return super.resume(by, false);
  }
}
