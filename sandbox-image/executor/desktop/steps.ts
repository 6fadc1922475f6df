import type { Point } from "../../../task/action.js";
import { BROWSER } from "../../../task/apps.js";
import { InputError } from "../../../task/errors.js";
import type { PageStep, SaveAnswer, Shown, Span, StepReport } from "../../../task/page-step.js";
import type { Target } from "../../../task/routine.js";
import { brief } from "../../../task/text.js";
import type { Apps } from "../apps.js";
import type { Clipboard } from "../clipboard.js";
import type { Originals } from "../csv/originals.js";
import type { IdleDetector } from "../idle-detector.js";
import type { Input, InputDevices } from "../input-devices.js";
import { Disconnected, type Remotes } from "../remote/remotes.js";
import { NotPasted } from "../remote/typing.js";
import { StepBlocked } from "../steps/obstacle.js";
import type { Windows } from "../windows.js";
import { entriesOf, isFormula, requirePlainValues } from "./cells.js";
import type { Images } from "./images.js";
import { FileSave } from "./saving.js";
import type { UnsavedChanges } from "./unsaved.js";

interface Parts {
  apps: Apps;
  clipboard: Clipboard;
  devices: InputDevices;
  images: Images;
  originals: Originals;
  idle: IdleDetector;
  remotes: Remotes;
  unsaved: UnsavedChanges;
  windows: Windows;
}

type StepOf<Verb extends PageStep["do"]> = Extract<PageStep, { do: Verb }>;

const key = (text: string): Input => ({ action: "key", text });
const typing = (text: string): Input => ({ action: "type", text });
const click = (coordinate: Point): Input => ({ action: "left_click", coordinate });
const idOf = ({ image, side }: Target) => `${side} ${image}`;

/** Does the steps of routines outside the browser, with the keyboard and the mouse. */
export class DesktopSteps {
  /** The steps belong to a look-up, which must not discard the unsaved work in an open document. */
  isInLookUp = false;
  /** The save that an `answer` step is about, unless another step or the model has had a turn since. */
  save: FileSave | "remote" | undefined;
  /** The fields that were filled since any other input. An image of an empty field does not match a full one. */
  private readonly filled = new Map<string, { window: number | undefined; point: Point }>();
  /** The last step ended in a cell that it had to read back, so more text would replace that cell's. */
  private hasClosedCell = false;

  constructor(private readonly parts: Parts) {}

  async perform(step: PageStep, signal: AbortSignal): Promise<StepReport> {
    const { idle } = this.parts;
    try {
      const report = await this.dispatch(step, signal).finally(() => this.requireConnection(step));
      // The next step goes to whichever window this one has brought to the front.
      await idle.wait("action", signal);
      return report;
    } catch (error) {
      if (error instanceof Disconnected) return { obstacle: { cause: error.cause, detail: error.message } };
      if (error instanceof StepBlocked) return { obstacle: { cause: error.cause, detail: error.message } };
      if (error instanceof InputError) return { obstacle: { cause: "unusable", detail: error.message } };
      throw error;
    }
  }

  /** Fails a step whose connection was lost, since it saw an old picture. A save that was sent still counts as sent. */
  private requireConnection(step: PageStep): void {
    if (this.save !== "remote" && step.do !== "answer") this.parts.remotes.requireLive();
  }

  private async dispatch(step: PageStep, signal: AbortSignal): Promise<StepReport> {
    if (step.do !== "fill" && step.do !== "read") this.filled.clear();
    if (step.do !== "type") this.hasClosedCell = false;
    if (step.do !== "answer") this.save = undefined;
    if (step.do === "press" || step.do === "type") await this.parts.images.untilSearched(signal);
    switch (step.do) {
      case "open":
        await this.open(step, signal);
        return { shown: await this.read({ do: "read", targets: step.see }, signal) };
      case "read":
        return { shown: await this.read(step, signal) };
      case "answer":
        return { answer: await this.answer(signal) };
      case "form":
        return { form: { fields: [] } };
      case "fill":
        await this.fill(step, signal);
        return {};
      case "type":
        await this.type(step, signal);
        return {};
      case "press":
        await this.commit(key(step.key), step.saves, signal);
        return {};
      case "click":
        await this.commit(click(await this.parts.images.one(step.target, signal)), step.saves, signal);
        return {};
      default:
        throw new StepBlocked(
          "unusable",
          "That works only in the browser. In other apps, use click, fill, type, press, expect and read.",
        );
    }
  }

