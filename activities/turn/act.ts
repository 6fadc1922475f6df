import { activityInfo, cancellationDetails, cancellationSignal } from "@temporalio/activity";
import { notExecuted } from "../../conversation/calls.js";
import { savedText } from "../../conversation/notices.js";
import { SandboxLost } from "../../sandbox/sandbox.js";
import { hashOf } from "../../store/blobs.js";
import { mayCommit, onlyLooks } from "../../task/action.js";
import { type Call, describeCall } from "../../task/call.js";
import { imagesOf, type Part, type Result, textPart } from "../../task/log.js";
import { brief } from "../../task/text.js";
import { checkpoint } from "../checkpoint.js";
import { withRoutines } from "../routine/replay.js";
import { encodeAhead, keepSight, show } from "../screenshots.js";
import { atDesk, type Dependencies, type Desk, lease, sessionOf } from "../step.js";
import { failure, type Need } from "./answer.js";
import { type Before, respond } from "./respond.js";
import { heldNeed, reportRefusals } from "./traffic.js";
import { callKey, latestTurn, savedNotes, type Turn } from "./turn.js";

const UNCHANGED = "The screen has not changed since the last screenshot.";
const CANCELLED = "The task was cancelled during this call, which may be partly done.";

/** Calls that may have run, wholly or in part, on a desktop that is gone. */
export interface Doubt {
  calls: string;
  /** One of them could have saved or sent something. */
  mayCommit: boolean;
  /** A person has looked into it. */
  settled?: boolean;
}

/** A sandbox is gone. */
export interface Loss {
  kind: "lost";
  why: string;
  /** Its host is gone too. */
  host?: boolean;
  doubt?: Doubt;
}

/** Every call has its result. `effect` tells a batch of inputs, and the screen after it, from others. */
export interface Done {
  kind: "done";
  savedNotes: boolean;
  effect?: { inputs: string; screen: string };
}

export type Acted = Done | Need | Loss;

/** Carries the latest reply's calls as far as they go without the workflow. */
export function createAct(dependencies: Dependencies) {
  return atDesk(dependencies, (desk, { epoch }: { epoch: number }) =>
    withRoutines(dependencies, desk, (before) => act(dependencies, desk, epoch, before)),
  );
}

async function act(dependencies: Dependencies, desk: Desk, epoch: number, before?: Before): Promise<Acted> {
  const batch = new Batch(desk, latestTurn(desk.log.entries), before);
  try {
    await desk.sandbox.renew(lease(dependencies.hostLostMs));
    const outcome = await batch.run(epoch);
    batch.reportSaved(await checkpoint(desk));
    return outcome;
  } catch (error) {
    if (error instanceof SandboxLost) return { kind: "lost", why: error.message, doubt: await batch.doubt() };
    if (!cancellationDetails()?.cancelRequested) throw error;
    batch.cancel();
    return { kind: "resume" };
  } finally {
    batch.record();
  }
}

class Batch {
  private readonly began = performance.now();
  private readonly results: Result[] = [];
  /** The call that is being answered. */
  private current?: Call;

  constructor(
    private readonly desk: Desk,
    private readonly turn: Turn,
    private readonly before?: Before,
  ) {}

  private get open(): Call[] {
    return this.turn.calls.slice(this.turn.results.length + this.results.length);
  }

  private get failed(): boolean {
    return this.results.some((result) => result.failed);
  }

  /** Where news for the model goes. A skipped call's result must be the halt text alone: the API drops the rest. */
  private get lastAttempted(): Result | undefined {
    return this.results.find((result) => result.failed) ?? this.results.at(-1);
  }

  async run(epoch: number): Promise<Done | Need> {
    for (const call of this.open) {
      cancellationSignal().throwIfAborted();
      this.current = call;
      const answer = this.failed
        ? failure(notExecuted(call))
        : await respond(this.desk, this.turn, call, epoch, this.before);
      if (answer.kind !== "result") return answer;
      this.results.push({ call: call.id, failed: answer.failed, parts: answer.parts });
      this.current = undefined;
    }
    return (await this.close()) ?? this.summary();
  }

  /** Adds what the model would otherwise spend a turn on: the screen, and what the proxy refused. */
  private async close(): Promise<Need | undefined> {
    const { log, sandbox } = this.desk;
    const last = this.lastAttempted;
    if (!last) return undefined;
    const screen = last.failed || last.parts.some(({ type }) => type === "image") ? [] : await this.screen();
    const traffic = await sandbox.traffic();
    const need = last.failed ? undefined : heldNeed(traffic);
    // The last call waits with the request, so that its result can tell what became of it.
    if (need) this.results.pop();
    else last.parts.push(...screen, ...reportRefusals(log, traffic));
    return need;
  }

  private async screen(): Promise<Part[]> {
    const { log, sandbox } = this.desk;
    // A routine waits for its own cues, and its screenshots are only for people.
    if (sessionOf(log).start.routine) {
      return [(await keepSight(log, await sandbox.look("glance", cancellationSignal()))).image];
    }
    const encode = await encodeAhead(sandbox, sessionOf(log).start.terms);
    const frame = await sandbox.look("settled", cancellationSignal());
    const encoded = await encode(frame);
    const same = frame.settled && encoded.image.hash === this.lastImage();
    return same ? [textPart(UNCHANGED)] : show(log, encoded, frame);
  }

  /** The hash of the last image that the model has been sent, or is about to be. */
  private lastImage(): string | undefined {
    const sent = this.desk.log.entries
      .map(({ event }) => event)
      .filter(({ kind }) => kind !== "request" && kind !== "checks");
    return [...sent, { kind: "results" as const, results: this.results, ms: 0 }].flatMap(imagesOf).at(-1)
      ?.hash;
  }

  private summary(): Done {
    const inputs = this.turn.calls
      .map(({ intent }) => intent)
      .filter(
        (intent) =>
          intent.kind === "action" && !onlyLooks(intent.action) && !/^(bash|edit)/.test(intent.action.action),
      );
    const short = (text = "") => hashOf(text).slice(0, 12);
    return {
      kind: "done",
      savedNotes: savedNotes(this.turn.calls, [...this.turn.results, ...this.results]) !== undefined,
      effect:
        inputs.length > 0
          ? { inputs: short(JSON.stringify(inputs)), screen: short(this.lastImage()) }
          : undefined,
    };
  }

  /** Which open calls may have reached the lost desktop: by the journal or, where that is gone too, by our own count. */
  async doubt(): Promise<Doubt | undefined> {
    const doubtful: Call[] = [];
    for (const call of this.open) {
      if (call.intent.kind !== "action" || onlyLooks(call.intent.action)) continue;
      const unrecorded = () => call === this.current || activityInfo().attempt > 1;
      if (await this.desk.sandbox.hasBegun(callKey(this.turn, call)).catch(unrecorded)) doubtful.push(call);
    }
    if (doubtful.length === 0) return undefined;
    return {
      calls: brief(doubtful.map((call) => brief(describeCall(call))).join(", "), 1000),
      mayCommit: doubtful.some(({ intent }) => intent.kind === "action" && mayCommit(intent.action)),
    };
  }

  reportSaved(files: string[]): void {
    if (files.length > 0) this.lastAttempted?.parts.push(textPart(savedText(files)));
  }

  cancel(): void {
    if (this.current)
      this.results.push({ call: this.current.id, failed: true, parts: [textPart(CANCELLED)] });
  }

  record(): void {
    const ms = Math.round(performance.now() - this.began);
    if (this.results.length > 0) this.desk.log.add({ kind: "results", results: this.results, ms });
  }
}
