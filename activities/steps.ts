import { activityInfo, cancellationSignal } from "@temporalio/activity";
import { type StepFailure, StepsStopped } from "../routines/failure.js";
import { type Driver, Interpreter } from "../routines/interpreter.js";
import { hashOf } from "../store/blobs.js";
import { type Action, describeAction, isReadOnly } from "../task/action.js";
import type { EventOf, Image, LoggedStep, Question } from "../task/log.js";
import type { Fence } from "../task/page-step.js";
import { disabledIn, needsApproval } from "../task/rules.js";
import { routineOf } from "../task/spec.js";
import { fillSpec } from "../task/template.js";
import { brief } from "../task/text.js";
import type { SandboxContext } from "./context.js";
import { isHeldInput, questionAbout, releaseHeld } from "./held.js";
import { stillAsSeen } from "./screenshots.js";
import { reportRefusals } from "./turn/traffic.js";
import { type DecidedRequest, decidedRequestsIn } from "./turn/turn.js";

/** What steps and checks are run for: a task, or a row of a table. */
export type Subject = Pick<EventOf<"task">, "spec" | "row">;

/** One run of steps. It may take several activities, each of which finds the earlier calls in the guard's journal. */
export interface StepsParams {
  /** The prefix of each call's key in the journal. */
  name: string;
  epoch: number;
  /** How many steps earlier activities have logged. */
  logged: number;
  /** The ids of the requests that people were asked about these steps. Their decisions are in the log. */
  requests?: string[];
  /** No new input may start, and no held request may be sent. */
  halted: boolean;
}

/** Why steps cannot go on before the workflow has done something. */
export type StepsNeed = { logged: number } & ({ kind: "person"; question: Question } | { kind: "resume" });

export class Suspended extends Error {
  constructor(readonly need: StepsNeed) {
    super("The steps wait for the workflow.");
  }
}

const interrupted = (detail: string) => new StepsStopped({ cause: "interrupted", detail });

/** Sends steps through the guard, like the model's calls, and logs each step with its screenshot. */
export class GuardedDriver implements Driver {
  /** The steps so far, also those that an earlier activity has logged. */
  readonly words: string[] = [];
  /** The images that the model has named in these steps. */
  crops: Record<string, string> | undefined;
  private calls = 0;
  private readonly steps: Promise<LoggedStep>[] = [];
  private skipped = 0;
  /** The latest call really ran, and was not answered from the journal, so the screen shows its result. */
  private isLive = true;
  private drawn: Promise<unknown> = Promise.resolve();
  private hasPageGivenUp = false;
  private lastHash: string | undefined;

  constructor(
    private readonly context: SandboxContext,
    private readonly params: StepsParams,
    /** Who wrote the steps. Action rules do not apply to a check's steps, which the user wrote and which only read. */
    private readonly author: "routine" | "model" | "check",
  ) {}

  interpreterFor({ spec, row }: Subject, read: Record<string, string> = {}, fence?: Fence): Interpreter {
    const { open } = fillSpec(spec);
    const scope = {
      values: { ...spec.inputs, ...read },
      lines: row?.lines ?? [],
      types: row?.types ?? typesOf(spec),
    };
    return new Interpreter(this, {
      scope,
      key: row?.key ?? [],
      signIn: routineOf(spec)?.signIn ?? [],
      home: open,
      apps: spec.apps,
      fence,
    });
  }

  /** Whether the save has begun, in this activity or an earlier one. */
  hasBegunSave(): Promise<boolean> {
    return this.context.sandbox.hasBegun(this.saveKey);
  }

  /** Carries out what people have decided on held requests. Deciding twice changes nothing. */
  async release(): Promise<void> {
    for (const decided of this.decidedRequests.filter(({ request }) =>
      this.params.requests?.includes(request.id),
    )) {
      const release =
        decided.held === undefined ? undefined : await releaseHeld(this.context, decided.held, decided);
      this.hasPageGivenUp ||= release?.fate === "abandoned" || release?.fate === "withdrawn";
    }
  }

  /** After a denied request the page shows an error, and trying again would only ask the person again. */
  explain<Failure extends { cause: string; detail: string }>(failure: Failure): Failure | StepFailure {
    const wasDenied = this.decidedRequests.some(
      ({ request, held, decision }) =>
        held !== undefined && decision.verdict === "deny" && this.params.requests?.includes(request.id),
    );
    return wasDenied ? { cause: "denied", detail: `A person denied a request. ${failure.detail}` } : failure;
  }

  /** Returns what a person has decided. They are asked only once for each `step`. */
  async askPerson(step: string, question: () => Promise<Question>): Promise<DecidedRequest> {
    const key = `${this.params.name}:${step}`;
    const decided = this.decidedRequests.find((one) => one.step === key);
    if (decided) return decided;
    if (this.params.halted) throw interrupted("The steps were stopped.");
    throw this.suspend({ kind: "person", question: { ...(await question()), step: key } });
  }

  async perform(given: Action) {
    const action = this.author === "model" ? markByModel(given) : given;
    // The save has a fixed key, so that a retry finds it in the journal whatever steps it took before.
    if (isSave(action)) return this.call(this.saveKey, action);
    // With the action in the key, a retry that takes another way cannot be given the outcome of another step.
    return this.call(
      `${this.params.name}:${this.calls++}:${hashOf(JSON.stringify(action)).slice(0, 16)}`,
      action,
    );
  }

