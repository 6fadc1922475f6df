// An app that misbehaves, and a stand-in for the row's workflow that can die at any point. Time is only counted.
import { remainingParts } from "../../rows/commands.js";
import { next, start } from "../../rows/machine.js";
import { type Observation, presenceOf } from "../../rows/presence.js";
import { combineSaves, judgeSave, LOST_SAVE } from "../../rows/save.js";
import type { RowCommand, RowEnding, RowEvent, RowMemory, RowPlan, RowState } from "../../rows/state.js";
import { beginTrial } from "../../rows/trial.js";

export interface World {
  plan: RowPlan;
  /** The row has no routine yet, and the model keeps handing in one with the plan's parts. */
  teaches?: boolean;
  /** How many parts the app has before the first batch. */
  before: number;
  /** The index of a part that the app refuses, and of one with a cell that its form does not take. */
  refused?: number;
  badCell?: number;
  /** How long a save takes to show in look-ups. */
  lagMs: number;
  /** How many other records come before the row's in the list, of which a page has ten. */
  neighbours: number;
  /** The chance of each mishap, at each point where it can happen. */
  chances: Record<"busy" | "expiry" | "slow" | "loss" | "crash" | "cancel" | "broken", number>;
}

/** The whole workflow is gone, and only the row's record is left. */
class Crash extends Error {}

export class Simulation {
  /** For each part, the time at which each of its records begins to show. */
  readonly records: number[][];
  memory: RowMemory = { done: [], inDoubt: [] };
  /** Set while a test wants to see the row come to its end. */
  calm = false;
  private now = 0;
  private signedIn = false;
  /** How each trial of this batch has ended. */
  private trials: string[] = [];

  constructor(
    private readonly world: World,
    private readonly random: () => number,
  ) {
    this.records = world.plan.parts.map((_, part) => (part < world.before ? [0] : []));
  }

  /** Runs the row once, as a batch does. Undefined where it crashed. */
  runBatch(): RowEnding | undefined {
    this.now += 3_600_000 * Number(this.calm);
    this.trials = [];
    const { plan, teaches } = this.world;
    const untaught = {
      ...plan,
      parts: [{ name: "", saves: true, hasLookUp: false }],
      hasSteps: false,
      hasModel: true,
      learns: true,
    };
    try {
      const [state, ending] = this.runMachine(start(teaches ? untaught : plan, this.memory));
      this.mayCrash();
      this.memory = { done: state.done, inDoubt: state.inDoubt };
      return ending;
    } catch (error) {
      if (error instanceof Crash) return undefined;
      throw error;
    }
  }

  private runMachine(state: RowState): [RowState, RowEnding] {
    for (let commands = 0; state.command.do !== "end"; commands++) {
      if (commands > 500) throw new Error("The row never ends.");
      this.mayCrash();
      const event = this.carryOut(state, state.command);
      if (this.happens("cancel"))
        state = next(state, { kind: "halted", state: "cancelled", reason: "Cancelled." });
      state = next(state, event);
    }
    return [state, state.command.ending];
  }

  private carryOut(state: RowState, command: Exclude<RowCommand, { do: "end" }>): RowEvent {
    this.now += 300 + ("afterMs" in command ? command.afterMs : 0);
    switch (command.do) {
      case "look_up": {
        if (!state.plan.parts[state.part]!.hasLookUp)
          return {
            kind: "looked",
            presence: { kind: "unknown", cause: "inconclusive", detail: "" },
            signedIn: false,
          };
        const wasSignedIn = this.signedIn;
        return {
          kind: "looked",
          presence: presenceOf(this.observe(state.part)),
          signedIn: !wasSignedIn && this.signedIn,
        };
      }
      case "find_witness":
        return { kind: "witnessed", presence: presenceOf(this.observe("witness")) };
      case "run_steps":
        return { kind: "stepped", outcome: this.runSteps(state) };
      case "run_agent":
        return this.runAgent(state, command.job);
      case "try_routine": {
        const lesson = {
          plan: this.world.plan,
          isRepair: false,
          gap: undefined,
          proven: [],
          probed: [],
          ran: [],
          branches: [],
          isOvertaken: false,
        };
        const [trial, ending] = this.runMachine(beginTrial(state, lesson, this.random() < 0.8));
        this.trials.push(ending.state);
        return { kind: "tried", trial: { ...trial, isRepair: false, isFlawed: false } };
      }
      case "verify":
        return { kind: "verified" };
      case "defer":
        this.now += state.halt ? 0 : command.atLeastMs;
        return { kind: "resumed" };
    }
  }

