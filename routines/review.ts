import { InputError, messageOf } from "../task/errors.js";
import { matchesHost, portOf } from "../task/hosts.js";
import { allSteps, hasSave, type LookUp, type Routine, type Step } from "../task/routine.js";
import { routineOf, type Spec } from "../task/spec.js";
import { allowedHosts, literalOrigin, placeholders } from "../task/template.js";
import { brief } from "../task/text.js";
import { SurfaceReview } from "./review-surface.js";
import { surfaceOfTarget } from "./surface.js";
import { conditionTemplate, secretsIn, variablesIn } from "./templates.js";

/** A column that a template names. `place` says where, for an error. */
export interface ColumnUse {
  name: string;
  inLine: boolean;
  place: string;
  /** A look-up compares the column with what the app has. */
  isCompared: boolean;
  /** The column goes through the `date` filter. */
  isDate: boolean;
}

/** Finds where a text of a routine is in its file, as in `enter.routine.yaml:12`. */
export type PlaceOf = (text: string) => string;

const placeByQuote: PlaceOf = (text) => `At ${JSON.stringify(brief(text, 60))}`;

/** Far more than any form needs, and few enough to keep a row's timeline readable. */
const MAX_STEPS = 1000;

/** Finds the mistakes in a task's routine and look-ups that their schema cannot, and returns the columns that they use. */
export function review(spec: Spec, placeOf = placeByQuote): ColumnUse[] {
  const routine = routineOf(spec);
  const inRoutine = new Review(spec, placeOf);
  if (routine) inRoutine.routine(routine);
  const inChecks = new Review(spec, placeByQuote);
  for (const check of spec.checks) if ("lookUp" in check) inChecks.lookUp(check.lookUp, "lookUp");
  return [...inRoutine.uses, ...inChecks.uses];
}

/** The columns that a routine enters and that no look-up or check shows, so that a wrong one would go unseen. */
export function uncheckedColumns(spec: Spec): string[] {
  const uses = review(spec);
  const inChecks = placeholders({ ...spec, goal: "", open: undefined }).inputs;
  const checked = [...inChecks, ...uses.filter(({ isCompared }) => isCompared).map(({ name }) => name)];
  const saves = routineOf(spec)?.parts.some(hasSave);
  return saves ? [...new Set(uses.map(({ name }) => name))].filter((name) => !checked.includes(name)) : [];
}

/** The names under which a task's routine and look-ups read values. */
export function readNames(spec: Spec): string[] {
  const parts = routineOf(spec)?.parts ?? [];
  const lookUps = [...parts, ...spec.checks].flatMap((each) => ("lookUp" in each && each.lookUp) || []);
  const steps = allSteps([...parts, ...lookUps].flatMap((each) => each.steps));
  return [
    ...new Set([
      ...lookUps.flatMap(({ read }) => Object.keys(read)),
      ...steps.flatMap((step) => ("read" in step ? step.as : [])),
    ]),
  ];
}

interface Position {
  inLoop?: boolean;
  isCompared?: boolean;
}

class Review {
  readonly uses: ColumnUse[] = [];
  /** The names that earlier steps and look-ups have read values into. */
  private read = new Set<string>();
  private readonly surfaces: SurfaceReview;

  constructor(
    private readonly spec: Spec,
    private readonly placeOf: PlaceOf,
  ) {
    this.surfaces = new SurfaceReview(spec.open, spec.apps, (at, why) => this.refuse(at, why));
  }

  routine({ signIn, parts }: Routine): void {
    for (const { when, steps } of signIn) {
      this.checkTemplates(when, {});
      const at = when.image === undefined ? Object.values(when).join() : (when.name ?? "signIn");
      this.forbid(steps, ["save", "open"], at, "A sign-in");
      this.steps(steps, {});
      this.surfaces.surface = surfaceOfTarget(when);
      this.surfaces.targets([when], at);
      this.surfaces.steps(steps, at);
    }
    for (const [index, { name, lookUp, steps }] of parts.entries()) {
      const refuse = (why: string) => this.refuse(name, `The part "${name}" ${why}`);
      if (parts.findIndex((other) => other.name === name) !== index) refuse("has the name of another.");
      if (allSteps(steps).length > MAX_STEPS) refuse(`has over ${MAX_STEPS} steps, which is the limit.`);
      const saves = allSteps(steps).filter((step) => "save" in step);
      if (saves.some((save) => save !== steps.at(-1)))
        refuse('may have one "save", as its last step. Give each further save a part of its own.');
      if (!lookUp) this.requireFreshPage(steps, name);

      const before = new Set(this.read);
      if (lookUp) this.lookUp(lookUp, name);
      const found = new Set(this.read);
      // A part that saves runs only if its look-up found nothing, so its steps cannot use what the look-up reads. It
      // may be skipped, so later parts cannot use what its steps read.
      if (saves.length > 0) this.read = before;
      this.steps(steps, {});
      if (saves.length > 0) this.read = found;

      if (!lookUp) this.surfaces.resetToTaskOpen();
      this.surfaces.steps(steps, name);
      if (saves.length > 0 && !lookUp) this.requireChecks(parts.slice(0, index), refuse);
    }
    const fields = this.spec.output?.required;
    const unread = [fields]
      .flat()
      .find((field) => typeof field === "string" && !readNames(this.spec).includes(field));
    if (unread)
      throw new InputError(
        `The task's output requires ${JSON.stringify(unread)}, which its routine does not read.`,
      );
  }

