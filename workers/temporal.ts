import { type Client, isGrpcServiceError } from "@temporalio/client";
import { DefaultLogger, type LogEntry, NativeConnection, Runtime } from "@temporalio/worker";
import type { Logger } from "pino";
import type { TemporalSettings } from "../settings/settings.js";
import { describeAddress, workerOptions } from "../settings/temporal.js";
import { messageOf } from "../task/errors.js";
import { STATE_KEY } from "../task/workflow.js";

const LEVELS = { TRACE: "trace", DEBUG: "debug", INFO: "info", WARN: "warn", ERROR: "error" } as const;

/** `INDEXED_VALUE_TYPE_KEYWORD` in Temporal's API. */
const KEYWORD = 2;

let installed = false;

/** Sets up Temporal's runtime, of which a process has one. Signals are left to the process's owner. */
export function installRuntime(log: Logger): void {
  if (installed) return;
  installed = true;
  Runtime.install({
    shutdownSignals: [],
    logger: new DefaultLogger("WARN", (entry) => forward(log, entry)),
    telemetryOptions: { logging: { filter: { core: "WARN", other: "WARN" }, forward: {} } },
  });
}

/** Takes only fields that are known to be harmless, since the SDK's include whole payloads and failures. */
function forward(log: Logger, { level, message, meta = {} }: LogEntry): void {
  // Two of our three queues have no workflows on purpose.
  if (message.startsWith("No workflows registered")) return;
  const { workflowId: task, runId = meta.run_id, activityType: phase, attempt, error: err } = meta;
  const aboutTask = [task, runId, meta.taskToken, meta.task_token].some(Boolean);
  // The part after a colon may quote the error, and with it the task's content.
  if (aboutTask) log[LEVELS[level]]({ task, runId, phase, attempt, err }, message.split(":")[0]);
  else log[LEVELS[level]]({ err }, message);
}

export function connectWorker(settings: TemporalSettings): Promise<NativeConnection> {
  return NativeConnection.connect(workerOptions(settings)).catch((cause: unknown) => {
    throw new Error(`Temporal does not answer at ${describeAddress(settings)}: ${messageOf(cause)}`, {
      cause,
    });
  });
}

/** Unlike its name, a namespace's id is not shared with any other Temporal. */
export async function namespaceId(client: Client): Promise<string> {
  const { namespace } = client.options;
  try {
    return (await client.workflowService.describeNamespace({ namespace })).namespaceInfo?.id ?? namespace;
  } catch (cause) {
    const why = isGrpcServiceError(cause) ? cause.details : messageOf(cause);
    throw new Error(`Temporal's namespace "${namespace}" cannot be used: ${why}`, { cause });
  }
}

/** Temporal Cloud does not let a worker do this, so there it is the operator's job. */
export async function ensureStateAttribute(
  connection: NativeConnection,
  namespace: string,
  log: Logger,
): Promise<void> {
  const { operatorService } = connection;
  try {
    const { customAttributes } = await operatorService.listSearchAttributes({ namespace });
    if (STATE_KEY.name in customAttributes) return;
    await operatorService.addSearchAttributes({ namespace, searchAttributes: { [STATE_KEY.name]: KEYWORD } });
  } catch (error) {
    log.warn(
      { err: error },
      `Make sure that the namespace has the Keyword search attribute ${STATE_KEY.name}.`,
    );
  }
}