  /** Reads the list page by page, and any request on the way may fail. */
  private observe(part: number | "witness"): Observation {
    if (this.happens("expiry")) this.signedIn = false;
    if (this.happens("loss")) return { of: "failure", failure: { cause: "interrupted", detail: "Lost." } };
    if (!this.signedIn && !this.world.plan.hasSteps)
      return { of: "failure", failure: { cause: "signed_out", detail: "Sign in." } };
    this.signedIn = true;
    const own = part === "witness" ? [0] : this.records[part]!.filter((shownAt) => shownAt <= this.now);
    const keys = [
      ...Array.from({ length: this.world.neighbours }, (_, at) => `A-1${at}`),
      ...own.map(() => "A-1"),
    ];
    const records = keys.map((shown) => ({
      key: [{ name: "Key", shown, wanted: "A-1", type: "text" as const }],
      fields: [],
      read: {},
    }));
    for (let read = 0; read <= records.length; read += 10) {
      const cause = this.happens("busy") ? "unavailable" : this.happens("expiry") ? "signed_out" : undefined;
      if (cause === "signed_out") this.signedIn = false;
      // The page that failed has no pager, so the list looks complete.
      if (cause)
        return {
          of: "list",
          records: records.slice(0, read),
          complete: true,
          trouble: { cause, detail: "Failed." },
        };
    }
    return { of: "list", records, complete: true };
  }

  private runSteps({ part, plan, done, inDoubt, halt }: RowState) {
    const stopped = (cause) => ({ kind: "stopped", failure: { cause, detail: "Stopped." } }) as const;
    if (halt || this.happens("loss")) return stopped("interrupted");
    if (this.happens("broken")) return stopped("broken");
    if (part === this.world.badCell) return stopped("bad_value");
    this.memory = { done, inDoubt: [...inDoubt, plan.parts[part]!.name] };
    this.mayCrash();
    // The guard's journal says that nothing has left.
    if (this.happens("loss")) return stopped("interrupted");
    return { kind: "saved", save: this.save(part), read: {} } as const;
  }

  /** The model is as careless as can be: whenever it may enter the row, it saves every part that it was not told is done. */
  private runAgent(state: RowState, job: string): RowEvent {
    if (job === "enter")
      this.memory = { done: state.done, inDoubt: [...state.inDoubt, ...remainingParts(state)] };
    this.mayCrash();
    if (state.halt) return { kind: "worked", outcome: { kind: "gave_up", reason: "Cancelled." } };
    if (this.world.teaches) {
      const isDone = ["succeeded", "skipped"].includes(this.trials.at(-1)!);
      const outcome = this.trials.length < 4 ? { kind: "proposed" } : { kind: "gave_up", reason: "Bad." };
      return { kind: "worked", outcome: isDone ? { kind: "finished" } : outcome };
    }
    if (!this.signedIn) {
      this.signedIn = true;
      return { kind: "worked", outcome: { kind: "paused" }, save: { fate: "answered", hasKey: false } };
    }
    if (job !== "enter") return { kind: "worked", outcome: { kind: "finished" } };
    let sent;
    for (let part = state.part; part < state.plan.parts.length && part !== this.world.badCell; part++) {
      const [count, save] = [this.records[part]!.length, this.save(part)];
      sent = combineSaves(sent, save);
      if (save === LOST_SAVE) return { kind: "worked", outcome: { kind: "lost" }, save };
      if (this.records[part]!.length === count) break;
    }
    const shows = this.records.every((times) => times.some((shownAt) => shownAt <= this.now));
    const outcome = sent
      ? ({ kind: shows ? "finished" : "rejected" } as const)
      : ({ kind: "gave_up", reason: "Bad." } as const);
    return { kind: "worked", outcome, save: sent };
  }

  private save(part: number) {
    const answered = (status?: number, more = {}) =>
      judgeSave({
        writes: [{ status, isOpen: !status, hasKey: true, isShown: true }],
        outside: false,
        showsSignIn: false,
        shapes: [],
        ...more,
      });
    if (this.happens("expiry")) this.signedIn = false;
    if (!this.signedIn) return answered(302, { showsSignIn: true });
    if (this.happens("busy")) return answered(429);
    if (part === this.world.refused)
      return answered(this.random() < 0.5 ? 200 : 422, { error: "The period is closed." });
    const isSlow = this.happens("slow");
    this.records[part]!.push(this.now + this.world.lagMs + (isSlow ? this.random() * 300_000 : 0));
    this.mayCrash();
    if (this.happens("loss")) return LOST_SAVE;
    if (isSlow) return this.random() < 0.5 ? answered() : answered(504, { error: "The server timed out." });
    return answered(302);
  }

  private happens(mishap: keyof World["chances"]): boolean {
    return !this.calm && this.random() < this.world.chances[mishap];
  }

  private mayCrash(): void {
    if (this.happens("crash")) throw new Crash();
  }
}
