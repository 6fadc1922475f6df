import type { Client, WorkflowExecutionInfo } from "@temporalio/client";
import type { Payload } from "@temporalio/common";
import { z } from "zod";

export interface Activity {
  /** The number of the event that scheduled it. */
  at: number;
  name: string;
  args: unknown[];
  result?: unknown;
  /** It has neither completed nor failed for good. */
  isUnderWay: boolean;
}

/** One workflow run as Temporal has recorded it, with its payloads decoded. */
export interface History {
  input: unknown;
  activities: Activity[];
  signals: { at: number; name: string; input: unknown }[];
  /** The child workflows that it has set out to start. */
  children: { id: string; type: string }[];
  isCancelled: boolean;
}

export async function readHistory(
  client: Client,
  { workflowId, runId }: Pick<WorkflowExecutionInfo, "workflowId" | "runId">,
): Promise<History> {
  const { events } = await client.workflow.getHandle(workflowId, runId).fetchHistory();
  const history: History = { input: null, activities: [], signals: [], children: [], isCancelled: false };
  const text = (value: unknown) => z.string().parse(value);

  for (const event of events ?? []) {
    const at = Number(event.eventId);
    const {
      workflowExecutionStartedEventAttributes: started,
      activityTaskScheduledEventAttributes: scheduled,
      activityTaskCompletedEventAttributes: completed,
      workflowExecutionSignaledEventAttributes: signal,
      startChildWorkflowExecutionInitiatedEventAttributes: child,
    } = event;
    const closed =
      completed ??
      event.activityTaskFailedEventAttributes ??
      event.activityTaskTimedOutEventAttributes ??
      event.activityTaskCanceledEventAttributes;

    if (started) [history.input] = await decode(client, started.input);
    if (scheduled) {
      const args = await decode(client, scheduled.input);
      history.activities.push({ at, name: text(scheduled.activityType?.name), args, isUnderWay: true });
    }
    const activity =
      closed && history.activities.findLast((one) => one.at === Number(closed.scheduledEventId));
    if (activity) {
      activity.isUnderWay = false;
      [activity.result] = await decode(client, completed?.result);
    }
    if (signal) {
      const [input] = await decode(client, signal.input);
      history.signals.push({ at, name: signal.signalName ?? "", input });
    }
    if (child) history.children.push({ id: text(child.workflowId), type: text(child.workflowType?.name) });
    if (event.workflowExecutionCancelRequestedEventAttributes) history.isCancelled = true;
  }
  return history;
}

async function decode(client: Client, encoded?: { payloads?: Payload[] | null } | null): Promise<unknown[]> {
  const { payloadCodecs, payloadConverter } = client.options.loadedDataConverter;
  let payloads = encoded?.payloads ?? [];
  for (const codec of payloadCodecs.toReversed()) payloads = await codec.decode(payloads);
  return payloads.map((payload) => {
    try {
      return payloadConverter.fromPayload<unknown>(payload);
    } catch {
      // Anyone may have sent a signal, with any bytes in it.
      return undefined;
    }
  });
}
