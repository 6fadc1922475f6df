import { Connection, isGrpcServiceError } from "@temporalio/client";
import type { Catalog } from "../conversation/catalog.js";
import { readSettings } from "../settings/read.js";
import { requireServices } from "../settings/services.js";
import type { Services, StoreSettings } from "../settings/settings.js";
import { clientOptions, describeAddress } from "../settings/temporal.js";
import { Cipher } from "../store/cipher.js";
import type { Backend } from "./backend.js";
import { BatchHandle } from "./batches.js";
import type { Deskhand } from "./client.js";
import { keyedClient, refuseToEncrypt } from "./encryption.js";
import { listTasks } from "./list.js";
import { TaskHandle } from "./task.js";

export type { SavedTask } from "../store/saved-tasks.js";
export type { Account, User, Users } from "../store/users.js";
export type { Audit, Problem } from "../task/audit.js";
export type { Row } from "../task/batch.js";
export { InputError } from "../task/errors.js";
export type { Entry, Event, Image, StoredFile } from "../task/log.js";
export type { Receipt } from "../task/signals.js";
export type { TaskFile } from "../task/spec.js";
export type { Request, State, Status, Tally, Usage } from "../task/status.js";
export type { OwnRequests, TakeoverCommand as Errand } from "../task/takeover.js";
export type { Progress, TaskInput } from "../task/workflow.js";
export { encryptionCodec } from "../workers/payloads.js";
export type {
  Batch,
  BatchOptions,
  Deskhand,
  Listed,
  ListOptions,
  RunAgainOptions,
  SavedTasks,
  Schedule,
  ScheduleCommand,
  ScheduleOptions,
  StartOptions,
  TablePreview,
  Task,
  TaskRecords,
  Update,
} from "./client.js";
export { Refused, UnknownTask } from "./errors.js";
export { readTaskFile } from "./task-file.js";

export interface ConnectOptions {
  services: Services;
  catalog: Catalog;
}

/** Connects to the services that the environment names, or else to the local stack. */
export async function connect({ services, catalog }: ConnectOptions = fromEnvironment()): Promise<Deskhand> {
  const { namespace } = services.temporal;
  const address = describeAddress(services.temporal);
  const connection = await Connection.connect(clientOptions(services.temporal)).catch((cause: unknown) => {
    const said = cause instanceof Error && isGrpcServiceError(cause.cause) && cause.cause.details;
    throw new Error(`Temporal ${said ? `at ${address} says: ${said}` : `does not answer at ${address}.`}`, {
      cause,
    });
  });
  const cipher = services.encryptionKey === undefined ? undefined : new Cipher(services.encryptionKey);
  let opened: ReturnType<typeof openStore> | undefined;
  const open = () => (opened ??= openStore(services.store, cipher));
  const checkKey = async () => (await open()).bucket.checkKey();
  const backend: Backend = {
    temporal: keyedClient({ connection, namespace }, cipher, checkKey),
    store: async (task) => (await open()).store(task),
    bucket: async () => (await open()).bucket,
    queue: services.queue,
    catalog,
  };
  const schedules = () => import("./schedules.js");

  return {
    async start(task, options = {}) {
      const { startTask } = await import("./start.js");
      return new TaskHandle(backend, await startTask(backend, task, options));
    },
    task: (id) => new TaskHandle(backend, id),
    async startBatch(task, table, options = {}) {
      const { startBatch } = await import("./start.js");
      return new BatchHandle(backend, await startBatch(backend, task, table, options));
    },
    previewTable: async (task, table, options = {}) =>
      (await import("./preview.js")).previewTable(task, table, options, catalog),
    savedTasks: async () => (await import("./saved-tasks.js")).savedTasksOf(backend),
    batch: (id) => new BatchHandle(backend, id),
    records: async (task) => (await import("./routines.js")).recordsOf(backend, task),
    list: (options) => listTasks(backend, options),
    async *deleteEndedBefore(time, signal) {
      yield* (await import("./delete.js")).deleteEndedBefore(backend, time, signal);
    },
    addSchedule: async (task, { home = readSettings().home, ...options }) =>
      (await schedules()).addSchedule(backend, task, { ...options, home }),
    schedules: async () => (await schedules()).listSchedules(backend),
    steerSchedule: async (id, order) => (await schedules()).steerSchedule(backend, id, order),
    removeSchedule: async (id, { home = readSettings().home } = {}) =>
      (await schedules()).removeSchedule(backend, id, home),
    users: async () => new (await import("../store/users.js")).Users(await backend.bucket()),
    async close() {
      (await opened)?.bucket.close();
      await connection.close();
    },
  };
}

function fromEnvironment(): ConnectOptions {
  const settings = readSettings();
  return { services: requireServices(settings), catalog: settings.catalog };
}

async function openStore(settings: StoreSettings, cipher: Cipher | undefined) {
  const [{ openBucket }, { withKey }, { createStore }] = await Promise.all([
    import("../store/bucket.js"),
    import("../store/keyed-bucket.js"),
    import("../store/store.js"),
  ]);
  const bucket = withKey(openBucket(settings), cipher, refuseToEncrypt);
  return { bucket, store: createStore(bucket) };
}
