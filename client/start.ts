import { randomBytes } from "node:crypto";
import { WorkflowExecutionAlreadyStartedError } from "@temporalio/client";
import { restageBatch, stageBatch, stageTask } from "../store/staging.js";
import type { TaskStore } from "../store/store.js";
import type { CheckedTable } from "../tables/read.js";
import { type BatchInput, BatchRules, initialTally, specOfRow } from "../task/batch.js";
import { InputError } from "../task/errors.js";
import { checkId, slugOf } from "../task/id.js";
import { routineOf, type TaskFile } from "../task/spec.js";
import { hasEnded, initialStatus, type Status } from "../task/status.js";
import { appOf, fillSpec } from "../task/template.js";
import { startOptions } from "../task/workflow.js";
import type { Backend } from "./backend.js";
import type { BatchOptions, RunAgainOptions, StartOptions } from "./client.js";
import { Refused } from "./errors.js";
import { NO_DRY_RUN, preflight, preflightBatch } from "./preflight.js";

/** Returns the task's id. Where that id has ever been used, nothing is started. */
export async function startTask(backend: Backend, file: TaskFile, options: StartOptions): Promise<string> {
  const spec = await preflight(file, options.inputs ?? {}, backend.catalog);
  const id = options.id ?? newId(spec.name);
  if (await isTaken(backend, options.id)) return id;
  const input = await stageTask(() => backend.store(id), spec);
  return launch(backend, "task", input, initialStatus(id), fillSpec(spec).goal);
}

/** Returns the batch's id. Where that id has ever been used, nothing is started. */
export async function startBatch(
  backend: Backend,
  file: TaskFile,
  path: string,
  options: BatchOptions,
): Promise<string> {
  const table = await preflightBatch(file, path, options, backend.catalog);
  for (const row of table.rows) options.checkRow?.(row.row, { ...table.spec.inputs, ...row.values });
  const id = options.id ?? newId(`batch ${table.spec.name}`);
  if (await isTaken(backend, options.id)) return id;
  if (table.rules.dryRun) await requireRoutine(await backend.store(id), table);
  return launchBatch(backend, id, await stageBatch(await backend.store(id), table), table.spec.goal);
}

/** Starts a new batch on the stored table of one that has ended, and returns its id. */
export async function restartBatch(
  backend: Backend,
  earlier: Status,
  { id: given, retryFailed }: RunAgainOptions,
): Promise<string> {
  if (!earlier.batch) throw new InputError(`${earlier.id} is a task, not a batch.`);
  if (!hasEnded(earlier.state)) throw new Refused(`The batch ${earlier.id} has not ended yet.`);
  const from = await backend.store(earlier.id);
  const table = await from.batch.table(earlier.batch.table);
  const id = given ?? newId(`batch ${table.spec.name}`);
  if (await isTaken(backend, given)) return id;
  // `again` and `redo` held for one batch, and would enter its rows a second time.
  const rules = BatchRules.parse({
    ...table.rules,
    again: false,
    redo: [],
    dryRun: false,
    limit: undefined,
    retryFailed,
  });
  return launchBatch(
    backend,
    id,
    await restageBatch(from, await backend.store(id), table, rules),
    table.spec.goal,
  );
}

function launchBatch(backend: Backend, id: string, input: BatchInput, goal: string): Promise<string> {
  return launch(backend, "batch", input, { ...initialStatus(id), batch: initialTally(input) }, goal);
}

async function requireRoutine(store: TaskStore, table: CheckedTable): Promise<void> {
  const { spec, rows } = table;
  if (routineOf(spec) || !rows[0]) return;
  const learned = await store.routines(spec.name, appOf(fillSpec(specOfRow(table, rows[0])))).latest();
  const { basisOf } = await import("../routines/proposal.js");
  if (learned?.stage !== "kept" || learned.basis !== basisOf(table)) throw new InputError(NO_DRY_RUN);
}

function newId(name: string | undefined): string {
  return `${slugOf(name)}-${randomBytes(5).toString("hex")}`;
}

async function isTaken(backend: Backend, id: string | undefined): Promise<boolean> {
  if (id === undefined) return false;
  checkId(id);
  return (await (await backend.store(id)).records.start.read()) !== undefined;
}

async function launch(
  { temporal, queue }: Backend,
  type: string,
  input: object,
  status: Status,
  goal: string,
): Promise<string> {
  try {
    await temporal.workflow.start(type, { ...startOptions(status, goal), taskQueue: queue, args: [input] });
  } catch (error) {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
  }
  return status.id;
}
