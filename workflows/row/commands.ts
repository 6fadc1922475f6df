import { sleep } from "@temporalio/workflow";
import type { Entered } from "../../activities/row/enter.js";
import type { LookedUp } from "../../activities/row/look-up.js";
import { LOST_SAVE } from "../../rows/save.js";
import type { RowCommand, RowEvent, RowMemory, StepsOutcome } from "../../rows/state.js";
import { clip } from "../../task/text.js";
import { shared } from "../activities.js";
import { runChecks } from "../checks.js";
import { lossOf } from "../desktop.js";
import type { People } from "../people.js";
import { closeLostDesktop } from "../session.js";
import { runSteps, type StepsWork } from "../steps.js";
import { grantOf, RowAgent } from "./agent.js";
import { ensureDesktop, leaveDesktop, takeLane } from "./desktop.js";
import type { RowRun } from "./run.js";
import { type TrialTools, tryRoutine } from "./trial.js";

const TRIAL_RETRY_DELAY = "3 seconds";

/** Carries out the commands of a row's machine. Whatever goes wrong comes back as an event. */
export class Commands implements TrialTools {
  readonly agent: RowAgent;

  constructor(
    private readonly run: RowRun,
    private readonly people: People,
  ) {
    this.agent = new RowAgent(run, people);
  }

  async carryOut(command: Exclude<RowCommand, { do: "end" }>): Promise<RowEvent> {
    if ("afterMs" in command && command.afterMs > 0)
      await this.run.unlessHalted(() => sleep(command.afterMs));
    switch (command.do) {
      case "look_up":
        return { kind: "looked", ...(await this.lookUp(command.aside)) };
      case "find_witness":
        return { kind: "witnessed", presence: (await this.findWitness())?.presence };
      case "run_steps":
        return { kind: "stepped", outcome: await this.enter() };
      case "run_agent":
        return (await this.awaitRepair()) ?? this.runAgent(command);
      case "try_routine":
        return tryRoutine(this.run, this);
      case "verify":
        return { kind: "verified", failure: await this.verify() };
      case "defer":
        // The model is waiting for the trial's result, so the row keeps its desktop.
        if (this.run.state.trial) {
          await this.run.unlessHalted(() => sleep(TRIAL_RETRY_DELAY));
          return { kind: "resumed" };
        }
        await leaveDesktop(this.run, false);
        this.run.releaseLane({ notBefore: Date.now() + command.atLeastMs });
        await takeLane(this.run);
        return { kind: "resumed" };
    }
  }

  /** Adopts the routine that another row has written or repaired, if there is one. */
  async replan(memory: RowMemory): Promise<RowEvent | undefined> {
    const { state, latestRoutine } = this.run;
    if (latestRoutine === state.routine) return undefined;
    this.run.routineAdopted(latestRoutine);
    return {
      kind: "replanned",
      plan: await shared("Take the new routine").replan(state.params, latestRoutine),
      memory,
    };
  }

  async onDesktop<T>(work: () => Promise<T>): Promise<T | undefined> {
    return work().catch((error: unknown) => this.cutOffBy(error).then(() => undefined));
  }

  private async runAgent({ job, turnByTurn }: Extract<RowCommand, { do: "run_agent" }>): Promise<RowEvent> {
    const worked = await this.agent.work(job, turnByTurn);
    // Requests that a person sent meanwhile have been counted with the model's.
    this.run.takeoversReviewed();
    return worked;
  }

  /**
   * One row repairs the routine for all lanes. If another row has done so, returns the event that adopts its routine.
   */
  private async awaitRepair(): Promise<RowEvent | undefined> {
    const { run } = this;
    const { row, parallel } = run.state;
    if (row.routineFault === undefined || row.agent) return undefined;
    if (parallel && row.plan.learns && row.inDoubt.length === 0) {
      await run.unlessHalted(() => run.askBatch("routine"));
      const replanned = await this.replan({ done: row.done, inDoubt: [] });
      if (replanned) return replanned;
    }
    run.note(`The routine has stopped, and the model takes over. ${row.routineFault}`);
    return undefined;
  }