  lookUp(lookUp: LookUp, owner: string): void {
    const { steps, where, expect, found, read, ...targets } = lookUp;
    this.forbid(steps, ["save", "upload"], owner, "A look-up");
    this.requireFreshPage(steps, owner);
    this.steps(steps, {});
    this.checkTemplates([targets, read], {});
    this.checkTemplates([where, expect, found], { isCompared: true });
    this.surfaces.lookUp(lookUp, owner);
    for (const name of Object.keys(read)) this.read.add(name);
  }

  private steps(steps: Step[], position: Position): void {
    for (const step of steps) {
      if ("each" in step) {
        if (!this.spec.table?.lines.length)
          this.refuse(
            step.each,
            '"each: lines" needs the columns of the lines, under "table: { lines }" in the task.',
          );
        this.steps(step.steps, { ...position, inLoop: true });
      } else if ("if" in step) {
        this.template(conditionTemplate(step.if), position, step.if);
        this.steps(step.steps, position);
      } else {
        const typed = "fill" in step ? step.with : "type" in step ? step.type : undefined;
        this.checkTemplates(step, position, typed);
        if ("open" in step) this.requireAllowed(step.open);
        if ("read" in step) this.read.add(step.as);
      }
    }
  }

  /** Checks every template in a value. Only the `typed` text may name a secret. */
  private checkTemplates(value: unknown, position: Position, typed?: string): void {
    if (typeof value === "object" && value !== null) {
      // Neither an image nor its name is a template, but the value that it is compared with is.
      if ("image" in value && typeof value.image === "string")
        return this.checkTemplates("is" in value && value.is, position, typed);
      for (const [name, inner] of Object.entries(value))
        if (name !== "match") this.checkTemplates(inner, position, typed);
    }
    if (typeof value !== "string") return;
    for (const secret of secretsIn(value)) {
      if (value !== typed) this.refuse(value, 'Only "fill" and "type" can take a secret.');
      if (!this.spec.secrets.includes(secret)) this.refuse(value, `Add "${secret}" to the task's "secrets".`);
    }
    this.template(value, position, value);
  }

  private template(template: string, { inLoop, isCompared = false }: Position, written: string): void {
    for (const [name = "", field] of this.variablesIn(template, written)) {
      if (name === "line" && (!inLoop || !field))
        this.refuse(written, 'A line\'s column is written as line.NAME, inside "each: lines".');
      if (this.read.has(name) || (name === "lines" && this.spec.table?.lines.length)) continue;
      const inLine = name === "line";
      const column = inLine ? (field ?? "") : name;
      const isDate = [...template.matchAll(/([\w-]+)\s*\|\s*date\b/g)].some(([, dated]) => dated === column);
      this.uses.push({ name: column, inLine, isCompared, isDate, place: this.placeOf(written) });
    }
  }

  private variablesIn(template: string, written: string): string[][] {
    try {
      return variablesIn(template);
    } catch (error) {
      return this.refuse(
        written,
        `The template is not valid: ${brief(messageOf(error).replace(/, line:\d.*/s, ""), 200)}.`,
      );
    }
  }

  private forbid(steps: Step[], verbs: string[], at: string, who: string): void {
    const verb = verbs.find((name) => allSteps(steps).some((step) => name in step));
    if (verb) this.refuse(at, `${who} cannot have the step "${verb}".`);
  }

  private requireChecks(earlier: Routine["parts"], refuse: (why: string) => never): void {
    const { checks } = this.spec;
    // A part that saves a file needs no look-up: it changes only ~/work, and those changes are discarded unless the row
    // succeeds. The app may turn out to be remote, which only a worker knows. A row without evidence then stops before
    // its steps.
    const savesFile = this.surfaces.surface !== "browser" && allowedHosts(this.spec).length === 0;
    if (savesFile && checks.every((check) => "look" in check)) return;
    if (!savesFile && !checks.some((check) => "http" in check || "lookUp" in check))
      refuse(
        'saves, so it needs a "lookUp", or the task an http or lookUp check. Otherwise nothing shows whether a row is there.',
      );
    if (earlier.some((part) => hasSave(part) && !part.lookUp))
      refuse('needs a "lookUp", since the task\'s checks can stand in for that of only one part.');
  }

  private requireFreshPage([first]: Step[], owner: string): void {
    if (!(first && "open" in first) && (this.spec.open ?? "browser") === "browser")
      this.refuse(
        owner,
        `The steps of "${owner}" must begin with "open", since the task opens no URL, file or app.`,
      );
  }

  private requireAllowed(url: string): void {
    const origin = literalOrigin(url);
    const { open = "" } = this.spec;
    // If the task's host comes from a cell, the allowed hosts depend on the row and cannot be checked here.
    if (!origin || (open.includes("{{") && !literalOrigin(open))) return;
    const allowed = allowedHosts({ ...this.spec, open: literalOrigin(open)?.href });
    if (!allowed.some((pattern) => matchesHost(pattern, origin.hostname, portOf(origin))))
      this.refuse(url, `The task may not reach ${origin.host}. Mend the URL, or add the host to "allow".`);
  }

  private refuse(at: string, why: string): never {
    throw new InputError(`${this.placeOf(at)}: ${why}`);
  }
}
