import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { writeDurably } from "./durable.js";
import { environmentOf, isAlive, ProcessId } from "./processes.js";
import type { Environment } from "./settings.js";

export const LOCAL_BUCKET = "deskhand";
export const LOCAL_REGION = "us-east-1";

const Started = ProcessId.extend({
  /** The service has answered, and is set up. */
  ready: z.boolean(),
  /**
   * A digest of the settings that the service was started with. It is absent if a person runs the service in the
   * foreground.
   */
  stamp: z.string().optional(),
  /** The parent process, which has the same environment and restarts the service after a crash. */
  watchdog: ProcessId.optional(),
});
export type Started = z.infer<typeof Started>;

/** The local stack's state file. It outlasts `down`, so that the stack comes back with the same ports and keys. */
const Stack = z.object({
  format: z.literal(1).default(1),
  queue: z.string(),
  credentials: z.object({ accessKeyId: z.string(), secretAccessKey: z.string() }),
  rpcSecret: z.string(),
  ports: z.record(z.string(), z.int()),
  parts: z.record(z.string(), Started),
});
export type Stack = z.infer<typeof Stack>;

export function stackPath(home: string, ...names: string[]): string {
  return join(home, "stack", ...names);
}

export function readStack(home: string): Stack | undefined {
  const file = stackPath(home, "stack.json");
  if (!existsSync(file)) return undefined;
  const text = readFileSync(file, "utf8");
  try {
    return Stack.parse(JSON.parse(text));
  } catch {
    throw new Error(
      `${file} is damaged. End the stack's processes and remove that file; your tasks are kept.`,
    );
  }
}

/** Only the holder of the stack's lock writes. Readers need no lock, since the file is replaced whole. */
export function writeStack(home: string, stack: Stack): void {
  writeDurably(stackPath(home, "stack.json"), JSON.stringify(stack, null, 2));
}

/** The process of one of the stack's services, while it is alive. */
export function livePart(stack: Stack | undefined, name: string): Started | undefined {
  const started = stack?.parts[name];
  return started && isAlive(started) ? started : undefined;
}

/** The environment of a service that is running, or that has crashed and is about to be restarted. */
export function partEnvironment(stack: Stack | undefined, name: string): Environment | undefined {
  const { ready, watchdog } = stack?.parts[name] ?? {};
  const holder = livePart(stack, name) ?? (ready && watchdog && isAlive(watchdog) ? watchdog : undefined);
  return holder && environmentOf(holder);
}
