import { z } from "zod";
import type { Stamped } from "../../sandbox-image/frames.js";
import type { Performed } from "../../sandbox-image/protocol.js";
import { oneAtATime } from "../../sandbox-image/waiting.js";
import { type Action, isReadOnly } from "../../task/action.js";
import { messageOf } from "../../task/errors.js";
import type { Secret } from "../../task/secret.js";
import { readJson, writeJson } from "../disk.js";
import type { Grants } from "../egress/grants.js";
import type { Folder } from "../folder.js";
import { requireLeaseToAct } from "../lease.js";
import { SandboxLost } from "../sandbox.js";
import type { Executor } from "./executor.js";
import { journalOf } from "./journal.js";
import type { Outcome } from "./protocol.js";
import { typeWithSecrets } from "./secrets.js";

/** A frame takes 3 MB or more, so only the latest are kept. A retry of an older call gets a new screenshot instead. */
const KEPT_FRAMES = 2;

/**
 * The executor may be told to ignore a held request before the call that waits for it has begun, so it is told again
 * this often.
 */
const REMINDER_MS = 500;

interface KeyedAction {
  key: string;
  epoch: number;
  action: Action;
  frameless?: boolean | undefined;
  byRoutine?: boolean | undefined;
  byPerson?: boolean | undefined;
}

interface CallsDependencies {
  folder: Folder;
  executor: Executor;
  secrets: Secret[];
  usedCodes: string;
  isBlocked: () => boolean;
  /** Whether a request made during a takeover is held. That blocks only the calls of the person who has the desktop. */
  holdsOwnRequest: () => boolean;
  onInput: Grants["noteInput"];
}

/** Runs a sandbox's calls one at a time, and each at most once. */
export class Calls {
  private readonly journal;
  private readonly frames = new Map<string, Stamped>();
  private epoch: number;
  private readonly serially = oneAtATime();
  private running?: KeyedAction & { cancellation: AbortController };

  constructor(private readonly dependencies: CallsDependencies) {
    this.journal = journalOf(dependencies.folder);
    this.epoch = readJson(dependencies.folder.epoch, z.int()) ?? 0;
  }

  /** A retry queues behind the original call, and so finds that call's result in the journal. */
  run(call: KeyedAction): Promise<Outcome> {
    return this.serially(() => this.runOnce(call));
  }

  async halt(epoch: number): Promise<void> {
    if (epoch < this.epoch) return;
    this.epoch = epoch;
    writeJson(this.dependencies.folder.epoch, epoch);
    const { running } = this;
    if (running && running.epoch < epoch && "duration" in running.action) running.cancellation.abort();
    // Keys are released only after the running call, since releasing Shift in the middle of `type` would garble it. A
    // shell command holds no key and can take long, so it is not waited for.
    const release = () => this.dependencies.executor.tell("release");
    await (running?.action.action === "bash" ? release() : this.serially(release));
  }

  private async runOnce(call: KeyedAction): Promise<Outcome> {
    const { key, action } = call;
    const recorded = this.journal.resultOf(key);
    if (recorded) return this.withFrame(call, recorded);
    // This comes before journaling, so that a call to a dead desktop does not count as begun.
    await this.dependencies.executor.ensureAlive();
    if (this.journal.hasBegun(key) && !isReadOnly(action)) return { kind: "in_doubt" };
    if (call.epoch < this.epoch) return { kind: "halted" };
    if (this.dependencies.isBlocked() || (call.byPerson && this.dependencies.holdsOwnRequest()))
      return { kind: "blocked" };
    requireLeaseToAct(this.dependencies.folder);

    const opens = action.action === "step" && action.step.do === "open";
    if (!isReadOnly(action) && !call.byPerson)
      this.dependencies.onInput(call.byRoutine ? (opens ? "routine_opens" : "routine") : "other");
    this.journal.begin(key);
    if (!isReadOnly(action)) this.journal.flush();
    const cancellation = new AbortController();
    this.running = { ...call, cancellation };
    const reminder = setInterval(() => this.remindOfHolds(), REMINDER_MS);
    let performed: Performed;
    try {
      performed = await this.perform(action, cancellation.signal);
    } catch (error) {
      if (cancellation.signal.aborted)
        performed = { failed: false, text: "It was cut short, since the task was halted." };
      else if (error instanceof SandboxLost || isReadOnly(action)) throw error;
      else {
        console.error(`A call is in doubt: ${messageOf(error)}`);
        return { kind: "in_doubt" };
      }
    } finally {
      this.running = undefined;
      clearInterval(reminder);
    }
    // What a step read while a request was held is out of date, so the result is dropped and the step runs again later.
    if (action.action === "step" && isReadOnly(action) && this.dependencies.isBlocked())
      return { kind: "blocked" };
    this.journal.finish(key, performed);
    return this.withFrame(call, performed);
  }

  private remindOfHolds(): void {
    if (this.dependencies.isBlocked() || this.dependencies.holdsOwnRequest())
      this.dependencies.executor.tell("disregardRequests").catch(console.error);
  }

  private async perform(action: Action, signal: AbortSignal): Promise<Performed> {
    const { executor, secrets, usedCodes } = this.dependencies;
    switch (action.action) {
      case "screenshot":
      case "zoom":
        return { failed: false, text: "" };
      case "type":
        return typeWithSecrets(executor, secrets, action.text, usedCodes);
      default:
        return executor.perform(action, signal);
    }
  }

  private async withFrame({ key, action, frameless }: KeyedAction, performed: Performed): Promise<Outcome> {
    if (performed.failed || frameless || !["screenshot", "zoom", "open"].includes(action.action)) {
      return { kind: "done", ...performed };
    }
    const frame = this.frames.get(key) ?? (await this.dependencies.executor.wholeFrame());
    this.frames.set(key, frame);
    for (const old of [...this.frames.keys()].slice(0, -KEPT_FRAMES)) this.frames.delete(old);
    return { kind: "done", ...performed, frame };
  }
}
