import type { Duplex, Readable } from "node:stream";
import type { SavedTask } from "../store/saved-tasks.js";
import type { Users } from "../store/users.js";
import type { ColumnOutline } from "../tables/outline.js";
import type { Audit } from "../task/audit.js";
import type { Row, TableOptions } from "../task/batch.js";
import type { Entry, Hash, StoredFile } from "../task/log.js";
import type { Routine } from "../task/routine.js";
import type { Receipt, Sender, Signal } from "../task/signals.js";
import type { TaskFile } from "../task/spec.js";
import type { Request, State, Status, Tally } from "../task/status.js";
import type { OwnRequests, TakeoverCommand } from "../task/takeover.js";
import type { Progress } from "../task/workflow.js";

export interface StartOptions {
  /** The same id never starts a second task. Default: made from the task's name. */
  id?: string;
  /** Values for the task's `{{placeholders}}`, over its own `inputs`. */
  inputs?: Record<string, string>;
}

export type Update = { kind: "entry"; entry: Entry } | { kind: "status"; status: Status };

export interface Task {
  readonly id: string;
  status(): Promise<Status>;
  /** Every entry of the turn log from the first, and each change of status, until the task ends. */
  follow(signal?: AbortSignal): AsyncIterable<Update>;
  /** The final status or, with `pending`, the first one in which a person is needed. */
  wait(options?: { pending?: boolean; signal?: AbortSignal }): Promise<Status>;
  log(): Promise<Entry[]>;
  /** The status, and the hash of the log's latest entry. */
  progress(): Promise<Progress>;
  /** The log's first entry, which holds the task file. Undefined until a worker has begun the task. */
  origin(): Promise<Entry | undefined>;
  /** The log from the entry `hash` back to the first, read as it is needed. */
  backFrom(hash: Hash): AsyncIterable<Entry>;
  /** The bytes of a file or a screenshot that an entry names. */
  file(file: Pick<StoredFile, "hash">): Promise<Uint8Array>;
  /** The same as a stream, for a large file. It has been verified when the promise resolves. Read it to its end, or destroy it. */
  openFile(file: Pick<StoredFile, "hash">): Promise<{ bytes: number; stream: Readable }>;
  /** Writes the files that the task created or changed under `folder`, and returns their paths. */
  download(folder: string): Promise<string[]>;
  /**
   * These six throw `Refused` where they take no effect, as where someone else has decided first, or the task is ending.
   * A pause of a task that is paused, and a resume of one that is not, have the effect `none`.
   */
  approve(request: string, options?: Sender & { note?: string; always?: boolean }): Promise<Receipt>;
  deny(request: string, options?: Sender & { note?: string }): Promise<Receipt>;
  answer(request: string, text: string, options?: Sender): Promise<Receipt>;
  tell(text: string, options?: Sender): Promise<Receipt>;
  pause(options?: Sender & Signal<"pause">): Promise<Receipt>;
  resume(options?: Sender & Signal<"resume">): Promise<Receipt>;
  cancel(options?: Sender): Promise<void>;
  /**
   * The desktop's screen, as a stream for a VNC viewer. Input is dropped, unless `drive` is set, which needs
   * `pause({ takeOver: true })` and the state `paused` first. That stream ends when the task is resumed.
   */
  liveView(options?: { drive?: boolean }): Promise<Duplex>;
  /** For the person who drives, while that stream is open. Returns the requests of theirs that are held. */
  errand(command: TakeoverCommand): Promise<OwnRequests>;
  /** Writes the log, its images and files and an offline report to `folder`, and checks each against its hash. */
  export(folder: string): Promise<Audit>;
  /** Removes the task from the store and from Temporal. Throws where it has not ended. */
  delete(): Promise<void>;
}

export interface ListOptions {
  state?: State;
  /** Only tasks whose id begins with this. Without it, the task of a row is listed only under `waiting`. */
  prefix?: string;
  limit?: number;
  /** The `next` of the page before. */
  page?: string;
}

export interface BatchOptions extends TableOptions {
  /** The same id never starts a second batch. */
  id?: string;
  /** Is called for each row, with all of its inputs, before anything is stored. Throw to refuse the table. */
  checkRow?: (row: number, inputs: Record<string, string>) => void;
}

export type RunAgainOptions = Pick<BatchOptions, "id" | "retryFailed">;

/** The result of checking a table without running it. */
export interface TablePreview {
  /** The file's columns. They are listed even if it has problems. */
  columns: ColumnOutline[];
  /** Why no batch would start: a sentence for each bad row, or one about the task or the file. */
  problems: string[];
  /** How many rows there are, and the first few. There are none where there are problems. */
  total: number;
  first: Pick<Row, "row" | "values" | "lines">[];
  /** Sentences that name the file's totals and notes, which are no rows. */
  leftOut: string[];
}

