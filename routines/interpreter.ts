import type { Action } from "../task/action.js";
import { messageOf } from "../task/errors.js";
import {
  describeStep,
  type Fence,
  type PageStep,
  type SaveAnswer,
  type StepReport,
} from "../task/page-step.js";
import { describeTarget, type SignIn, type Step, type Target } from "../task/routine.js";
import { plainText, sameValue } from "../task/values.js";
import { describeMismatch, EnteredValues, showsChoice } from "./entered.js";
import { CAUSES, type StepFailure, StepsStopped, stepsStoppedError } from "./failure.js";
import { describeMissing, type Reading, readingValues } from "./reading.js";
import { firstPrompt, signIn } from "./sign-in.js";
import { type Surface, surfaceOfOpen, surfaceOfTarget } from "./surface.js";
import {
  conditionTemplate,
  hasSecret,
  render,
  renderAroundSecrets,
  renderTarget,
  renderTyped,
  type Scope,
  typeOf,
} from "./templates.js";

/** How the interpreter reaches a desktop and the timeline. */
export interface Driver {
  perform(action: Action): Promise<{ failed: boolean; text: string; report?: StepReport | undefined }>;
  /** Adds a finished step to the timeline. */
  note(words: string, failure?: StepFailure): void;
}

export interface InterpreterOptions {
  scope: Scope;
  /** The values that identify the row. */
  key: string[];
  signIn: SignIn[];
  /**
   * The task's `open`: a URL, a file or an app. Steps start there unless they begin with an `open`, and paths are
   * relative to it.
   */
  home: string | undefined;
  /** The task's `apps`. */
  apps?: string[] | undefined;
  /** Which requests the browser blocks, from the first step on. */
  fence?: Fence | undefined;
}

const nameOfField = (target: Target) => target.name?.replace(/\.png$/i, "") ?? describeTarget(target);

type StepOf<Verb extends string> = Extract<Step, Record<Verb, unknown>>;

/** Runs the steps of routines, look-ups and checks. Any failure is thrown as `StepsStopped`. */
export class Interpreter {
  /** What `read` steps have read. */
  readonly read: Record<string, string> = {};
  /** The `if` steps whose condition has held. */
  readonly branches = new Set<Step>();
  /** What the fields outside the browser held when they were read back. */
  readonly copied: { name: string; value: string }[] = [];
  signedIn = false;
  /** The executor's latest report. */
  latest: StepReport = {};
  /** The status of the page that was last opened. */
  status: number | undefined;
  private readonly entered = new EnteredValues();
  private line: Scope["line"];

  constructor(
    private readonly driver: Driver,
    private readonly options: InterpreterOptions,
  ) {}

  get scope(): Scope {
    const { scope } = this.options;
    return { ...scope, values: { ...scope.values, ...this.read }, line: this.line };
  }

  /** Returns the steps with a fresh `open` first: their own, or else one of the task's page. */
  fromFreshPage(steps: Step[]): Step[] {
    const { home } = this.options;
    const [first, ...rest] = steps;
    if (first && "open" in first) return [{ open: first.open, afresh: true }, ...rest];
    return home === undefined ? steps : [{ open: "", afresh: true }, ...steps];
  }

  async run(steps: Step[]): Promise<void> {
    for (const step of steps) {
      if ("each" in step) await this.forEachLine(step.steps);
      else if ("if" in step) await this.branch(step);
      else if ("open" in step) await this.open(step.open, "afresh" in step);
      else if ("fill" in step) await this.fill(step);
      else if ("choose" in step) await this.choose(step);
      else if ("tick" in step) await this.tick(step);
      else if ("expect" in step) await this.expect(step);
      else if ("read" in step) await this.readInto(step);
      else if ("type" in step) await this.type(step.type);
      else if ("upload" in step) await this.performAndNote(this.uploadStep(step));
      else await this.commit(this.commitStep(step));
    }
  }

  /** Translates a step that may submit the entered values, and that must therefore come after a read-back. */
  commitStep(step: StepOf<"click"> | StepOf<"press"> | StepOf<"download"> | StepOf<"save">): PageStep {
    if ("click" in step) return { do: "click", target: this.target(step.click) };
    if ("press" in step) return { do: "press", key: step.press };
    if ("download" in step)
      return { do: "download", target: this.target(step.download), file: this.render(step.as) };
    const { save } = step;
    if ("upload" in save) return { ...this.uploadStep(save), saves: true };
    return "press" in save
      ? { do: "press", key: save.press, saves: true }
      : { do: "click", target: this.target(save), saves: true };
  }

