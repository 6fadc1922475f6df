import { hostname } from "node:os";
import { type ActivityInterceptorsFactory, Worker, type WorkerOptions } from "@temporalio/worker";
import { createCancellationActivities, workerIdentity } from "../activities/cancellation.js";
import type { Capacity } from "../activities/capacity.js";
import type { Dependencies } from "../activities/context.js";
import { createHostActivities, createSharedActivities } from "../activities/index.js";
import { intercept } from "../activities/interceptor.js";
import { createPlacementActivities } from "../activities/placement.js";
import type { WorkerSettings } from "../settings/settings.js";
import { Profiles } from "../store/profiles.js";
import { capacityQueue } from "../task/workflow.js";
import type { Connections } from "./connections.js";
import { workerConverter, workflowBundle } from "./encryption.js";
import { whileThereIsRoom } from "./slots.js";

interface Wiring {
  hostQueue: string;
  dependencies: Dependencies;
  capacity: Capacity;
  /** Times each activity. */
  measure: ActivityInterceptorsFactory;
}

/**
 * One of Temporal's workers for each of three task queues: the shared one, with the workflows and the model
 * calls; the intake, on which tasks wait for room; and this host's own, with its sandboxes.
 */
export function createQueueWorkers(
  { services: { queue, temporal, encryptionKey }, capacity: maxSandboxes, hostLostMs }: WorkerSettings,
  { connection, client, bucket }: Connections,
  { hostQueue, dependencies, capacity, measure }: Wiring,
): Promise<Worker[]> {
  const placement = createPlacementActivities({
    self: { queue: hostQueue, machine: hostname() },
    profiles: new Profiles(bucket, queue),
    capacity,
    hostLostMs,
  });
  const cancellation = createCancellationActivities(client);
  // A frozen or disconnected worker takes one task with each open poll and never runs it, so polls are kept few.
  const polls = Math.max(2, Math.ceil(maxSandboxes / 4));
  // A task has one activity at a time, and a halt beside it. A host queue without free slots looks like a lost host.
  const maxConcurrentActivityTaskExecutions = Math.max(100, maxSandboxes * 4);
  const common = {
    connection,
    namespace: temporal.namespace,
    identity: workerIdentity(process.pid, hostname(), hostQueue),
    dataConverter: workerConverter(encryptionKey),
    interceptors: { activity: [intercept, measure] },
    activityTaskPollerBehavior: { type: "simple-maximum", maximum: polls },
    // activities/heartbeats.ts sets the pace. By default the SDK holds a heartbeat back for most of its timeout.
    maxHeartbeatThrottleInterval: "100 ms",
    // Most replies of the model end within this. One that is cut off has to be paid for again.
    shutdownGraceTime: "10 seconds",
  } satisfies Partial<WorkerOptions>;

  return Promise.all([
    Worker.create({
      ...common,
      taskQueue: queue,
      activities: { ...createSharedActivities(dependencies), ...cancellation },
      maxConcurrentActivityTaskExecutions,
      workflowBundle: workflowBundle(encryptionKey !== undefined),
      workflowTaskPollerBehavior: { type: "simple-maximum", maximum: polls * 2 },
      // After a crash, this is how long a workflow waits for the worker that had it in memory.
      stickyQueueScheduleToStartTimeout: "1 second",
    }),
    Worker.create({
      ...common,
      taskQueue: capacityQueue(queue),
      activities: placement,
      ...whileThereIsRoom(capacity),
    }),
    Worker.create({
      ...common,
      taskQueue: hostQueue,
      activities: { ...createHostActivities(dependencies), ...placement, ...cancellation },
      maxConcurrentActivityTaskExecutions,
    }),
  ]);
}