  private async open({ url, afresh }: StepOf<"open">, signal: AbortSignal): Promise<void> {
    const { apps, idle, unsaved } = this.parts;
    const opening = await apps.parseTarget(url);
    if (opening.app === BROWSER)
      throw new StepBlocked("unusable", `${brief(url, 200)} opens in the browser, where steps need a URL.`);
    if (afresh && !this.isInLookUp) await unsaved.discard("all", signal);
    if (!(await apps.isInFront(opening))) {
      await idle.input("open", signal, () => apps.show(opening, signal));
      await idle.wait("settled", signal);
    }

    const front = await unsaved.frontDocument();
    if (afresh && this.isInLookUp && opening.document && front !== undefined && (await unsaved.has(front)))
      throw new StepBlocked("unusable", `${brief(url, 200)} may have changes that are not saved. Save it.`);
  }

  private async fill(
    { target, text, values, key: next }: StepOf<"fill">,
    signal: AbortSignal,
  ): Promise<void> {
    const { images, remotes, windows } = this.parts;
    const point = (await this.filledAt(target))?.point ?? (await images.one(target, signal));
    await this.requireTypable(text, values);
    const window = await windows.active();
    // Delete would also empty a field, but where the click has hit a sheet, it would empty all of that.
    const emptying = [key("space"), key("BackSpace")];
    // A VNC server takes the selection away when the clipboard changes, so a paste would not replace the old text.
    const replacesSelection = text !== "" && remotes.inFront?.kind !== "vnc";
    const keys = [...(replacesSelection ? [] : emptying), ...(text ? [typing(text)] : [])];
    await images.whileFilling(next !== undefined && next !== "Tab", async () => {
      const replace = async () => {
        for (const input of [click(point), key("ctrl+a")]) await this.send(input, signal);
        this.parts.idle.followAtOnce();
        for (const input of keys) await this.send(input, signal);
      };
      // On a busy server the keys may overtake the clipboard. A second try replaces whatever the first has left.
      await replace().catch((error: unknown) =>
        error instanceof NotPasted ? replace() : Promise.reject(error),
      );
      if (next) await this.send(key(next), signal);
    });
    if (next === "Tab") this.filled.set(idOf(target), { window, point });
    else if (next) this.filled.clear();
  }

  private async type({ text, values = [] }: StepOf<"type">, signal: AbortSignal): Promise<void> {
    const { idle, windows } = this.parts;
    const { hasClosedCell } = this;
    this.hasClosedCell = false;
    await this.requireTypable(text, values);
    if ((await windows.front()).kind !== "calc") return this.send(typing(text), signal);
    if (hasClosedCell && !/^[\t\r\n]/.test(text))
      throw new StepBlocked("unusable", "The step before has left its cell. Type all of a cell in one step.");
    const { changes } = windows;
    for (const entry of entriesOf(text, values)) {
      if (entry.kind === "text") await this.enterAsText(entry.text, entry.exit, signal);
      else await this.send(typing(entry.text), signal);
      await idle.wait("action", signal);
      // Later keys may have closed the dialog again.
      if (values.length > 0 && windows.changes !== changes)
        throw new StepBlocked(
          "bad_value",
          `Calc opened a dialog over ${JSON.stringify(brief(text, 200))}, as it does for a protected cell or a value that a cell does not allow.`,
        );
    }
  }

  /** Calc drops a leading apostrophe only where it would have converted the rest, so the cell is read back. */
  private async enterAsText(text: string, exit: string, signal: AbortSignal): Promise<void> {
    const { clipboard, devices, idle } = this.parts;
    const quoted = JSON.stringify(brief(text, 200));
    await this.send(typing(`'${text}\t`), signal);
    const copy = async () => {
      for (const chord of ["shift+Tab", "ctrl+c"]) await devices.perform(key(chord), signal);
      await idle.wait("action", signal);
    };
    const copied = await clipboard.preserving(() => clipboard.read(copy, signal), signal);
    // Otherwise Return would paste the copy.
    await devices.perform(key("Escape"), signal);
    const content = copied.replace(/\r?\n$/, "");
    this.hasClosedCell = content === text && exit === "";
    if (content === text) return this.send(typing(exit), signal);
    if (content === `'${text}` && !isFormula(text)) return this.send(typing(text + exit), signal);
    throw new StepBlocked(
      "bad_value",
      `The cell holds ${JSON.stringify(brief(content, 200))}, not ${quoted}.`,
    );
  }

