import { cancellationDetails, cancellationSignal } from "@temporalio/activity";
import { notExecuted } from "../../conversation/calls.js";
import { savedText } from "../../conversation/notices.js";
import { SandboxLost } from "../../sandbox/sandbox.js";
import { hashOf } from "../../store/blobs.js";
import { type Call, givesInput } from "../../task/call.js";
import { type Part, type Result, textPart } from "../../task/log.js";
import { checkpoint } from "../checkpoint.js";
import { type Dependencies, lease, type SandboxContext, sandboxActivity } from "../context.js";
import { workbookLoss } from "../workbooks.js";
import { failure, type Need } from "./answer.js";
import { type Doubt, doubtAbout, type Loss } from "./loss.js";
import { respond } from "./respond.js";
import { lastImage, screenAfter } from "./screen.js";
import { heldNeed, reportRefusals } from "./traffic.js";
import { latestTurn, savedNotes, type Turn } from "./turn.js";

const CANCELLED = "The task was cancelled during this call, which may be partly done.";

/** Every call has its result. */
export interface Done {
  kind: "done";
  savedNotes: boolean;
  /** Short hashes of the inputs, if there were any, and of the screen after them. They show a model that is stuck. */
  effect?: { inputs: string; screen: string };
}

/** A workbook has been saved without something that cannot be put back. */
interface Damaged {
  kind: "damaged";
  why: string;
}

export type Acted = Done | Need | Loss | Damaged;

/** Runs the latest reply's calls until all are answered or one needs the workflow. */
export function createAct(dependencies: Dependencies) {
  return sandboxActivity(dependencies, (context, { epoch }: { epoch: number }) =>
    act(dependencies, context, epoch),
  );
}

async function act(dependencies: Dependencies, context: SandboxContext, epoch: number): Promise<Acted> {
  const calls = new CallRunner(context, latestTurn(context.log.entries));
  try {
    await context.sandbox.renew(lease(dependencies.hostLostMs));
    const outcome = await calls.run(epoch);
    calls.reportSaved(await checkpoint(context));
    const loss = await workbookLoss(context.log);
    return loss ? { kind: "damaged", why: loss } : outcome;
  } catch (error) {
    if (error instanceof SandboxLost) return { kind: "lost", why: error.message, doubt: await calls.doubt() };
    if (!cancellationDetails()?.cancelRequested) throw error;
    calls.cancel();
    return { kind: "resume" };
  } finally {
    calls.record();
  }
}

/** Answers a reply's calls in order. After one that fails, the rest are not run. */
class CallRunner {
  private readonly began = performance.now();
  private readonly results: Result[] = [];
  /** The screen after a failure. The API takes no image in a failed result, so it follows the results. */
  private afterFailure: Part[] = [];
  /** The call that is being answered. */
  private current?: Call;

  constructor(
    private readonly context: SandboxContext,
    private readonly turn: Turn,
  ) {}

  private get unanswered(): Call[] {
    return this.turn.calls.slice(this.turn.results.length + this.results.length);
  }

  private get failed(): boolean {
    return this.results.some((result) => result.failed);
  }

  /**
   * The result to which extra information for the model is added. It is never a skipped call's, since the API drops all
   * but the fixed text there.
   */
  private get lastAttempted(): Result | undefined {
    return this.results.find((result) => result.failed) ?? this.results.at(-1);
  }

  async run(epoch: number): Promise<Done | Need> {
    for (const call of this.unanswered) {
      cancellationSignal().throwIfAborted();
      this.current = call;
      const answer = this.failed
        ? failure(notExecuted(call))
        : await respond(this.context, this.turn, call, epoch);
      if (answer.kind !== "result") return answer;
      this.results.push({ call: call.id, failed: answer.failed, parts: answer.parts });
      this.current = undefined;
    }
    return (await this.addScreenAndRefusals()) ?? this.done();
  }

  /** Adds what the model would otherwise spend a turn on: the screen, and what the proxy refused. */
  private async addScreenAndRefusals(): Promise<Need | undefined> {
    const { log, sandbox } = this.context;
    const last = this.lastAttempted;
    if (!last) return undefined;
    const screen =
      last.failed || last.parts.some(({ type }) => type === "image")
        ? []
        : await screenAfter(this.context, this.results);
    if (last.failed && this.turn.calls.some(({ intent }) => ["action", "run_steps"].includes(intent.kind)))
      this.afterFailure = await screenAfter(this.context, this.results);
    const traffic = await sandbox.traffic();
    const need = last.failed ? undefined : heldNeed(traffic);
    // The last call waits with the request, so that its result can tell what became of it.
    if (need) this.results.pop();
    else last.parts.push(...screen, ...reportRefusals(log, traffic));
    return need;
  }

  private done(): Done {
    const { turn, results } = this;
    // Shell and editor calls make progress without changing the screen.
    const inputs = turn.calls
      .filter(givesInput)
      .map(({ intent }) => (intent.kind === "action" ? intent.action : intent))
      .filter((input) => !("action" in input && /^(bash|edit)/.test(input.action)));
    const short = (text = "") => hashOf(text).slice(0, 12);
    const effect = {
      inputs: short(JSON.stringify(inputs)),
      screen: short(lastImage(this.context.log, results)),
    };
    return {
      kind: "done",
      savedNotes: savedNotes(turn.calls, [...turn.results, ...results]) !== undefined,
      effect: inputs.length > 0 ? effect : undefined,
    };
  }

  doubt(): Promise<Doubt | undefined> {
    return doubtAbout(this.context.sandbox, this.turn, this.unanswered, this.current);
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
    if (this.results.length > 0) this.context.log.add({ kind: "results", results: this.results, ms });
    if (this.afterFailure.length > 0) this.context.log.add({ kind: "notice", parts: this.afterFailure });
  }
}