  /**
   * Throws unless every value filled or chosen so far is still correct. Pass `again` if another read-back follows with
   * no input in between.
   */
  async readBack({ again = false } = {}): Promise<void> {
    const { targets } = this.entered;
    if (targets.length === 0) return;
    const { shown = [] } = await this.perform(readingValues(targets));
    const fault = this.entered.findMismatch(shown);
    if (fault || !again) this.entered.forgetImages();
    if (fault) throw this.stop("mismatch", fault);
    for (const [index, target] of targets.entries())
      if (target.image)
        this.copied.push({ name: nameOfField(target), value: shown[index]?.[0]?.value ?? "" });
  }

  /** Does one step in the page, without a line in the timeline. */
  async perform(step: PageStep): Promise<StepReport> {
    const { key, fence } = this.options;
    this.latest = {};
    const { report = {} } = await this.driver.perform({ action: "step", step, key, fence });
    this.latest = report;
    if (report.obstacle) throw this.stop(CAUSES[report.obstacle.cause], report.obstacle.detail);
    return report;
  }

  /** Waits for the answers to the requests sent since the last save began, or since the model began to work. */
  async answer(): Promise<SaveAnswer> {
    const { answer } = await this.perform({
      do: "answer",
      signIn: this.signInsOn("browser").map(({ when }) => this.target(when)),
    });
    if (!answer) throw this.stop("broken", "The desktop did not say what became of the save.");
    return answer;
  }

  /** Does `work` as one line of the timeline. */
  async noting<T>(words: string, work: () => Promise<T>): Promise<T> {
    try {
      const result = await work();
      this.driver.note(words);
      return result;
    } catch (error) {
      if (error instanceof StepsStopped) this.driver.note(words, error.failure);
      throw error;
    }
  }

  target(target: Target): Target {
    return this.catchTemplateError(() => renderTarget(target, this.scope));
  }

  render(template: string, into?: "url" | "css"): string {
    return this.catchTemplateError(() => render(template, this.scope, into));
  }

  /** Reads the value of the single element that matches a target. */
  valueAt(target: Target): Promise<string> {
    return this.readOne(target, readingValues([target]));
  }

  stop(cause: StepFailure["cause"], detail: string): StepsStopped {
    return stepsStoppedError({ cause, detail }, this.latest);
  }

  private async readOne(target: Target, step: Reading): Promise<string> {
    const { shown: [[first, second] = []] = [] } = await this.perform({ ...step, any: true });
    if (!first) throw this.stop("broken", describeMissing([target]));
    if (second) throw this.stop("broken", `The page shows ${describeTarget(target)} more than once.`);
    return first.value;
  }

  private uploadStep({ upload, file }: StepOf<"upload">): Extract<PageStep, { do: "upload" }> {
    return { do: "upload", target: this.target(upload), file: this.render(file) };
  }

  private signInsOn(surface: Surface): SignIn[] {
    return this.options.signIn.filter(({ when }) => surfaceOfTarget(when) === surface);
  }

  /** Outside the browser, fields are read back before any step that moves the keyboard away from them. */
  private async readBackImages(): Promise<void> {
    if (this.entered.targets.some(({ image }) => image !== undefined)) await this.readBack();
  }

  private performAndNote(step: PageStep): Promise<StepReport> {
    return this.noting(describeStep(step), () => this.perform(step));
  }

  private async commit(step: PageStep): Promise<void> {
    await this.noting(describeStep(step), () => this.readBack().then(() => this.perform(step)));
    this.entered.noteClick();
  }

  private async branch(step: StepOf<"if">): Promise<void> {
    if (!this.render(conditionTemplate(step.if))) return;
    this.branches.add(step);
    await this.run(step.steps);
  }

  private async forEachLine(steps: Step[]): Promise<void> {
    for (this.line of this.options.scope.lines) await this.entered.forLine(() => this.run(steps));
    this.line = undefined;
  }

