import { type Level, type Logger, pino } from "pino";
import { z } from "zod";
import { messageOf } from "../task/errors.js";
import type { Event } from "../task/log.js";

const Fault = z.object({
  name: z.string().catch("Error"),
  /** Temporal's failures keep the name of our own error here. */
  type: z.string().optional().catch(undefined),
  code: z.union([z.string(), z.number()]).optional().catch(undefined),
  status: z.number().optional().catch(undefined),
  message: z.string().catch(""),
  stack: z.string().catch(""),
  cause: z.unknown().optional(),
});

const MAX_CAUSES = 3;

/** Says what kind of error it was and where, and leaves out all else, since an SDK's error holds its whole request. */
function outline(error: unknown, causes = MAX_CAUSES): object | undefined {
  const fault = Fault.safeParse(error).data;
  if (!fault) return undefined;
  const { name, type = name, code, status, message, stack, cause } = fault;
  const at = /^\s+at (.*)$/m.exec(stack.replace(message, ""))?.[1];
  return { type, code, status, at, cause: causes > 0 ? outline(cause, causes - 1) : undefined };
}

/**
 * One JSON object a line. The message of an error that concerns a `task` can quote its goal, a page or the model,
 * so it is left to that task's status.
 */
export function createLogger(level: Level, destination: NodeJS.WritableStream = process.stderr): Logger {
  const log = ({ err, ...fields }: Record<string, unknown>) =>
    err === undefined
      ? fields
      : { ...fields, error: { ...outline(err), message: "task" in fields ? undefined : messageOf(err) } };
  return pino(
    {
      level,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }), log },
    },
    destination,
  );
}

/** Logs a task's progress. It uses only fixed messages and numbers, never text from the task. */
export function logEvent(log: Logger, task: string, event: Event): void {
  switch (event.kind) {
    case "task":
      return log.info({ task }, "A task began.");
    case "session":
      return log.info({ task, session: event.number }, "A session began.");
    case "reply":
      return log.info({ task, turn: event.turn, ms: event.ms, usage: event.usage }, "The model replied.");
    case "discarded":
      return log.warn({ task, cause: event.cause }, "A reply could not be used.");
    case "request":
      return log.info({ task, request: event.request.id, kind: event.request.kind }, "A person is needed.");
    case "decision":
      return log.info({ task, request: event.request, verdict: event.verdict }, "A person decided.");
    case "ignored":
      return log.warn({ task }, "A signal changed nothing.");
    case "lost":
      return log.warn({ task }, "A desktop was lost.");
    case "end": {
      const { state, verified, turns, usage } = event.status;
      return log.info({ task, state, verified, turns, usage }, "A task ended.");
    }
    default:
  }
}
