import { z } from "zod";
import { restoreBands, type Stamped, type Stamps } from "../../sandbox-image/frames.js";
import {
  type DownloadReport,
  EXECUTOR,
  type Fetched,
  type FieldKind,
  type Focus,
  type Performed,
  type ShownPage,
  type ShownValue,
  type Snapshot,
  type WorkbookLoss,
} from "../../sandbox-image/protocol.js";
import type { Caller } from "../../sandbox-image/rpc.js";
import type { Action } from "../../task/action.js";
import { messageOf } from "../../task/errors.js";
import { Form } from "../../task/form.js";
import { StepReport } from "../../task/page-step.js";
import type { Window } from "../../task/screen.js";
import { clip } from "../../task/text.js";
import { executorSocket } from "../desktop.js";
import { readJson, writeJson } from "../disk.js";
import type { Folder } from "../folder.js";
import type { Provider } from "../provider.js";
import { SandboxLost } from "../sandbox.js";
import { dial, isListening } from "../sockets.js";
import { DESKTOP_GONE } from "./protocol.js";

/** Above the longest `wait`, and on a busy host the longest `type` and the calculation of a large workbook. */
const PERFORM_MS = 15 * 60_000;
const LONG_CALLS: (keyof typeof EXECUTOR)[] = ["perform", "tryWorkbooks", "restoreWorkbooks"];

/** The executor caps its own waits far below this, so one that takes longer is frozen. */
const ANSWER_MS = 2 * 60_000;

/** The executor has the form in memory, and a page waits meanwhile. */
const FORM_MS = 5000;

/** The guard's line to its executor. All that comes back is masked, and a dead desktop is a `SandboxLost`. */
export class Executor {
  private lastFrame?: Stamped;

  constructor(
    private readonly provider: Provider,
    private readonly folder: Folder,
    private readonly mask: (text: string) => string,
    /** Those of the remote apps, until the executor has them. */
    private passwords: Record<string, string> = {},
  ) {}

  async ensureAlive(): Promise<void> {
    if (!(await isListening(executorSocket(this.folder)))) throw await this.giveUp();
  }

  async perform(action: Action, signal?: AbortSignal): Promise<Performed> {
    if (Object.keys(this.passwords).length > 0) await this.call("setPasswords", this.passwords);
    this.passwords = {};
    const performed = await this.call("perform", action, signal);
    const report = performed.report && this.maskedIn(StepReport, performed.report);
    return { ...performed, text: clip(this.mask(performed.text), 100_000), report };
  }

  watch(order: z.input<typeof EXECUTOR.watch.input>): Promise<null> {
    return this.call("watch", order);
  }

  /** The bands of the screen that are not `held`. */
  async look(wait: "glance" | "settled", held: Stamps | undefined, signal?: AbortSignal): Promise<Stamped> {
    const frame = await this.call("look", { wait, held }, signal);
    return { ...frame, window: this.masked(frame.window) };
  }

  snapshot(): Promise<Snapshot> {
    return this.call("snapshot", null);
  }

  async downloads(signal: AbortSignal): Promise<DownloadReport> {
    const { areRunning, lost } = await this.call("downloads", null, signal);
    return { areRunning, lost: lost.map((name) => this.mask(name)) };
  }

  async tryWorkbooks(paths: string[]): Promise<string[]> {
    return (await this.call("tryWorkbooks", paths)).map((refusal) => clip(this.mask(refusal), 3000));
  }

  async restoreWorkbooks(): Promise<WorkbookLoss[]> {
    const losses = await this.call("restoreWorkbooks", null);
    return losses.map(({ path, loss }) => ({ path, loss: clip(this.mask(loss), 3000) }));
  }

  async wholeFrame(): Promise<Stamped> {
    const held = this.lastFrame;
    this.lastFrame = restoreBands(await this.look("settled", held?.stamps), held);
    return this.lastFrame;
  }

  async focus(field: boolean, conceal?: FieldKind[]): Promise<Focus> {
    const focus = await this.call("focus", { field, conceal });
    return { ...focus, window: this.masked(focus.window) };
  }

  async fetch(url: string, signal: AbortSignal): Promise<Fetched> {
    const { page, ...fetched } = await this.call("fetch", { url }, signal);
    return {
      ...fetched,
      url: this.mask(fetched.url),
      body: this.mask(fetched.body),
      page: page && this.maskedPage(page),
    };
  }

  /** A desktop that does not answer has no form, and its request is judged without one. */
  lastForm(): Promise<Form | null> {
    return dial(EXECUTOR, executorSocket(this.folder))("lastForm", null, AbortSignal.timeout(FORM_MS))
      .then((form) => form && this.maskedIn(Form, form))
      .catch(() => null);
  }

  async tidy(files: string[]): Promise<Window[]> {
    return (await this.call("tidy", files)).map((window) => this.masked(window));
  }

  /** For what a dead desktop no longer needs. */
  async tell(method: "release" | "disregardRequests"): Promise<void> {
    await this.call(method, null).catch((error: unknown) => {
      if (!(error instanceof SandboxLost)) throw error;
    });
  }

  /** Ends the desktop, for a reason that every later call reports. */
  async end(why: string): Promise<void> {
    writeJson(this.folder.desktopEnd, why);
    await this.provider.stop(this.folder, 0);
  }

  private masked(window: Window): Window {
    return { title: clip(this.mask(window.title), 1000), app: clip(this.mask(window.app), 100) };
  }

  /** Every text of a report or a form is a page's, but for a cause. */
  private maskedIn<T>(schema: z.ZodType<T>, value: T): T {
    const masking = (name: string, inner: unknown) =>
      typeof inner === "string" && name !== "cause" ? this.mask(inner) : inner;
    return schema.parse(JSON.parse(JSON.stringify(value, masking)));
  }

  private maskedPage({ records, searches, asksForPassword }: ShownPage): ShownPage {
    const masked = ({ text, name, local }: ShownValue) => ({
      text: this.mask(text),
      name: name && this.mask(name),
      local,
    });
    return {
      records: records.map((record) => ({ ...record, values: record.values.map(masked) })),
      searches: searches.map((text) => this.mask(text)),
      asksForPassword,
    };
  }

  private readonly call: Caller<typeof EXECUTOR> = async (method, input, signal) => {
    const send = dial(EXECUTOR, executorSocket(this.folder));
    const deadline = AbortSignal.timeout(LONG_CALLS.includes(method) ? PERFORM_MS : ANSWER_MS);
    try {
      return await send(method, input, signal ? AbortSignal.any([signal, deadline]) : deadline);
    } catch (error) {
      signal?.throwIfAborted();
      // An executor whose X server has died can still report that as an error, but cannot answer again.
      const answers = () =>
        send("focus", { field: false }, AbortSignal.timeout(ANSWER_MS)).then(Boolean, () => false);
      if (deadline.aborted || !(await answers())) throw await this.giveUp();
      throw new Error(this.mask(messageOf(error)));
    }
  };

  /** What is reported lost must be unable to act, even if it was only frozen or had lost its socket. */
  private async giveUp(): Promise<SandboxLost> {
    await this.provider.stop(this.folder, 0);
    const why = readJson(this.folder.desktopEnd, z.string()) ?? "its X server or executor has ended";
    return new SandboxLost(`${DESKTOP_GONE}${why}.`);
  }
}
