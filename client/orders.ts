import { randomUUID } from "node:crypto";
import { WorkflowUpdateRPCTimeoutOrCancelledError } from "@temporalio/client";
import { defaultPayloadConverter } from "@temporalio/common";
import { whyNotSettled, withSettled } from "../task/decisions.js";
import { decisionIn, ORDER, type Order, orderIn, type Receipt, SIGNAL_NAMES } from "../task/signals.js";
import type { Status } from "../task/status.js";
import { Memo, Outcome } from "../task/workflow.js";
import type { Backend } from "./backend.js";
import { Refused } from "./errors.js";

/** A worker that has just started needs a moment to replay the workflow. */
export const WORKER_DEADLINE_MS = 5000;

/**
 * Sends an order as an Update. Temporal does not keep an Update while no worker is running, so the order is then sent
 * as a signal. Throws `Refused` if it has no effect, and `WorkflowNotFoundError` if the workflow has closed.
 */
export async function giveOrder(backend: Backend, task: string, given: Order): Promise<Receipt> {
  const order = { ...given, id: randomUUID() };
  const handle = backend.temporal.workflow.getHandle(task);
  let outcome = await update(backend, task, order);
  if (!outcome) await handle.signal(ORDER, order);
  while (!outcome) {
    const waiting = await waitingOrders(backend, task);
    const place = waiting.findIndex(({ id }) => id === order.id);
    if (place >= 0) {
      const { status } = Memo.parse((await handle.describe()).memo);
      return queued(afterOrders(status, waiting.slice(0, place)), order);
    }
    // A worker has handled the signal in the meantime, so it can report the outcome.
    outcome = await update(backend, task, order);
  }
  if (outcome.isSoAlready) return { effect: "none" };
  if (outcome.why) throw new Refused(outcome.why);
  return { effect: "done" };
}

/** Undefined where no worker answers in time. */
async function update({ temporal }: Backend, task: string, order: Order): Promise<Outcome | undefined> {
  const execute = () =>
    temporal.workflow.getHandle(task).executeUpdate(ORDER, { args: [order], updateId: order.id });
  try {
    return Outcome.parse(await temporal.withDeadline(Date.now() + WORKER_DEADLINE_MS, execute));
  } catch (error) {
    if (error instanceof WorkflowUpdateRPCTimeoutOrCancelledError) return undefined;
    throw error;
  }
}

/** A worker takes signals in the order of the history, so it is already certain which decision will count. */
function queued(status: Status, order: Order): Receipt {
  if (status.decided?.some((settled) => settled.order === order.id)) return { effect: "done" };
  const why = "request" in order ? whyNotSettled(status, decisionIn(order)) : undefined;
  if (why) throw new Refused(why);
  return { effect: "queued" };
}

/** The orders in a workflow's history that no worker has carried out yet, oldest first. */
export async function waitingOrders({ temporal }: Backend, task: string): Promise<Order[]> {
  const { events } = await temporal.workflow.getHandle(task).fetchHistory();
  const completed = events?.findLast((event) => event.workflowTaskCompletedEventAttributes);
  const seen = Number(completed?.workflowTaskCompletedEventAttributes?.startedEventId ?? 0);
  const [codec] = temporal.options.loadedDataConverter.payloadCodecs;
  const orders: Order[] = [];
  for (const { workflowExecutionSignaledEventAttributes: signal } of events?.slice(seen) ?? []) {
    const name = ([...SIGNAL_NAMES, ORDER] as const).find((known) => known === signal?.signalName);
    if (!name) continue;
    const [payload] = (await codec?.decode(signal?.input?.payloads ?? [])) ?? [];
    try {
      const order = orderIn(name, payload && defaultPayloadConverter.fromPayload(payload));
      if (typeof order !== "string") orders.push(order);
    } catch {
      // The workflow will ignore a signal that cannot be decoded, too.
    }
  }
  return orders;
}

/**
 * Predicts the status after these orders: whether the request is still pending, and who has paused or cancelled the
 * task.
 */
export function afterOrders(before: Status, orders: Order[]): Status {
  return orders.reduce((status, order): Status => {
    if ("request" in order) {
      const decision = decisionIn(order);
      if (whyNotSettled(status, decision)) return status;
      return { ...status, pending: null, decided: withSettled(status.decided, decision) };
    }
    if (order.name === "tell" || status.stop?.kind === "cancel") return status;
    return { ...status, stop: order.name === "resume" ? undefined : { kind: order.name, by: order.by } };
  }, before);
}
