import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createAsk } from "../../activities/model/ask.js";
import type { Deskhand, Task } from "../../client/client.js";
import { findModel } from "../../conversation/catalog.js";
import { hasModelKey } from "../../settings/read.js";
import type { Settings } from "../../settings/settings.js";
import { InputError } from "../../task/errors.js";
import { Spec } from "../../task/spec.js";
import { hasEnded } from "../../task/status.js";
import { brief } from "../../task/text.js";
import type { Finding } from "../install/examine.js";
import { withOwnWorker } from "../own-worker.js";
import { amount } from "../task-flags.js";
import { say } from "../terminal.js";
import { watch } from "../watch/watch.js";
import { Budget } from "./budget.js";
import { startExercise } from "./exercise.js";
import { findingsOf, type Outcome } from "./findings.js";
import { startTableExercise } from "./table.js";

export interface TrialOptions {
  model?: string;
  usd?: string;
}

interface Trial {
  settings: Settings;
  deskhand: Deskhand;
  model: string;
  signal: AbortSignal;
}

/** Enough, on the default model, for the turns of both exercises and the worst-case cost of the last turn. */
const DEFAULT_USD = "0.50";

/** Several times what four turns take. */
const TIMEOUT_MS = 300_000;

/** Checks the options, and returns the trial: a short task and a row with the real model, and what they showed. */
export function planTrial(settings: Settings, options: TrialOptions): () => Promise<Finding[]> {
  const model = options.model ?? Spec.shape.model.parse(undefined);
  const { usd = DEFAULT_USD } = options;
  const limit = amount("--usd", usd);
  findModel(model, settings.catalog);
  if (!hasModelKey(settings.env)) throw new InputError("ANTHROPIC_API_KEY is not set, and --live needs it.");

  return async () => {
    say(`This runs a short task on ${model}. At list prices, it will spend no more than $${usd}.`, "bold");
    const budget = new Budget(limit);
    const ask = budget.guard(createAsk(settings.api, settings.catalog.provider));
    return withOwnWorker(settings, { ask }, async (deskhand, signal) => {
      const trial = { settings, deskhand, model, signal };
      const task = await tryTask(trial);
      const row = task.status.state === "succeeded" ? await tryTable(trial) : undefined;
      return findingsOf(task, row, budget.failures);
    });
  };
}

async function tryTask(trial: Trial): Promise<Outcome> {
  const exercise = await startExercise();
  try {
    const task = await trial.deskhand.start({ ...exercise.task, model: trial.model });
    await runUnattended(trial, task);
    return await outcomeOf(task);
  } finally {
    await exercise.close();
  }
}

/** Returns how the table's one row went. */
async function tryTable(trial: Trial): Promise<Outcome> {
  const { deskhand, model } = trial;
  const exercise = await startTableExercise();
  const folder = await mkdtemp(join(tmpdir(), "deskhand-doctor-"));
  try {
    const table = join(folder, "orders.csv");
    await writeFile(table, exercise.csv);
    const batch = await deskhand.startBatch({ ...exercise.task, model }, table);
    await runUnattended(trial, batch);
    await batch.wait();
    await (await deskhand.records(exercise.task)).forgetRoutine();
    for await (const { task } of batch.rows()) if (task) return await outcomeOf(deskhand.task(task));
    return await outcomeOf(batch);
  } finally {
    await Promise.all([exercise.close(), rm(folder, { recursive: true })]);
  }
}

async function outcomeOf(task: Task): Promise<Outcome> {
  return { status: await task.wait(), events: (await task.log()).map(({ event }) => event) };
}

/** The exercise needs no person, so a request to one ends it. */
async function runUnattended({ settings, signal: interrupted }: Trial, task: Task): Promise<void> {
  const signal = AbortSignal.any([interrupted, AbortSignal.timeout(TIMEOUT_MS)]);
  const status = await watch(settings, task, { signal, pending: true });
  if (status && hasEnded(status.state)) return;
  if (status?.pending) say(`The task asks for a person: ${brief(status.pending.text, 300)}`, "yellow");
  await task.cancel();
}
