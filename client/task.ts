import { type Duplex, Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { WorkflowNotFoundError } from "@temporalio/client";
import { downloadFiles } from "../store/files.js";
import type { Audit } from "../task/audit.js";
import { describeSettled } from "../task/decisions.js";
import { InputError } from "../task/errors.js";
import { checkId } from "../task/id.js";
import type { Entry, Hash, StoredFile } from "../task/log.js";
import { ORDER, Order, type Receipt, type Sender, type Signal } from "../task/signals.js";
import { hasEnded, type Status } from "../task/status.js";
import type { OwnRequests, TakeoverCommand } from "../task/takeover.js";
import type { Progress } from "../task/workflow.js";
import type { Backend } from "./backend.js";
import type { Task, Update } from "./client.js";
import { Refused, UnknownTask } from "./errors.js";
import { giveOrder } from "./orders.js";
import { endOf, ProgressReader } from "./progress.js";

/** This is quick enough to feel live. Polling a task that has not changed costs its worker nothing. */
const POLL_MS = 200;

/** Polling outlasts a restart of Temporal or the store, and gives up on a longer outage. */
const MAX_OUTAGE_MS = 120_000;

export class TaskHandle implements Task {
  private readonly reader: ProgressReader;

  constructor(
    protected readonly backend: Backend,
    readonly id: string,
  ) {
    checkId(id);
    this.reader = new ProgressReader(backend, id);
  }

  progress(): Promise<Progress> {
    return this.reader.read();
  }

  async status(): Promise<Status> {
    return (await this.progress()).status;
  }

  async *follow(signal?: AbortSignal): AsyncGenerator<Update> {
    const seen = new Set<Hash>();
    let last: Hash | null = null;
    let shown: Status | undefined;
    const read = async () => {
      const { status, head } = await this.progress();
      // Without a worker the head comes from the memo, which may be older than what was seen.
      return { status, entries: head && !seen.has(head) ? await this.entries(last, head) : [] };
    };
    for await (const { status, entries } of poll(read, signal)) {
      for (const entry of entries) {
        seen.add(entry.hash);
        last = entry.hash;
        yield { kind: "entry", entry };
      }
      if (!isDeepStrictEqual(status, shown)) yield { kind: "status", status };
      if (hasEnded(status.state)) return;
      shown = status;
    }
  }

  async wait({ pending = false, signal }: { pending?: boolean; signal?: AbortSignal } = {}): Promise<Status> {
    const statuses = poll(() => this.status(), signal);
    for (;;) {
      const { value: status } = await statuses.next();
      if (hasEnded(status.state) || (pending && status.pending)) return status;
    }
  }

  async log(): Promise<Entry[]> {
    const { head } = await this.progress();
    return head ? this.entries(null, head) : [];
  }

  async origin(): Promise<Entry | undefined> {
    const { records, entries } = await this.backend.store(this.id);
    const start = await records.start.read();
    return start && entries.get(start.origin);
  }

  async *backFrom(hash: Hash): AsyncGenerator<Entry> {
    const { entries } = await this.backend.store(this.id);
    // The entries may come from this process's cache, so check that the task has not been deleted.
    await this.unlessDeleted(entries.text(hash));
    yield* entries.backFrom(hash);
  }

  async file({ hash }: Pick<StoredFile, "hash">): Promise<Uint8Array> {
    return this.unlessDeleted((await this.backend.store(this.id)).blobs.get(hash, { fresh: true }));
  }

  async openFile({ hash }: Pick<StoredFile, "hash">): Promise<{ bytes: number; stream: Readable }> {
    const spool = await this.unlessDeleted(
      (await this.backend.store(this.id)).blobs.open(hash, { fresh: true }),
    );
    const stream = Readable.from(spool.read(), { objectMode: false });
    // The copy has no name and is only read, so a failure to close it loses nothing.
    stream.once("close", () => void spool.close().catch(() => {}));
    return { bytes: spool.bytes, stream };
  }

  async download(folder: string): Promise<string[]> {
    const end = await endOf(this.backend, this.id);
    if (!end && !hasEnded((await this.status()).state))
      throw new Refused(`Task ${this.id} has not ended yet.`);
    return downloadFiles((await this.backend.store(this.id)).blobs, end?.files ?? [], folder);
  }

  approve(request: string, options?: Sender & { note?: string; always?: boolean }): Promise<Receipt> {
    return this.order({ ...options, name: "approve", request });
  }

  deny(request: string, options?: Sender & { note?: string }): Promise<Receipt> {
    return this.order({ ...options, name: "deny", request });
  }

  answer(request: string, text: string, options?: Sender): Promise<Receipt> {
    return this.order({ ...options, name: "answer", request, text });
  }

  tell(text: string, options?: Sender): Promise<Receipt> {
    return this.order({ ...options, name: "tell", text });
  }

  pause(options?: Sender & Signal<"pause">): Promise<Receipt> {
    return this.order({ ...options, name: "pause" });
  }

  resume(options?: Sender & Signal<"resume">): Promise<Receipt> {
    return this.order({ ...options, name: "resume" });
  }

  async cancel(options?: Sender): Promise<void> {
    const order = checked({ ...options, name: "cancel" });
    await this.requireOpen();
    await this.handle.signal(ORDER, order);
    await this.handle.cancel();
  }

  async liveView({ drive = false } = {}): Promise<Duplex> {
    await this.requireOpen();
    return (await import("./live-view.js")).openLiveView(this.backend, this.id, drive);
  }

  async errand(command: TakeoverCommand): Promise<OwnRequests> {
    return (await import("./live-view.js")).runTakeoverCommand(this.backend, this.id, command);
  }

  async export(folder: string): Promise<Audit> {
    return (await import("./export.js")).exportTask(this.backend, this.id, folder);
  }

  async delete(): Promise<void> {
    return (await import("./delete.js")).deleteTask(this.backend, this.id);
  }

  private get handle() {
    return this.backend.temporal.workflow.getHandle(this.id);
  }

  private async entries(after: Hash | null, head: Hash): Promise<Entry[]> {
    return (await this.backend.store(this.id)).entries.between(after, head);
  }

  /** Turns a failed read into `UnknownTask` if the task has been deleted, as opposed to damaged. */
  private async unlessDeleted<T>(reading: Promise<T>): Promise<T> {
    try {
      return await reading;
    } catch (error) {
      const { records } = await this.backend.store(this.id);
      throw (await records.start.read()) ? error : new UnknownTask(this.id);
    }
  }

  private async requireOpen(): Promise<void> {
    const status = await this.status();
    if (hasEnded(status.state)) throw new Refused(this.describeEnd(status));
  }

  private async order(given: Order): Promise<Receipt> {
    const order = checked(given);
    try {
      return await giveOrder(this.backend, this.id, order);
    } catch (error) {
      if (!(error instanceof WorkflowNotFoundError)) throw error;
      const status = await this.status();
      const settled = status.decided?.find(({ request }) => "request" in order && request === order.request);
      throw new Refused([settled && describeSettled(settled), this.describeEnd(status)].join(" ").trim());
    }
  }

  private describeEnd({ state }: Status): string {
    return `Task ${this.id} has already ended: it ${state === "cancelled" ? "was cancelled" : state}.`;
  }
}

function checked(order: Order): Order {
  const { data, error } = Order.safeParse(order);
  if (data) return data;
  const [issue] = error.issues;
  throw new InputError(`The ${issue?.path.join(".")} of ${order.name} is not valid: ${issue?.message}.`);
}

async function* poll<T>(read: () => Promise<T>, signal?: AbortSignal): AsyncGenerator<T, never> {
  let answeredAt = Date.now();
  for (;;) {
    signal?.throwIfAborted();
    const answer = await read().catch((error: unknown) => {
      if (
        error instanceof UnknownTask ||
        error instanceof InputError ||
        Date.now() - answeredAt > MAX_OUTAGE_MS
      )
        throw error;
    });
    if (answer !== undefined) {
      yield answer;
      answeredAt = Date.now();
    }
    await sleep(POLL_MS, undefined, { signal });
  }
}
