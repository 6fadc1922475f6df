import { z } from "zod";
import type { Stamped } from "../../sandbox-image/frames.js";
import type { Performed } from "../../sandbox-image/protocol.js";
import { oneAtATime } from "../../sandbox-image/waiting.js";
import { type Action, onlyLooks } from "../../task/action.js";
import { messageOf } from "../../task/errors.js";
import type { Secret } from "../../task/secret.js";
import { readJson, writeJson } from "../disk.js";
import type { Grants } from "../egress/grants.js";
import type { Folder } from "../folder.js";
import { requireLeaveToAct } from "../lease.js";
import { SandboxLost } from "../sandbox.js";
import type { Executor } from "./executor.js";
import { journalOf } from "./journal.js";
import type { Outcome } from "./protocol.js";
import { typeWithSecrets } from "./secrets.js";

/** A frame is 3 MB and more. A retry that reaches further back gets a new look at the screen instead. */
const KEPT_FRAMES = 2;

/** Word of a held request can reach the executor ahead of the call that it concerns, so it is repeated this often. */
const REMINDER_MS = 500;

interface KeyedAction {
  key: string;
  epoch: number;
  action: Action;
  frameless?: boolean | undefined;
  byRoutine?: boolean | undefined;
  byPerson?: boolean | undefined;
}

interface Parts {
  folder: Folder;
  executor: Executor;
  secrets: Secret[];
  usedCodes: string;
  isBlocked: () => boolean;
  /** A request of a person who has the desktop is held. It stops only that person's calls. */
  holdsOwnRequest: () => boolean;
  onInput: Grants["noteInput"];
}

/** Runs a sandbox's calls one at a time, and each at most once. */
export class Calls {
  private readonly journal;
  private readonly frames = new Map<string, Stamped>();
  private epoch: number;
  private readonly inTurn = oneAtATime();
  private running?: KeyedAction & { cut: AbortController };

  constructor(private readonly parts: Parts) {
    this.journal = journalOf(parts.folder);
    this.epoch = readJson(parts.folder.epoch, z.int()) ?? 0;
  }

  /** A retry queues behind the call itself, and so finds its result in the journal. */
  run(call: KeyedAction): Promise<Outcome> {
    return this.inTurn(() => this.answer(call));
  }

  async halt(epoch: number): Promise<void> {
    if (epoch < this.epoch) return;
    this.epoch = epoch;
    writeJson(this.parts.folder.epoch, epoch);
    const { running } = this;
    if (running && running.epoch < epoch && "duration" in running.action) running.cut.abort();
    // Letting go of Shift in the middle of `type` would garble it. A shell command holds no key, and can be long.
    const release = () => this.parts.executor.tell("release");
    await (running?.action.action === "bash" ? release() : this.inTurn(release));
  }

  private async answer(call: KeyedAction): Promise<Outcome> {
    const { key, action } = call;
    const recorded = this.journal.resultOf(key);
    if (recorded) return this.withFrame(call, recorded);
    // Before the journal, so that a call that never reached a dead desktop does not count as begun.
    await this.parts.executor.ensureAlive();
    if (this.journal.hasBegun(key) && !onlyLooks(action)) return { kind: "in_doubt" };
    if (call.epoch < this.epoch) return { kind: "halted" };
    if (this.parts.isBlocked() || (call.byPerson && this.parts.holdsOwnRequest())) return { kind: "blocked" };
    requireLeaveToAct(this.parts.folder);

    const opens = action.action === "step" && action.step.do === "open";
    if (!onlyLooks(action) && !call.byPerson)
      this.parts.onInput(call.byRoutine ? (opens ? "routine_opens" : "routine") : "other");
    this.journal.begin(key);
    if (!onlyLooks(action)) this.journal.flush();
    const cut = new AbortController();
    this.running = { ...call, cut };
    const reminder = setInterval(() => this.remindOfHolds(), REMINDER_MS);
    let performed: Performed;
    try {
      performed = await this.perform(action, cut.signal);
    } catch (error) {
      if (cut.signal.aborted)
        performed = { failed: false, text: "It was cut short, since the task was halted." };
      else if (error instanceof SandboxLost || onlyLooks(action)) throw error;
      else {
        console.error(`A call is in doubt: ${messageOf(error)}`);
        return { kind: "in_doubt" };
      }
    } finally {
      this.running = undefined;
      clearInterval(reminder);
    }
    // What a step has read while a request was held is not what the page will show, so it reads again.
    if (action.action === "step" && onlyLooks(action) && this.parts.isBlocked()) return { kind: "blocked" };
    this.journal.finish(key, performed);
    return this.withFrame(call, performed);
  }

  private remindOfHolds(): void {
    if (this.parts.isBlocked() || this.parts.holdsOwnRequest())
      this.parts.executor.tell("disregardRequests").catch(console.error);
  }

  private async perform(action: Action, signal: AbortSignal): Promise<Performed> {
    const { executor, secrets, usedCodes } = this.parts;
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
    const frame = this.frames.get(key) ?? (await this.parts.executor.wholeFrame());
    this.frames.set(key, frame);
    for (const old of [...this.frames.keys()].slice(0, -KEPT_FRAMES)) this.frames.delete(old);
    return { kind: "done", ...performed, frame };
  }
}
