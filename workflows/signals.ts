import {
  CancellationScope,
  condition,
  currentUpdateInfo,
  defineSignal,
  defineUpdate,
  setDefaultSignalHandler,
  setHandler,
} from "@temporalio/workflow";
import { describeSettled } from "../task/decisions.js";
import {
  decisionIn,
  ORDER,
  type Order,
  OWN_WRITE_SIGNAL,
  OwnWrite,
  orderIn,
  SIGNAL_NAMES,
} from "../task/signals.js";
import { hasEnded } from "../task/status.js";
import { brief } from "../task/text.js";
import type { Outcome } from "../task/workflow.js";
import type { People } from "./people.js";
import type { Run } from "./run.js";

/** The backlog travels in one payload, of which Temporal allows 2 MiB. A character takes up to three bytes. */
const MAX_BACKLOG_LENGTH = 400_000;

/** Handles people's orders. A handler only changes state, and the workflow's main function acts on the change. */
export class Orders {
  private ready?: { run: Run; people: People };

  /** Temporal keeps a signal until it has a handler, but fails an Update that finds none. */
  constructor() {
    setHandler(defineUpdate<Outcome, [unknown]>(ORDER), (input) =>
      CancellationScope.nonCancellable(() => this.answer(input)),
    );
  }

  /** Called once the log exists. From then on, a signal that changes nothing is logged as ignored. */
  open(run: Run, people: People): void {
    this.ready = { run, people };
    const { state } = run;
    const ignore = (signal: string, why: string | undefined) => {
      if (why && hasRoom(run)) run.record({ kind: "ignored", signal: brief(signal), why: brief(why, 300) });
    };
    setHandler(defineSignal<[unknown]>(OWN_WRITE_SIGNAL), (input) => {
      const write = OwnWrite.safeParse(input).data;
      if (!hasEnded(state.status.state))
        ignore(OWN_WRITE_SIGNAL, write ? people.noteOwnWrite(write) : "It names no request.");
    });
    for (const name of [...SIGNAL_NAMES, ORDER] as const) {
      setHandler(defineSignal<[unknown]>(name), (input) => {
        if (hasEnded(state.status.state)) return;
        const order = orderIn(name, input);
        if (typeof order === "string") ignore(name, order);
        else if (!earlierOutcome(run, order)) ignore(order.name, handle(run, people, order).why);
      });
    }
    setDefaultSignalHandler((name) => ignore(name, "There is no such signal."));
  }

  private async answer(input: unknown): Promise<Outcome> {
    const given = orderIn(ORDER, input);
    if (typeof given === "string") return { why: given };
    const order = { id: currentUpdateInfo()?.id, ...given };
    while (!this.ready) await condition(() => this.ready !== undefined);
    const { run, people } = this.ready;
    const tooLate = "request" in order ? undefined : run.whyTooLateFor(order);
    const outcome = earlierOutcome(run, order) ?? (tooLate ? { why: tooLate } : handle(run, people, order));
    const settled = "request" in order ? await people.settlementOf(order.request) : undefined;
    if (!settled) return outcome;
    return settled.order === order.id ? {} : { why: describeSettled(settled) };
  }
}

function hasRoom({ state: { backlog } }: Run): boolean {
  return JSON.stringify(backlog).length < MAX_BACKLOG_LENGTH;
}

function earlierOutcome({ state: { orders } }: Run, { id }: Order): Outcome | undefined {
  return orders?.find((each) => each.id === id);
}

function handle(run: Run, people: People, order: Order): Outcome {
  const why = carryOut(run, people, order);
  const outcome = {
    why,
    isSoAlready: why !== undefined && (order.name === "pause" || order.name === "resume"),
  };
  if (order.id) run.orderHandled(order.id, outcome);
  return outcome;
}

/** Returns why the order changed nothing, or undefined where it took effect. */
function carryOut(run: Run, people: People, order: Order): string | undefined {
  const sender = { by: order.by, signedIn: order.signedIn };
  switch (order.name) {
    case "tell":
      return hasRoom(run) ? people.tell(order.text, sender) : "Too many messages are waiting to be read.";
    case "pause":
      return people.pause(sender, order.takeOver);
    case "resume":
      return people.resume(sender, order.tookOver ?? false);
    case "cancel":
      return people.announceCancel(sender);
    default:
      return people.decide(decisionIn(order));
  }
}
