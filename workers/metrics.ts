import type { Context } from "@temporalio/activity";
import type { Client } from "@temporalio/client";
import type { ActivityInterceptors } from "@temporalio/worker";
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Ask } from "../activities/model/ask.js";
import type { Event } from "../task/log.js";
import { END_STATES } from "../task/status.js";
import { STATE_KEY } from "../task/workflow.js";

/** From one dispatch in Temporal to a long reply of the model. */
const SECONDS = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 120];

const OPEN_STATES = ["running", "waiting", "paused"];
const TOKENS = {
  input: "input",
  output: "output",
  cacheRead: "cache_read",
  cacheWrite: "cache_write",
} as const;

/** Well inside the ten seconds that Prometheus gives a scrape. */
const COUNT_DEADLINE_MS = 3000;

/** What is read at each scrape. */
export interface Readings {
  client: Client;
  queue: string;
  capacity: number;
  sandboxes(): Promise<number>;
  isDraining(): boolean;
}

/** A worker's Prometheus metrics. No label names a task, so their number is bounded and they give nothing away. */
export function createMetrics(readings: Readings) {
  const registry = new Registry();
  const registers = [registry];
  // By default the event loop is sampled every 10 ms, which alone costs an idle worker CPU time.
  collectDefaultMetrics({ register: registry, eventLoopMonitoringPrecision: 100 });
  registerGauges(readings, registers);

  const histogram = (name: string, help: string, label: string) =>
    new Histogram({
      name: `deskhand_${name}_seconds`,
      help,
      labelNames: [label],
      buckets: SECONDS,
      registers,
    });
  const counter = (name: string, help: string, ...labelNames: string[]) =>
    new Counter({ name: `deskhand_${name}_total`, help, labelNames, registers });
  const phases = histogram("phase", "How long an activity ran.", "phase");
  const queued = histogram("phase_queued", "How long an activity waited for a worker.", "phase");
  const failures = counter("phase_failures", "Attempts at an activity that failed.", "phase");
  const replies = histogram("model", "How long the model took to reply.", "model");
  const tokens = counter("tokens", "Tokens, as the API reported them.", "model", "kind");
  const dollars = counter("usd", "What those tokens cost.", "model");
  const ended = counter("tasks_ended", "Tasks that ended.", "state");
  const lost = counter("desktops_lost", "Desktops that were lost under their tasks.");
  // Prometheus can only compute a rate if the counter starts at zero.
  for (const state of END_STATES) ended.inc({ state }, 0);

  return {
    registry,

    intercept: ({ info }: Context): ActivityInterceptors => ({
      inbound: {
        execute(input, next) {
          const labels = { phase: info.activityType };
          queued.observe(labels, Math.max(0, Date.now() - info.currentAttemptScheduledTimestampMs) / 1000);
          const stop = phases.startTimer(labels);
          return next(input)
            .catch((error: unknown) => {
              failures.inc(labels);
              throw error;
            })
            .finally(stop);
        },
      },
    }),

    /** Counts at the model call itself, so that a reply that never reaches the log is counted too. */
    metered:
      (ask: Ask): Ask =>
      async (session, ...rest) => {
        const reply = await ask(session, ...rest);
        const { model } = session.start.terms;
        if (reply.kind === "reply") replies.observe({ model }, reply.ms / 1000);
        for (const field of ["input", "output", "cacheRead", "cacheWrite"] as const) {
          tokens.inc({ model, kind: TOKENS[field] }, reply.usage[field]);
        }
        dollars.inc({ model }, reply.usage.usd);
        return reply;
      },

    count(event: Event): void {
      if (event.kind === "end") ended.inc({ state: event.status.state });
      if (event.kind === "lost") lost.inc();
    },
  };
}

function registerGauges(readings: Readings, registers: Registry[]): void {
  const { client, queue } = readings;
  const gauge = (name: string, help: string, read: () => number | Promise<number>) =>
    new Gauge({
      name: `deskhand_${name}`,
      help,
      registers,
      async collect() {
        this.set(await read());
      },
    });
  gauge("sandboxes", "Sandboxes on this host.", () => readings.sandboxes());
  gauge("capacity", "The most sandboxes that this host takes.", () => readings.capacity);
  gauge("draining", "1 while this worker drains.", () => Number(readings.isDraining()));

  const open = `TaskQueue = ${JSON.stringify(queue)} AND WorkflowType IN ('task', 'row') AND ExecutionStatus = 'Running'`;
  const count = (state: string) =>
    client.withDeadline(Date.now() + COUNT_DEADLINE_MS, () =>
      client.workflow.count(`${open} AND ${STATE_KEY.name} = '${state}'`),
    );
  new Gauge({
    name: "deskhand_tasks",
    help: "Open tasks in the whole fleet.",
    labelNames: ["state"],
    registers,
    async collect() {
      this.reset();
      // While Temporal is down these are absent, and the rest still shows.
      await Promise.allSettled(
        OPEN_STATES.map(async (state) => this.set({ state }, (await count(state)).count)),
      );
    },
  });
}