  private async lookUp(aside: boolean): Promise<Pick<LookedUp, "presence" | "signedIn">> {
    const { run } = this;
    const { plan, part, read, wasAbsent, halt, save } = run.machine;
    const looking = {
      part,
      title: plan.parts[part]?.name ?? "",
      routine: plan.routine,
      isTrial: Boolean(plan.isTrial),
    };
    // A halted row that has entered nothing needs no look-up.
    if (halt && !save && !wasAbsent) return notLookedUp(halt.reason);
    const { presence, signedIn, checks } = await this.steps(
      {
        summary: "Look the row up",
        activity: (host, at, params) => host.lookUp(at, { ...params, ...looking, read, aside, wasAbsent }),
      },
      notLookedUp,
    );
    // The model must still be told of a takeover. A routine need not be, since this look-up has loaded a fresh page.
    if (!aside) run.screenSeen();
    if (presence.kind === "present") run.takeoversReviewed();
    if (checks) run.checksRan(checks);
    // Checks that pass for any row would make the model believe that this one is done.
    const misleads = presence.kind === "unknown" && checks?.every(({ passed }) => passed);
    this.agent.checked = checks && {
      checks: misleads ? [] : checks,
      conclusive: presence.kind !== "unknown",
    };
    return { presence, signedIn };
  }

  private async findWitness(): Promise<LookedUp | undefined> {
    const { lease, params } = this.run.state;
    const index = lease?.witness;
    if (index === undefined) return undefined;
    return this.steps(
      {
        summary: "Look up a known row",
        activity: (host, at, steps) =>
          host.findWitness(at, { ...steps, ...params, index, routine: this.run.machine.plan.routine }),
      },
      notLookedUp,
    );
  }

  private async enter(): Promise<StepsOutcome> {
    const { run } = this;
    const { state } = run;
    const { part, read, done, inDoubt, plan } = run.machine;
    const title = plan.parts[part]?.name ?? "";
    const number = grantOf(run);
    const entering = {
      params: state.params,
      part,
      title,
      read,
      done,
      inDoubt,
      routine: plan.routine,
      kept: state.routine,
      isTrial: Boolean(plan.isTrial),
      stopsBeforeSave: plan.dryRun,
      grant: number === undefined ? undefined : { number, approved: [...state.approved] },
    };
    let hasBegun = false;
    run.openedFor(undefined);
    const entered = await this.steps<Entered>(
      {
        summary: title,
        activity(host, at, params) {
          hasBegun = true;
          return host.enter(at, { ...params, ...entering, takeovers: [...(state.takeovers ?? [])] });
        },
        // After a takeover or a long pause, the page is no longer known to be the one that the look-up left.
        mustStop: () => state.row.halt !== undefined || state.unseen !== undefined,
      },
      // If the host does not answer, it is unknown how far the steps got.
      (detail) => ({
        outcome:
          hasBegun && plan.parts[part]?.saves && !plan.dryRun
            ? { kind: "saved", save: LOST_SAVE, read: {} }
            : { kind: "stopped", failure: { cause: "interrupted", detail } },
      }),
    );
    run.stepsRan(entered);
    return entered.outcome;
  }

  /** Returns why the checks do not pass. */
  private async verify(): Promise<string | undefined> {
    const { run } = this;
    try {
      await ensureDesktop(run);
      const failed = (await runChecks(run, { look: true })).checks.filter(({ passed }) => !passed);
      return failed.length > 0 ? clip(failed.map(({ detail }) => detail).join(" "), 2000) : undefined;
    } catch (error) {
      return this.cutOffBy(error);
    }
  }

  async steps<T>(work: Omit<StepsWork<T>, "waiter">, ifCutOff: (why: string) => T): Promise<T> {
    const { run, people } = this;
    try {
      await ensureDesktop(run);
      const { value, lost } = await runSteps(run, people, { ...work, waiter: run.unlessHalted });
      if (lost !== undefined) await closeLostDesktop(run, { kind: "lost", why: lost });
      return value;
    } catch (error) {
      return ifCutOff(await this.cutOffBy(error));
    }
  }

  /** A lost desktop is replaced by the next command. Any other failure halts the row. Returns what happened. */
  private async cutOffBy(error: unknown): Promise<string> {
    const { run } = this;
    const loss = lossOf(error);
    if (loss) await closeLostDesktop(run, loss);
    else run.haltFor(error);
    return loss?.why ?? run.state.row.halt?.reason ?? "";
  }
}

function notLookedUp(detail: string): LookedUp {
  return { presence: { kind: "unknown", cause: "interrupted", detail }, signedIn: false };
}
