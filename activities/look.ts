import { activityInfo, cancellationSignal } from "@temporalio/activity";
import { toDisplay } from "../conversation/coordinates.js";
import { lookText } from "../conversation/notices.js";
import { createJudgeConfig } from "../conversation/session-config.js";
import type { Region } from "../task/action.js";
import type { Call } from "../task/call.js";
import { type Event, type Image, type Part, type Result, textPart } from "../task/log.js";
import type { SessionConfig } from "../task/session-config.js";
import { addUsage, type CheckResult, NO_USAGE, type Usage } from "../task/status.js";
import type { Dependencies, SandboxContext } from "./context.js";
import { ApiFailure } from "./model/api-failure.js";
import { encode } from "./screenshots.js";
import { receiptOf } from "./turn/think.js";

/** Enough turns to zoom a few times. If the judge needs more, the screen does not show what was claimed. */
const MAX_TURNS = 6;

type Verdict = Omit<CheckResult, "kind">;

/** Judges `look` checks, each in a fresh conversation that gets the claim and the screen, and nothing else. */
export class Judge {
  readonly images: Image[] = [];

  private constructor(
    private readonly dependencies: Dependencies,
    private readonly context: SandboxContext,
    public usage: Usage,
  ) {}

  static async begin(dependencies: Dependencies, context: SandboxContext): Promise<Judge> {
    const paid = activityInfo().attempt > 1 ? await receiptOf(context.log).read() : undefined;
    return new Judge(dependencies, context, paid?.usage ?? NO_USAGE);
  }

  async judge(claim: string): Promise<Verdict> {
    try {
      return await this.converse(claim);
    } catch (error) {
      if (!(error instanceof ApiFailure) || error.handling === "retry") throw error;
      return { passed: false, detail: `The screen could not be judged: ${error.message}` };
    }
  }

  private async converse(claim: string): Promise<Verdict> {
    const { log, spec } = this.context;
    const config = createJudgeConfig(spec, this.dependencies.catalog);
    const parts = [textPart(lookText(claim)), await this.screen(config)];
    const start = { kind: "session" as const, number: 1, terms: config, parts, words: [] };
    const events: Event[] = [];
    const image = ({ hash }: Image) => log.store.blobs.get(hash);

    for (let turn = 1; turn <= MAX_TURNS; turn++) {
      const reply = await this.dependencies.ask({ start, events }, image, cancellationSignal());
      this.usage = addUsage(this.usage, reply.usage);
      await receiptOf(log).write({ usage: this.usage, entries: [] });
      if (reply.kind === "discarded") continue;

      const verdict = reply.calls.map(({ intent }) => intent).find((intent) => intent.kind === "finish");
      if (verdict) return { passed: verdict.success, detail: verdict.summary };
      const results: Result[] = [];
      for (const call of reply.calls) results.push(await this.answer(call, config));
      events.push(
        { ...reply, turn },
        results.length > 0
          ? { kind: "results", results, ms: 0 }
          : { kind: "notice", parts: [textPart("Give your verdict by calling finish.")] },
      );
    }
    return { passed: false, detail: `The judge gave no verdict in ${MAX_TURNS} turns.` };
  }

  /** Whatever the judge asks for, nothing but the screen is ever read. */
  private async answer({ id, intent }: Call, config: SessionConfig): Promise<Result> {
    const action = intent.kind === "action" ? toDisplay(intent.action, config) : undefined;
    if (action?.action === "screenshot" || action?.action === "zoom") {
      const region = action.action === "zoom" ? action.region : undefined;
      return { call: id, failed: false, parts: [await this.screen(config, region)] };
    }
    const problem =
      intent.kind === "invalid" ? intent.problem : "Only screenshot, zoom and finish are allowed.";
    return { call: id, failed: true, parts: [textPart(problem)] };
  }

  private async screen(config: SessionConfig, region?: Region): Promise<Part> {
    const { log, sandbox } = this.context;
    const { image, bytes } = await encode(await sandbox.look("settled"), config, region);
    await log.store.blobs.put(bytes, image.hash);
    this.images.push(image);
    return image;
  }
}