  private async read(
    { targets, any = false, copies }: StepOf<"read">,
    signal: AbortSignal,
  ): Promise<Shown[][]> {
    const fields = await Promise.all(targets.map((target) => this.filledAt(target)));
    const sought = targets.filter((_, index) => !fields[index]);
    const purpose = any && sought.length === targets.length ? "to_judge" : "glance";
    const points = await this.parts.images.find(sought, purpose, signal);
    const shown: Shown[][] = [];
    for (const [index, target] of targets.entries()) {
      const field = fields[index];
      const point = field?.point ?? points[sought.indexOf(target)];
      const isLastFilled = index === fields.findLastIndex(Boolean);
      const value = point && copies ? await this.copyField(point, isLastFilled, signal) : "";
      shown.push(point ? [{ value }] : []);
    }
    return shown;
  }

  private async filledAt(target: Target) {
    const field = this.filled.get(idOf(target));
    return field?.window === (await this.parts.windows.active()) ? field : undefined;
  }

  private async copyField(point: Point, isLastFilled: boolean, signal: AbortSignal): Promise<string> {
    const { clipboard, devices, idle, remotes, windows } = this.parts;
    const text = await clipboard.read(async () => {
      for (const input of [click(point), key("ctrl+a")]) await devices.perform(input, signal);
      idle.followAtOnce();
      await devices.perform(key("ctrl+c"), signal);
      if (!remotes.inFront) await idle.wait("action", signal);
    }, signal);
    // The keyboard goes back to where the fill left it. In Calc's own bars, it goes back to the sheet.
    if ((await windows.front()).kind === "calc") await devices.perform(key("Escape"), signal);
    else if (isLastFilled) await devices.perform(key("Tab"), signal);
    return text;
  }

  private async requireTypable(text: string, values: Span[] = []): Promise<void> {
    const { originals, windows } = this.parts;
    const { window, kind } = await windows.front();
    const { title } = await windows.describe(window);
    requirePlainValues(text, values, kind === "calc");
    try {
      originals.requireEncodable(text, title);
    } catch (error) {
      throw error instanceof InputError ? new StepBlocked("bad_value", error.message) : error;
    }
  }

  private async commit(input: Input, saves: boolean | undefined, signal: AbortSignal): Promise<void> {
    if (!saves) return this.send(input, signal);
    const { idle, remotes, unsaved, windows } = this.parts;
    if (remotes.inFront) {
      // A connection that is dead already is found out now, while it is certain that nothing was saved.
      await idle.wait("effect", signal);
      await this.send(input, signal);
      this.save = "remote";
      await idle.wait("settled", signal);
      return;
    }
    const document = await unsaved.frontDocument();
    this.save = await FileSave.begin(idle);
    await this.send(input, signal);
    const outcome = await this.save.wait(signal);
    if (outcome === "written") unsaved.noteSaved(document);
    if (outcome !== "unwritten") return;
    const { title } = await windows.describe(await windows.active());
    throw new StepBlocked(
      "unusable",
      `The save wrote no file in ~/work. The window in front is ${JSON.stringify(brief(title, 200))}.`,
    );
  }

  private async answer(signal: AbortSignal): Promise<SaveAnswer> {
    // We cannot see whether a remote app has accepted a save, so only a look-up can tell.
    if (this.save === "remote") return { writes: [], outside: true, showsSignIn: false, shapes: [] };
    const outcome = (await this.save?.wait(signal)) ?? "unwritten";
    const file = outcome === "unwritten" ? undefined : { isWritten: outcome === "written" };
    return { writes: [], outside: false, showsSignIn: false, shapes: [], file };
  }

  private async send(input: Input, signal: AbortSignal): Promise<void> {
    const { devices, unsaved, windows } = this.parts;
    if ((await windows.active()) === undefined)
      throw new StepBlocked("missing", "No window has the keyboard. The app may have closed.");
    if (!this.isInLookUp) await unsaved.note(input, true);
    await devices.perform(input, signal);
  }
}