  private async open(template: string, afresh: boolean): Promise<void> {
    const { home, apps } = this.options;
    const surface = surfaceOfOpen(this.render(template), home, apps);
    const written = this.render(template, surface === "browser" ? "url" : undefined) || (home ?? "");
    const base = home !== undefined && URL.canParse(home) ? home : undefined;
    const url = surface === "browser" ? (URL.parse(written, base)?.href ?? written) : written;
    const signIns = this.signInsOn(surface);
    const prompts = signIns.map(({ when }) => this.target(when));
    if (!afresh) await this.readBackImages();
    const first = firstPrompt(await this.load({ do: "open", url, see: prompts, afresh }));
    if (first < 0) return;

    await signIn(
      {
        url,
        prompts,
        target: (target) => this.target(target),
        perform: (step) => this.perform(step),
        run: (steps) => {
          this.entered.clear();
          return this.run(steps);
        },
        reopen: () => this.load({ do: "open", url, see: prompts, afresh: false }),
      },
      signIns,
      first,
    );
    this.signedIn = true;
  }

  private async load(step: Extract<PageStep, { do: "open" }>): Promise<StepReport> {
    this.entered.clear();
    const report = await this.performAndNote(step);
    this.status = report.status;
    return report;
  }

  private async fill({ fill, with: template, then }: StepOf<"fill">): Promise<void> {
    const target = this.target(fill);
    if (hasSecret(template)) {
      const text = this.catchTemplateError(() => renderAroundSecrets(template, this.scope));
      return this.noting(describeStep({ do: "fill", target, text }), async () => {
        await this.perform({ do: "fill", target, text: "" });
        await this.typeSecret(text);
        if (then) await this.perform({ do: "press", key: then });
      });
    }
    const { text, values } = this.catchTemplateError(() => renderTyped(template, this.scope));
    const step = { do: "fill", target, text, values, key: then ?? "Tab" } as const;
    this.entered.forget(target);
    if (step.key !== "Tab") return this.commit(step);
    await this.performAndNote(step);
    const type = typeOf(template, this.scope);
    this.entered.remember(target, text, ({ value }) => sameValue(value, text, type));
  }

  private async type(template: string): Promise<void> {
    await this.readBackImages();
    if (!hasSecret(template)) {
      await this.performAndNote({
        do: "type",
        ...this.catchTemplateError(() => renderTyped(template, this.scope)),
      });
      return;
    }
    const text = this.catchTemplateError(() => renderAroundSecrets(template, this.scope));
    await this.noting(describeStep({ do: "type", text }), () => this.typeSecret(text));
  }

  /** Types the text with the model's `type` action, so that the guard enters a secret only where it is allowed. */
  private async typeSecret(text: string): Promise<void> {
    const typed = await this.driver.perform({ action: "type", text });
    if (typed.failed) throw new StepsStopped({ cause: "broken", detail: typed.text });
  }

  private async choose(step: StepOf<"choose">): Promise<void> {
    const target = this.target(step.choose);
    const option = this.render(step.option);
    const { chosen = "" } = await this.performAndNote({ do: "choose", target, option, match: step.match });
    const label = plainText(chosen);
    this.entered.remember(target, label, (shown) => showsChoice(shown, label, option));
  }

  private async tick(step: StepOf<"tick">): Promise<void> {
    const target = this.target(step.tick);
    await this.performAndNote({ do: "tick", target });
    this.entered.remember(target, "true", ({ isTicked }) => isTicked === true);
  }

  private async expect(step: StepOf<"expect">): Promise<void> {
    const target = this.target(step.expect);
    const wanted = step.is === undefined ? undefined : this.render(step.is);
    const what = describeTarget(target);
    await this.noting(
      `Expect ${what}${wanted === undefined ? "" : ` to show ${JSON.stringify(wanted)}`}`,
      async () => {
        // An image that only has to be present is not clicked to copy its value, since it may be a button.
        const reading: Reading =
          wanted === undefined ? { do: "read", targets: [target] } : readingValues([target]);
        const value = await this.readOne(target, reading);
        if (wanted !== undefined && !sameValue(value, wanted, typeOf(step.is ?? "", this.scope)))
          throw this.stop("mismatch", describeMismatch(what, value, wanted));
      },
    );
  }

  private async readInto(step: StepOf<"read">): Promise<void> {
    const target = this.target(step.read);
    const value = await this.noting(`Read ${describeTarget(target)} as ${step.as}`, () =>
      this.valueAt(target),
    );
    this.read[step.as] = value.trim();
  }

  private catchTemplateError<T>(fill: () => T): T {
    try {
      return fill();
    } catch (error) {
      throw new StepsStopped({
        cause: "bad_value",
        detail: `A template could not be filled in: ${messageOf(error)}.`,
      });
    }
  }
}