/**
 * A batch is followed and steered as a task is, and `status().batch` tells how far it has come. Its `pending`
 * is its own request or else a row's, which `approve`, `deny` and `answer` pass on.
 */
export interface Batch extends Task {
  /** In the table's order, from the row at `offset`, and fetched as they are read. With `state`, only the rows in it count. */
  rows(offset?: number, state?: Row["state"]): AsyncIterable<Row>;
  /** Once it has ended, starts a new batch on the same task, table and files, for all rows that are not done. */
  runAgain(options?: RunAgainOptions): Promise<Batch>;
  /** The text of results.csv as it stands, piece by piece. */
  results(): AsyncIterable<string>;
  /** Writes results.csv, the task's files as the rows left them, and under rows/ what each row created. */
  download(folder: string): Promise<string[]>;
}

export interface ScheduleOptions extends TableOptions {
  /** Minute, hour, day, month and weekday. */
  cron: string;
  /** Default: this machine's. */
  timezone?: string;
  /** Default: made from the task's name. */
  id?: string;
  /** The path of a table, to run as a batch. */
  table?: string;
  /** Each run writes into a folder of its own under this one. */
  out: string;
  /** The state folder of the worker on this machine, which reads and writes the files. Default: `DESKHAND_HOME`. */
  home?: string;
}

export interface Schedule extends Required<Pick<ScheduleOptions, "id" | "cron" | "timezone" | "out">> {
  /** When it runs next. */
  next: string | null;
  paused: boolean;
  /** The id of its latest run's task or batch. */
  last: string | null;
}

export type ScheduleCommand = "pause" | "resume" | "run";

export interface Listed {
  id: string;
  state: State;
  goal: string;
  usd: number;
  pending: Request | null;
  started: string;
  /** Only for a batch. */
  batch?: Tally;
}

/** The routines and approvals that are stored for a task's name in its app. */
export interface TaskRecords {
  /** The task's own routine, or else the one that the model has written. A draft is not replayed yet. */
  routine(): Promise<{ routine: Routine; yaml: string; isDraft: boolean } | undefined>;
  /** The last 20 versions of the model's routine, oldest first. `task` is the row in which each was written. */
  versions(): Promise<{ routine: Routine; at: string; task: string }[]>;
  /** The columns that the routine enters, and that no look-up or check shows. */
  unchecked(): Promise<string[]>;
  /** Drops the model's routine, and the approvals of the task's saves. */
  forgetRoutine(): Promise<void>;
  /** The requests that people have allowed with `always`. */
  allowed(): Promise<{ id: string; description: string; by?: string | undefined; at: string }[]>;
  withdraw(id: string): Promise<void>;
}

/** Tasks that are kept in the store under their names, with their routines. Of their `files`, only the names are kept. */
export interface SavedTasks {
  all(): Promise<SavedTask[]>;
  get(name: string): Promise<SavedTask | undefined>;
  /** Replaces one of the same name. */
  save(task: TaskFile): Promise<void>;
  remove(name: string): Promise<void>;
}

export interface Deskhand {
  /** Checks the task, stores its files (paths relative to the working directory) and starts it. */
  start(task: TaskFile, options?: StartOptions): Promise<Task>;
  task(id: string): Task;
  /** Checks a CSV or XLSX file against the task, stores it, and runs the task once for each row that is not done. */
  startBatch(task: TaskFile, table: string, options?: BatchOptions): Promise<Batch>;
  /** Checks a table as `startBatch` does, and starts nothing. */
  previewTable(task: TaskFile, table: string, options?: TableOptions): Promise<TablePreview>;
  batch(id: string): Batch;
  savedTasks(): Promise<SavedTasks>;
  records(task: TaskFile): Promise<TaskRecords>;
  /** Tasks that wait for a person, then the other open ones, then those that have ended, each newest first. */
  list(options?: ListOptions): Promise<{ tasks: Listed[]; next?: string }>;
  /** Deletes every task that ended before `time`, and yields each one's id. */
  deleteEndedBefore(time: Date, signal?: AbortSignal): AsyncIterable<string>;
  /** Runs a task or a batch again and again, with its `files` and its table as they are each time. */
  addSchedule(task: TaskFile, options: ScheduleOptions): Promise<Schedule>;
  schedules(): Promise<Schedule[]>;
  /** `run` starts a run now, also of a paused schedule. It is refused while another is under way. */
  steerSchedule(id: string, order: ScheduleCommand): Promise<void>;
  removeSchedule(id: string, options?: Pick<ScheduleOptions, "home">): Promise<void>;
  /** The people who use the console. */
  users(): Promise<Users>;
  close(): Promise<void>;
}