  note(text: string, failure?: StepFailure): void {
    this.words.push(text);
    if (this.skipped < this.params.logged) {
      this.skipped++;
      return;
    }
    const image = this.isLive ? this.screenshot() : Promise.resolve(undefined);
    this.steps.push(image.then((image) => ({ text: brief(text, 2000), failure: failure?.detail, image })));
  }

  /** Logs the new steps. If one has failed, also logs the hosts that the proxy refused, which may be the cause. */
  async log(title: string, outcome?: string): Promise<void> {
    const { log, sandbox } = this.context;
    const steps = await Promise.all(this.steps);
    if (steps.length > 0 || outcome)
      log.add({
        kind: "steps",
        title,
        steps,
        outcome,
        call: this.author === "model" ? this.params.name : undefined,
        crops: this.crops,
      });
    if (steps.some(({ failure }) => failure))
      await sandbox.traffic().then(
        (traffic) => reportRefusals(log, traffic),
        () => {},
      );
  }

  private get saveKey(): string {
    return `${this.params.name}:save`;
  }

  private get decidedRequests(): DecidedRequest[] {
    return decidedRequestsIn(this.context.log.entries.map(({ event }) => event));
  }

  private async call(key: string, action: Action): ReturnType<Driver["perform"]> {
    const { sandbox } = this.context;
    const { epoch, halted, requests, logged } = this.params;
    const mayHaveBegun = activityInfo().attempt > 1 || halted || Boolean(requests?.length) || logged > 0;
    this.isLive = !(mayHaveBegun && (await sandbox.hasBegun(key)));
    if (this.isLive && !isReadOnly(action)) await this.requirePermission(key, action);
    // A field's screenshot may show the next field filled too, but never the next page.
    if (!keepsThePage(action)) await this.drawn;

    const outcome = await sandbox.run(
      { key, epoch, action, byRoutine: this.author === "routine" },
      cancellationSignal(),
    );
    switch (outcome.kind) {
      case "done":
        return outcome;
      case "in_doubt":
        throw interrupted(`This step was interrupted: ${brief(describeAction(action), 200)}.`);
      case "halted":
        throw this.suspend({ kind: "resume" });
      case "blocked": {
        const [held] = (await sandbox.traffic()).held;
        if (held && !halted) throw this.suspend({ kind: "person", question: questionAbout(held) });
        if (held) await sandbox.decide(held.id, false);
        return this.call(key, action);
      }
    }
  }

  private async requirePermission(key: string, action: Action): Promise<void> {
    const { context: desk, author } = this;
    if (this.params.halted) throw interrupted("The steps were stopped.");
    // The form may lack a value that the request would have fetched, such as a due date, and a read-back would not
    // notice.
    if (this.hasPageGivenUp) throw interrupted("The page gave up a request while that waited for a person.");
    if (author === "check") return;
    const denied = (why: string) =>
      new StepsStopped({ cause: "denied", detail: `${why}: ${brief(describeAction(action), 200)}.` });
    const disabled = author === "model" && disabledIn(action, desk.spec.disable);
    if (disabled) throw denied(`The task has switched ${disabled} off, which this takes`);

    const title = async () => (await desk.sandbox.focus()).window.title;
    const decided = this.decidedRequests.find(({ step }) => step === key);
    if (decided?.decision.verdict === "deny") throw denied("A person denied this");
    if (decided?.sight && (await stillAsSeen(desk, decided.sight, []))) return;
    if (decided)
      throw interrupted("The screen has changed since a person approved a step, so the approval is void.");
    const isHeld = author === "model" && (await isHeldInput(desk, action));
    if (!isHeld && !(await needsApproval(desk.spec.approve.actions, action, title))) return;
    const text = `${describeAction(action)} in ${JSON.stringify(await title())}`;
    throw this.suspend({ kind: "person", question: { kind: "action", text, step: key } });
  }

  private suspend(need: DistributiveOmit<StepsNeed, "logged">): Suspended {
    return new Suspended({ ...need, logged: this.params.logged + this.steps.length });
  }

  /** Takes and stores a screenshot while the next steps run. If that fails, the step has no screenshot. */
  private async screenshot(): Promise<Image | undefined> {
    const { log, sandbox } = this.context;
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

function isSave(action: Action): boolean {
  return action.action === "step" && "saves" in action.step && action.step.saves === true;
}

/**
 * Marks a step as the model's. Everything that the model sends is counted together, so its save is an ordinary click.
 */
function markByModel(action: Action): Action {
  if (action.action !== "step") return action;
  const { step } = action;
  return { ...action, step: "saves" in step ? { ...step, saves: undefined } : step, byModel: true };
}

function keepsThePage(action: Action): boolean {
  if (action.action !== "step") return false;
  const { step } = action;
  return (
    isReadOnly(action) ||
    step.do === "choose" ||
    step.do === "tick" ||
    (step.do === "fill" && step.key === "Tab")
  );
}

/** A single task has no parsed table, so its inputs get the types that its task file declares. */
function typesOf({ table }: Subject["spec"]) {
  const typed = Object.entries(table?.types ?? {}).filter(([, type]) => type === "number" || type === "date");
  return Object.fromEntries(
    typed.map(([name, type]) => [name, type === "date" ? ("date" as const) : ("number" as const)]),
  );
}
