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

/** Longer than the longest `wait`, and than the longest `type` or a large workbook's calculation on a busy host. */
const PERFORM_MS = 15 * 60_000;
const LONG_CALLS: (keyof typeof EXECUTOR)[] = ["perform", "tryWorkbooks", "restoreWorkbooks"];

/** The executor's own timeouts are far shorter, so an executor that takes longer than this is frozen. */
const ANSWER_MS = 2 * 60_000;

/** This is short because the executor has the form in memory, and a page's request waits meanwhile. */
const FORM_MS = 5000;

/**
 * The guard's client for its executor. It masks secrets in every answer, and throws `SandboxLost` if the desktop is
 * dead.
 */
export class Executor {
  private lastFrame?: Stamped;

  constructor(
    private readonly provider: Provider,
    private readonly folder: Folder,
    private readonly mask: (text: string) => string,
    /** The passwords of the remote apps, kept here until they have been sent to the executor. */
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

  /** Takes a frame, leaving out the bands of the screen that the caller already has. `held` has their stamps. */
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

  /** Returns null if the desktop does not answer. The request is then judged without its form. */
  lastForm(url: string): Promise<Form | null> {
    return dial(EXECUTOR, executorSocket(this.folder))("lastForm", url, AbortSignal.timeout(FORM_MS))
      .then((form) => form && this.maskedIn(Form, form))
      .catch(() => null);
  }

  async tidy(files: string[]): Promise<Window[]> {
    return (await this.call("tidy", files)).map((window) => this.masked(window));
  }

  /** Sends a command that does not matter to a dead desktop, and so ignores `SandboxLost`. */
  async tell(method: "release" | "disregardRequests"): Promise<void> {
    await this.call(method, null).catch((error: unknown) => {
      if (!(error instanceof SandboxLost)) throw error;
    });
  }

  /** Stops the desktop, and stores the reason so that every later call can report it. */
  async end(why: string): Promise<void> {
    writeJson(this.folder.desktopEnd, why);
    await this.provider.stop(this.folder, 0);
  }

  private masked(window: Window): Window {
    return { title: clip(this.mask(window.title), 1000), app: clip(this.mask(window.app), 100) };
  }

  /** Masks every string in a report or a form, since they all come from the page. Only `cause` is our own. */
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
      // An executor whose X server has died can still return this one error, so we check whether it answers again.
      const answers = () =>
        send("focus", { field: false }, AbortSignal.timeout(ANSWER_MS)).then(Boolean, () => false);
      if (deadline.aborted || !(await answers())) throw await this.giveUp();
      throw new Error(this.mask(messageOf(error)));
    }
  };

  /**
   * Stops the desktop before reporting it lost. One that was only frozen or had lost its socket could otherwise still
   * act.
   */
  private async giveUp(): Promise<SandboxLost> {
    await this.provider.stop(this.folder, 0);
    const why = readJson(this.folder.desktopEnd, z.string()) ?? "its X server or executor has ended";
    return new SandboxLost(`${DESKTOP_GONE}${why}.`);
  }
}
