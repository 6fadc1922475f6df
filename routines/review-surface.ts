import { isImageUrl } from "../task/image.js";
import { sameChord } from "../task/keys.js";
import { allSteps, describeTarget, type LookUp, type Step, type Target } from "../task/routine.js";
import { type Surface, surfaceOfOpen, surfaceOfTarget } from "./surface.js";
import { hasSecret, variablesIn } from "./templates.js";

/** For each step that needs a page, the advice on what to do instead outside the browser. */
const PAGE_ONLY = {
  choose: 'Click the list, and "type" or "press" to choose.',
  tick: 'Use "click".',
  upload: "Type the file's name into the app's dialog.",
  download: 'Use "save".',
};

/** Tracks whether steps run in the browser or in another app, and refuses those that cannot work there. */
export class SurfaceReview {
  /** Undefined after an `open` whose target depends on the row. */
  surface: Surface | undefined;

  constructor(
    private readonly home: string | undefined,
    private readonly apps: string[] | undefined,
    private readonly refuse: (at: string, why: string) => never,
  ) {}

  /** Resets the surface to that of the task's `open`, where steps begin unless they have an `open` of their own. */
  resetToTaskOpen(): void {
    this.open("");
  }

  /** An error points at `owner` if its step has no text of its own to point at. */
  steps(steps: Step[], owner: string): void {
    for (const step of allSteps(steps)) {
      if ("open" in step) this.open(step.open);
      if (this.surface === "desktop") this.desktopStep(step, owner);
      this.targets([targetOf(step)], owner);
    }
  }

  lookUp({ steps, table, none, ready, found, where, expect, read }: LookUp, owner: string): void {
    this.resetToTaskOpen();
    this.steps(steps, owner);
    if (table && this.surface === "desktop")
      this.refuse(owner, 'Outside the browser a look-up has no "table". Use "found", or the task\'s checks.');
    const places = [...where, ...expect, ...Object.values(read)].filter(({ column }) => column === undefined);
    this.targets([table, none, ready, found, ...places], owner);
  }

  targets(targets: (Target | undefined)[], owner: string): void {
    for (const target of targets.filter((each) => each !== undefined)) {
      const { image, name, label, text, css, role, within } = target;
      const at = image === undefined ? (name ?? label ?? text ?? css ?? role ?? owner) : owner;
      if (within?.image !== undefined) this.refuse(at, '"within" cannot be an image.');
      if (image !== undefined && !isImageUrl(image)) {
        this.refuse(
          owner,
          `Could not use ${describeTarget(target)}. Give a data:image/png;base64 URL, or name its file in a routine that has a file of its own.`,
        );
      }
      if (this.surface === undefined || this.surface === surfaceOfTarget(target)) continue;
      this.refuse(
        at,
        image === undefined
          ? `Outside the browser a target is an image, so ${describeTarget(target)} cannot be found.`
          : `In the browser a target is a role, a label, a text or a selector, not ${describeTarget(target)}.`,
      );
    }
  }

  private open(target: string): void {
    const isByRow = (target || (this.home ?? "")).startsWith("{");
    const isRelativeToRow =
      this.home?.startsWith("{") && surfaceOfOpen(target, "https:", this.apps) === "browser";
    this.surface = isByRow || isRelativeToRow ? undefined : surfaceOfOpen(target, this.home, this.apps);
  }

  private desktopStep(step: Step, owner: string): void {
    for (const [verb, advice] of Object.entries(PAGE_ONLY))
      if (verb in step) this.refuse(owner, `The step "${verb}" works only in the browser. ${advice}`);
    if ("press" in step && sameChord(step.press, "ctrl+s"))
      this.refuse(step.press, `Keys that save must be a save step: save: { press: ${step.press} }`);
    // The guard types a text with a secret itself, so nothing would verify the row's values in that text.
    const typed = "fill" in step ? step.with : "type" in step ? step.type : "";
    if (hasSecret(typed) && variablesIn(typed).length > 0)
      this.refuse(typed, "Outside the browser, type a secret and a row's value in separate steps.");
  }
}

function targetOf(step: Step): Target | undefined {
  if ("save" in step) return "press" in step.save || "upload" in step.save ? targetOf(step.save) : step.save;
  if ("fill" in step) return step.fill;
  if ("choose" in step) return step.choose;
  if ("tick" in step) return step.tick;
  if ("upload" in step) return step.upload;
  if ("click" in step) return step.click;
  if ("expect" in step) return step.expect;
  if ("read" in step) return step.read;
  return "download" in step ? step.download : undefined;
}
