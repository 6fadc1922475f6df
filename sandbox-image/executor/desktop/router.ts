import type { Action } from "../../../task/action.js";
import { BROWSER } from "../../../task/apps.js";
import { hasScheme, isReadOnlyStep, type PageStep, type StepReport } from "../../../task/page-step.js";
import type { Target } from "../../../task/routine.js";
import type { Apps } from "../apps.js";
import type { IdleDetector } from "../idle-detector.js";
import type { Remotes } from "../remote/remotes.js";
import type { PageSteps } from "../steps/steps.js";
import type { Windows } from "../windows.js";
import type { DesktopSteps } from "./steps.js";

type StepAction = Extract<Action, { action: "step" }>;

/** Gives each step to the browser or to the desktop. The browser starts only when a step needs it. */
export class StepRouter {
  /** The model has used the keyboard or the mouse since the last step. */
  private hasDeviceInput = false;
  private wasOnDesktop = false;

  constructor(
    private readonly page: PageSteps,
    private readonly desktop: DesktopSteps,
    private readonly apps: Apps,
    private readonly windows: Windows,
    private readonly idle: IdleDetector,
    private readonly remotes: Remotes,
  ) {}

  noteDeviceInput(): void {
    this.hasDeviceInput = true;
  }

  /** Clears the state that earlier steps left, before a new row or after the model's turns. */
  reset(): void {
    this.desktop.isInLookUp = false;
    this.desktop.save = undefined;
  }

  async perform(action: StepAction, signal: AbortSignal): Promise<StepReport> {
    const { page, desktop } = this;
    const { step } = action;
    // Playwright's input could overtake keys that are still on their way through X, and they may change the window.
    if (this.hasDeviceInput) await this.idle.wait("action", signal);
    this.hasDeviceInput = false;
    await this.remotes.findFront();
    const app = this.remotes.inFront?.name ?? (await this.windows.describe(await this.windows.active())).app;
    const isOutside = app === "" ? this.wasOnDesktop : app !== "browser";

    // A look-up beside another app needs its tab only if it turns out to use the browser.
    if (step.do === "side_tab" && (step.open ? isOutside : desktop.isInLookUp)) {
      desktop.isInLookUp = step.open;
      return {};
    }
    if (this.isForDesktop(step, isOutside)) {
      if (app === "browser" && targetsOf(step).length > 0)
        return { obstacle: { cause: "unusable", detail: "An image is a target only outside the browser." } };
      this.wasOnDesktop = true;
      const typed = "text" in step ? step.text : "";
      if (!isReadOnlyStep(step) && step.do !== "open") page.noteInputOutside(this.remotes.inFront && typed);
      return desktop.perform(step, signal);
    }

    if (desktop.isInLookUp) await page.perform({ ...action, step: { do: "side_tab", open: true } }, signal);
    this.reset();
    this.wasOnDesktop = false;
    const report = await page.perform(action, signal);
    // The keys of the steps to come go to the window in front.
    if (step.do === "open" && isOutside && !report.obstacle) await this.apps.open({ app: BROWSER }, signal);
    return report;
  }

  private isForDesktop(step: PageStep, isOutside: boolean): boolean {
    if (step.do === "open") return step.url !== "" && !hasScheme(step.url);
    if (step.do === "answer") return this.desktop.save !== undefined;
    const targets = targetsOf(step);
    if (targets.length > 0) return targets.some(({ image }) => image !== undefined);
    return isOutside && ["press", "type", "form", "outline"].includes(step.do);
  }
}

function targetsOf(step: PageStep): Target[] {
  if (step.do === "read") return step.targets;
  if (step.do === "list") return [step.table];
  return "target" in step && step.target ? [step.target] : [];
}
