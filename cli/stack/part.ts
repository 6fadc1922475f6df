import type { ProcessId } from "../../settings/processes.js";
import type { Environment, Settings } from "../../settings/settings.js";
import type { Stack } from "../../settings/stack.js";
import type { Launch } from "./daemon.js";

export interface Context {
  settings: Settings;
  stack: Stack;
  /** The command sets the stack up (`run`, `up`), rather than only looking at tasks or steering them. */
  configures: boolean;
}

/** One process of the local stack. */
export interface Part {
  name: string;
  /** The ports that it listens on, each with its usual number. The part's own process opens the first one last. */
  ports: Record<string, number>;
  /** What `up` prints of it. */
  addresses(stack: Stack, settings: Settings): Record<string, string>;
  /** How to run it. `old` is the environment that it has now. It is replaced when the stamp changes or it is `outdated`. */
  plan(context: Context, old?: Environment): { stamp: string; outdated?: boolean; launch(): Promise<Launch> };
  /** Called again and again once it listens, until it no longer throws. Does any setting up, and is idempotent. */
  prepare(context: Context, id: ProcessId): Promise<void>;
}
