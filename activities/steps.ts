import { activityInfo, cancellationSignal } from "@temporalio/activity";
import { type StepFailure, StepsStopped } from "../routines/failure.js";
import { type Driver, Interpreter } from "../routines/interpreter.js";
import { hashOf } from "../store/blobs.js";
import { type Action, describeAction, onlyLooks } from "../task/action.js";
import type { EventOf, Image, LoggedStep } from "../task/log.js";
import type { Fence } from "../task/page-step.js";
import { needsApproval } from "../task/rules.js";
import { routineOf } from "../task/spec.js";
import { fillSpec, isUrl } from "../task/template.js";
import { brief } from "../task/text.js";
import { stillAsSeen } from "./screenshots.js";
import type { Desk } from "./step.js";
import { describeHeld, reportRefusals } from "./turn/traffic.js";
import { rulingsIn } from "./turn/turn.js";

/** What steps and checks are run for: a task, or a row of a table. */
export type Subject = Pick<EventOf<"task">, "spec" | "row">;

/** A person's decision on a held request or on a call, by the guard's name for it. */
export interface Verdict {
  about: string;
  /** The id of the request that they were asked. */
  request: string;
  isHeld: boolean;
  approved: boolean;
}

/** One run of steps. It may take several activities, each of which finds the earlier calls in the guard's journal. */
export interface StepsOrder {
  /** Begins the key of each call. */
  name: string;
  epoch: number;
  /** How many steps earlier activities have logged. */
  logged: number;
  verdicts: Verdict[];
  /** No new input may begin, and nothing that is held may leave. */
  halted: boolean;
}

/** Why steps cannot go on before the workflow has done something. */
export type StepsNeed = { logged: number } & (
  | { kind: "person"; request: "action" | "request"; text: string; about: string }
  | { kind: "resume" }
);

export class Suspended extends Error {
  constructor(readonly need: StepsNeed) {
    super("The steps wait for the workflow.");
  }
}

const interrupted = (detail: string) => new StepsStopped({ cause: "interrupted", detail });

/** Takes steps through the guard as the model's calls are taken, and puts each into the timeline with its screenshot. */
export class GuardedDriver implements Driver {
  private calls = 0;
  private readonly steps: Promise<LoggedStep>[] = [];
  private skipped = 0;
  /** The latest call was made just now, so the screen shows what it left. */
  private isLive = true;
  private drawn: Promise<unknown> = Promise.resolve();
  private lastHash: string | undefined;

  constructor(
    private readonly desk: Desk,
    private readonly order: StepsOrder,
    private readonly rules: Desk["spec"]["approve"]["actions"],
  ) {}

  interpreterFor({ spec, row }: Subject, read: Record<string, string> = {}, fence?: Fence): Interpreter {
    const { open } = fillSpec(spec);
    const scope = {
      values: { ...spec.inputs, ...read },
      lines: row?.lines ?? [],
      types: row?.types ?? typesOf(spec),
    };
    const home = open !== undefined && isUrl(open) ? open : undefined;
    return new Interpreter(this, {
      scope,
      key: row?.key ?? [],
      signIn: routineOf(spec)?.signIn ?? [],
      home,
      fence,
    });
  }

  /** Carries out what people have decided on held requests. Deciding twice changes nothing. */
  async release(): Promise<void> {
    for (const { about, isHeld, approved } of this.order.verdicts)
      if (isHeld) await this.desk.sandbox.decide(about, approved);
  }

  async perform(action: Action) {
    // With the action in the key, a retry that takes another way cannot be given the outcome of another step.
    return this.call(
      `${this.order.name}:${this.calls++}:${hashOf(JSON.stringify(action)).slice(0, 16)}`,
      action,
    );
  }

  note(text: string, failure?: StepFailure): void {
    if (this.skipped < this.order.logged) {
      this.skipped++;
      return;
    }
    const image = this.isLive ? this.screenshot() : Promise.resolve(undefined);
    this.steps.push(image.then((image) => ({ text: brief(text, 2000), failure: failure?.detail, image })));
  }

