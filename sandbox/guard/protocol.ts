import { z } from "zod";
import { Stamped, Stamps } from "../../sandbox-image/frames.js";
import { EXECUTOR, Fetched, Focus, Performed } from "../../sandbox-image/protocol.js";
import { Proxies } from "../../settings/proxies.js";
import { Action } from "../../task/action.js";
import { Form } from "../../task/form.js";
import { Allowance, Grant, Passed } from "../../task/grant.js";
import { Secret } from "../../task/secret.js";
import { Takeover } from "../../task/takeover.js";

/**
 * Raise this when this protocol or the executor's changes, since a worker may meet a sandbox from before an upgrade.
 */
export const VERSION = 5;

/**
 * The socket's name in the sandbox's folder. It contains the version, so that two versions never talk to each other.
 */
export const GUARD_SOCKET = `guard-${VERSION}.sock`;

/** The message of the guard's `SandboxLost` begins with this, which is how the worker recognises it. */
export const DESKTOP_GONE = "The desktop is gone: ";

/** A guard outlives its worker and these settings may change, so they are sent again with each renewal of the lease. */
const networkSettings = { ownPorts: z.array(z.int()), proxies: Proxies.optional() };

/** What a guard reads from standard input, which is the only channel that leaves no trace on disk or in /proc. */
export const GuardConfig = z.object({
  /** The task's own secrets, and the passwords of its remote apps. */
  secrets: z.array(Secret),
  /** The folder in which the guards of a host note the one-time codes that they have typed. */
  usedCodes: z.string(),
  ...networkSettings,
  quota: z.object({ memoryBytes: z.number(), diskBytes: z.number() }),
});
export type GuardConfig = z.infer<typeof GuardConfig>;

export const Outcome = z.discriminatedUnion("kind", [
  Performed.extend({ kind: z.literal("done"), frame: Stamped.optional() }),
  z.object({ kind: z.enum(["in_doubt", "halted", "blocked"]) }),
]);
export type Outcome = z.infer<typeof Outcome>;

const Fields = z.array(z.object({ name: z.string(), value: z.string() }));

export const Traffic = z.object({
  held: z.array(
    z.object({
      id: z.string(),
      method: z.string(),
      url: z.string(),
      fields: Fields,
      labelled: Fields.optional(),
      control: Form.shape.control,
      why: z.string().optional(),
      allowance: Allowance.optional(),
    }),
  ),
  refused: z.array(
    z.object({ host: z.string(), at: z.number(), allow: z.array(z.string()), why: z.string() }),
  ),
});

export const Release = z.discriminatedUnion("fate", [
  z.object({ fate: z.literal("answered"), status: z.int() }),
  z.object({ fate: z.enum(["denied", "allowed", "abandoned", "withdrawn", "unknown"]) }),
]);

/** What a guard offers the worker; see `Sandbox`. Every method may be sent again after the guard's death. */
export const GUARD = {
  hello: { input: z.null(), output: z.object({ trustedKey: z.string().optional() }) },
  run: {
    input: z.object({
      key: z.string(),
      epoch: z.int(),
      action: Action,
      frameless: z.boolean().optional(),
      byRoutine: z.boolean().optional(),
      byPerson: z.boolean().optional(),
      held: Stamps.optional(),
    }),
    output: Outcome,
  },
  look: EXECUTOR.look,
  snapshot: EXECUTOR.snapshot,
  downloads: EXECUTOR.downloads,
  tryWorkbooks: EXECUTOR.tryWorkbooks,
  restoreWorkbooks: EXECUTOR.restoreWorkbooks,
  focus: { input: z.null(), output: Focus.pick({ window: true, pointer: true }) },
  halt: { input: z.int(), output: z.null() },
  renew: {
    input: z.object({
      actMs: z.number(),
      liveMs: z.number(),
      since: z.number().optional(),
      ...networkSettings,
    }),
    output: z.null(),
  },
  traffic: { input: z.null(), output: Traffic },
  decide: { input: z.object({ request: z.string(), approved: z.boolean() }), output: Release },
  takeOver: { input: Takeover, output: z.null() },
  attend: { input: z.null(), output: z.null() },
  ownRequests: { input: z.null(), output: Traffic.shape.held },
  allowAlways: { input: z.object({ request: z.string(), kind: z.string() }), output: Release },
  setAlways: { input: z.array(z.string()), output: z.null() },
  grant: { input: Grant.nullable(), output: z.null() },
  passed: { input: z.string(), output: Passed },
  watch: EXECUTOR.watch,
  mark: { input: z.object({ name: z.string(), reads: z.boolean() }), output: z.null() },
  tidy: EXECUTOR.tidy,
  fetch: { input: EXECUTOR.fetch.input, output: Fetched },
};
