import { stat } from "node:fs/promises";
import { mayCommit } from "../../../task/action.js";
import { faultInChord, sameChord } from "../../../task/keys.js";
import { until } from "../../waiting.js";
import type { Apps } from "../apps.js";
import type { Input } from "../hands.js";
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

/**
 * Knows which windows may hold changes that are in no file. A document stays open from row to row, so what a row
 * typed before it stopped would otherwise be saved by the next.
 */
export class UnsavedChanges {
  private readonly changes = new Map<number, Change>();

  constructor(
    private readonly windows: Windows,
    private readonly apps: Pick<Apps, "documentIn">,
  ) {}

  /** Call it before input is given to the window in front. */
  async note(input: Input, byStep: boolean): Promise<void> {
    if (!mayChange(input)) return;
    const window = await this.frontDocument();
    if (window === undefined || (await this.windows.describe(window)).app === "browser") return;
    this.changes.set(window, { at: Date.now(), byStep: byStep || this.changes.get(window)?.byStep === true });
  }

  /** The window in front, or the one whose dialog is. */
  async frontDocument(): Promise<number | undefined> {
    const owner = async (window: number): Promise<number> => {
      const parent = await this.windows.parent(window);
      return parent && (await this.windows.isDialog(window)) ? owner(parent) : window;
    };
    const window = await this.windows.active();
    return window === undefined ? undefined : owner(window);
  }

  noteSaved(window: number | undefined): void {
    if (window !== undefined) this.changes.delete(window);
  }

  async has(window: number): Promise<boolean> {
    const change = this.changes.get(window);
    if (!change || !(await this.windows.all()).includes(window)) return false;
    const document = await this.apps.documentIn(window);
    const written = document ? await stat(document).catch(() => undefined) : undefined;
    return !written || written.mtimeMs < change.at;
  }

  /** Ends each app that has such changes, since no key discards them in every app and behind every dialog. */
  async discard(whose: "all" | "steps", signal?: AbortSignal): Promise<void> {
    const { windows } = this;
    for (const [window, { byStep }] of this.changes) {
      if (whose === "steps" && !byStep) continue;
      const pid = (await this.has(window)) ? await windows.pid(window) : undefined;
      if (pid) {
        process.kill(pid, "SIGKILL");
        await until(CLOSE_MS, async () => !(await windows.all()).includes(window), signal);
      }
      this.changes.delete(window);
    }
  }
}

function mayChange(input: Input): boolean {
  if (input.action !== "key") return input.action === "type" || mayCommit(input);
  return !faultInChord(input.text) && !HARMLESS.some((chord) => sameChord(chord, input.text));
}
