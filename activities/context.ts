import type { Catalog } from "../conversation/catalog.js";
import type { Fetch } from "../network/fetch.js";
import type { Host, Sandbox } from "../sandbox/sandbox.js";
import { LogWriter } from "../store/log-writer.js";
import type { Store } from "../store/store.js";
import type { App } from "../task/apps.js";
import type { Cursor, Event, Session } from "../task/log.js";
import type { Spec } from "../task/spec.js";
import { fillSpec } from "../task/template.js";
import type { Ask } from "./model/ask.js";

export interface Dependencies {
  store: Store;
  ask: Ask;
  /** Reaches other machines, through the company's proxy where there is one. */
  fetch: Fetch;
  /** The worker has what it takes to ask the model. */
  hasModel: boolean;
  catalog: Catalog;
  /** Those of DESKHAND_APPS. */
  apps: App[];
  host: Host;
  hostLostMs: number;
  /** This host's state folder. */
  home: string;
  /** Where people reach the console, if that is known. */
  consoleUrl: () => string | undefined;
}

/** Where the log stands, and what the workflow has to add to it. */
export interface LogPosition {
  cursor: Cursor;
  backlog: Event[];
}

export interface Appended<T> {
  cursor: Cursor;
  value: T;
}

/** What an activity on the sandbox's host works with. */
export interface SandboxContext {
  log: LogWriter;
  /** With its inputs filled in. */
  spec: Spec;
  sandbox: Sandbox;
  /** The worker's entries for the task's `apps`. */
  apps: App[];
}

/** Runs `work` on the log, after the workflow's backlog, and returns once all of it is stored. */
export async function appendToLog<T>(
  store: Store,
  { cursor, backlog }: LogPosition,
  work: (log: LogWriter) => Promise<T>,
): Promise<Appended<T>> {
  const log = await LogWriter.open(store(cursor.task), cursor);
  log.add(...backlog);
  const value = await work(log);
  return { cursor: await log.commit(), value };
}

/** Makes an activity of work on a task's sandbox. */
export function sandboxActivity<Input, T>(
  { store, host, apps }: Dependencies,
  work: (context: SandboxContext, input: Input) => Promise<T>,
): (at: LogPosition & { sandbox: string }, input: Input) => Promise<Appended<T>> {
  return (at, input) =>
    appendToLog(store, at, (log) => {
      const spec = fillSpec(log.origin.spec);
      const own = apps.filter(({ name }) => spec.apps?.includes(name));
      return work({ log, spec, sandbox: host.get(at.sandbox), apps: own }, input);
    });
}

export function sessionOf(log: LogWriter): Session {
  const { session } = log;
  if (!session) throw new Error("The task has no session yet.");
  return session;
}

/**
 * A desktop may act for half the time after which its host counts as lost, so it has stopped before another
 * takes its place. It lives far longer, so that it is still there after a worker's slow restart.
 */
export function lease(hostLostMs: number, waitMs = 0): { actMs: number; liveMs: number } {
  return { actMs: hostLostMs / 2, liveMs: hostLostMs * 5 + waitMs };
}
