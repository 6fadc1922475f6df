import { stat } from "node:fs/promises";
import { mayCommit } from "../../../task/action.js";
import { faultInChord, sameChord } from "../../../task/keys.js";
import { until } from "../../waiting.js";
import type { Apps } from "../apps.js";
import type { Input } from "../input-devices.js";
import { kill, type Launch } from "../launches.js";
import type { Remotes } from "../remote/remotes.js";
import type { Windows } from "../windows.js";

const MOVES = ["Up", "Down", "Left", "Right", "Home", "End"];

/** The keys that change no document. */
const HARMLESS = [
  ...["", "shift+", "ctrl+", "ctrl+shift+"].flatMap((held) => MOVES.map((move) => held + move)),
  ..."Page_Up Page_Down Escape ctrl+a ctrl+c ctrl+s".split(" "),
];

/** A killed app's windows go at once, unless the machine is saturated. */
const CLOSE_MS = 10_000;

interface Change {
  at: number;
  byStep: boolean;
}

/** What can have changes: a built-in app's window, or a listed app as a whole, whose windows may share their data. */
type Document = number | Launch;

/**
 * Knows which documents may hold changes that are in no file. A document stays open from row to row, so what a row
 * typed before it stopped would otherwise be saved by the next.
 */
export class UnsavedChanges {
  private readonly changes = new Map<Document, Change>();

  constructor(
    private readonly windows: Windows,
    private readonly apps: Pick<Apps, "documentIn">,
    private readonly remotes: Remotes,
  ) {}

  /** Call it before input is given to the window in front. */
  async note(input: Input, byStep: boolean): Promise<void> {
    // A remote app goes on without its viewer, so nothing there can be discarded.
    if (!mayChange(input) || this.remotes.inFront) return;
    const document = await this.frontDocument();
    if (typeof document === "number" && (await this.windows.describe(document)).app === "browser") return;
    if (document === undefined) return;
    const wasByStep = this.changes.get(document)?.byStep === true;
    this.changes.set(document, { at: Date.now(), byStep: byStep || wasByStep });
  }

  /** The document of the window in front. For a dialog, it is that of the dialog's owner. */
  async frontDocument(): Promise<Document | undefined> {
    const owner = async (window: number): Promise<number> => {
      const parent = await this.windows.parent(window);
      return parent && (await this.windows.isDialog(window)) ? owner(parent) : window;
    };
    const window = await this.windows.active();
    return window === undefined ? undefined : ((await this.windows.launch(window)) ?? owner(window));
  }

  noteSaved(document: Document | undefined): void {
    if (document !== undefined) this.changes.delete(document);
  }

  async has(document: Document): Promise<boolean> {
    const change = this.changes.get(document);
    const [window] = await this.windowsOf(document);
    if (!change || window === undefined) return false;
    const file = await this.apps.documentIn(window);
    const written = file ? await stat(file).catch(() => undefined) : undefined;
    return !written || written.mtimeMs < change.at;
  }

  /** Kills each app that has unsaved changes, since no key discards them in every app and behind every dialog. */
  async discard(whose: "all" | "steps", signal?: AbortSignal): Promise<void> {
    for (const [document, { byStep }] of this.changes) {
      if (whose === "steps" && !byStep) continue;
      if (await this.has(document)) {
        const pids = await Promise.all((await this.windowsOf(document)).map((one) => this.windows.pid(one)));
        for (const pid of new Set(pids)) if (pid) process.kill(pid, "SIGKILL");
        if (typeof document !== "number") kill(document);
        await until(CLOSE_MS, async () => (await this.windowsOf(document)).length === 0, signal);
      }
      this.changes.delete(document);
    }
  }

  private async windowsOf(document: Document): Promise<number[]> {
    if (typeof document !== "number") return this.windows.ofLaunch(document);
    return (await this.windows.all()).filter((window) => window === document);
  }
}

function mayChange(input: Input): boolean {
  if (input.action !== "key") return input.action === "type" || mayCommit(input);
  return !faultInChord(input.text) && !HARMLESS.some((chord) => sameChord(chord, input.text));
}