  /** Logs the steps since the last call of this, and the hosts that a failed one may have lacked. */
  async log(title: string, outcome?: string): Promise<void> {
    const { log, sandbox } = this.desk;
    const steps = await Promise.all(this.steps);
    if (steps.length > 0 || outcome) log.add({ kind: "steps", title, steps, outcome });
    if (steps.some(({ failure }) => failure))
      await sandbox.traffic().then(
        (traffic) => reportRefusals(log, traffic),
        () => {},
      );
  }

  private async call(key: string, action: Action): ReturnType<Driver["perform"]> {
    const { sandbox } = this.desk;
    const { epoch, halted, verdicts } = this.order;
    const mayHaveBegun = activityInfo().attempt > 1 || halted || verdicts.length > 0 || this.order.logged > 0;
    this.isLive = !(mayHaveBegun && (await sandbox.hasBegun(key)));
    if (this.isLive && !onlyLooks(action)) await this.requireLeave(key, action);
    // A field's screenshot may show the next field filled too, but never the next page.
    if (!keepsThePage(action)) await this.drawn;

    const outcome = await sandbox.run({ key, epoch, action }, cancellationSignal());
    switch (outcome.kind) {
      case "done":
        return outcome;
      case "in_doubt":
        throw interrupted(`This step was interrupted: ${brief(describeAction(action), 200)}.`);
      case "halted":
        throw this.suspend({ kind: "resume" });
      case "blocked": {
        const [held] = (await sandbox.traffic()).held;
        if (held && !halted)
          throw this.suspend({
            kind: "person",
            request: "request",
            text: describeHeld(held),
            about: held.id,
          });
        if (held) await sandbox.decide(held.id, false);
        return this.call(key, action);
      }
    }
  }

  private async requireLeave(key: string, action: Action): Promise<void> {
    const { log, sandbox } = this.desk;
    if (this.order.halted) throw interrupted("The steps were stopped.");
    const verdict = this.order.verdicts.find(({ about }) => about === key);
    if (verdict && !verdict.approved)
      throw new StepsStopped({
        cause: "denied",
        detail: `A person denied this: ${brief(describeAction(action), 200)}.`,
      });
    if (verdict) {
      const { sight } =
        rulingsIn(log.entries.map(({ event }) => event)).find(
          ({ request }) => request.id === verdict.request,
        ) ?? {};
      if (sight && (await stillAsSeen(log, sight, await sandbox.look("settled"), []))) return;
      throw interrupted("The screen has changed since a person approved a step, so the approval is void.");
    }
    const title = async () => (await sandbox.focus()).window.title;
    if (!(await needsApproval(this.rules, action, title))) return;
    const text = `${describeAction(action)} in ${JSON.stringify(await title())}`;
    throw this.suspend({ kind: "person", request: "action", text, about: key });
  }

  private suspend(need: DistributiveOmit<StepsNeed, "logged">): Suspended {
    return new Suspended({ ...need, logged: this.order.logged + this.steps.length });
  }

  /** It is taken and stored while the next steps run. One that fails leaves its step without. */
  private async screenshot(): Promise<Image | undefined> {
    const { log, sandbox } = this.desk;
    const taking = sandbox.snapshot().catch(() => undefined);
    this.drawn = taking;
    const snapshot = await taking;
    if (!snapshot) return undefined;
    const { png, ...size } = snapshot;
    const hash = hashOf(png);
    if (hash !== this.lastHash) this.lastHash = log.addBlob(png, hash);
    return { ...size, type: "image", hash, mediaType: "image/png", bytes: png.length };
  }
}

type DistributiveOmit<Union, Key extends PropertyKey> = Union extends unknown ? Omit<Union, Key> : never;

function keepsThePage(action: Action): boolean {
  if (action.action !== "step") return false;
  const { step } = action;
  return (
    onlyLooks(action) ||
    step.do === "choose" ||
    step.do === "tick" ||
    (step.do === "fill" && step.key === "Tab")
  );
}

/** A single task has no table that was read, so its inputs count as being of the types that it declares. */
function typesOf({ table }: Subject["spec"]) {
  const typed = Object.entries(table?.types ?? {}).filter(([, type]) => type === "number" || type === "date");
  return Object.fromEntries(
    typed.map(([name, type]) => [name, type === "date" ? ("date" as const) : ("number" as const)]),
  );
}
