// The model's tools for web pages: `read_page` and `run_steps`.
import { cancellationSignal } from "@temporalio/activity";
import { namedCrops } from "../../routines/crops.js";
import { StepsStopped } from "../../routines/failure.js";
import { SandboxLost } from "../../sandbox/sandbox.js";
import { InputError } from "../../task/errors.js";
import { type Entry, type LoggedStep, type Part, textPart } from "../../task/log.js";
import { Steps } from "../../task/routine.js";
import { count } from "../../task/text.js";
import type { SandboxContext } from "../context.js";
import { GuardedDriver, Suspended } from "../steps.js";
import { readWritten } from "../written.js";
import { type Answer, failure, needFor, success } from "./answer.js";
import { type Attempt, STALE } from "./perform.js";
import { heldNeed } from "./traffic.js";

const NO_PAGE = "The browser is not the window in front, so there is no page to read.";

/** Fewer repeated lines than this are kept, since the note that replaces them would save too little. */
const SHORTEST_OMISSION = 4;

export async function readPage(context: SandboxContext, attempt: Attempt): Promise<Answer> {
  return withDriver(context, attempt, async (driver) => {
    const outline = await outlineOf(context, driver);
    return outline === undefined ? failure(NO_PAGE) : success(outline);
  });
}

export async function runSteps(context: SandboxContext, written: unknown, attempt: Attempt): Promise<Answer> {
  const { log, sandbox } = context;
  const { key, epoch, stale } = attempt;
  if (stale && !(await sandbox.hasBegun(key))) return failure(STALE);
  const steps = await readWritten(context, Steps, "list of steps", written).catch((error: unknown) => {
    if (error instanceof InputError) return error;
    throw error;
  });
  if (steps instanceof InputError) return failure(`${steps.message} Nothing was done.`);

  // The steps have keys of their own. This empty action records in the journal that the call as a whole has begun.
  const begun = await sandbox.run(
    { key, epoch, action: { action: "wait", duration: 0 } },
    cancellationSignal(),
  );
  if (begun.kind === "halted") return { kind: "resume" };
  if (begun.kind === "blocked")
    return heldNeed(await sandbox.traffic()) ?? runSteps(context, written, attempt);

  return withDriver(context, attempt, async (driver) => {
    const crops = namedCrops(steps);
    if (crops.length > 0) driver.crops = Object.fromEntries(crops);
    const interpreter = driver.interpreterFor(log.origin);
    let done = 0;
    let stop: string | undefined;
    try {
      for (; done < steps.length; done++) await interpreter.run(steps.slice(done, done + 1));
    } catch (error) {
      if (!(error instanceof StepsStopped)) throw error;
      stop = `Step ${done + 1} of ${steps.length} failed, and those before it were done: ${error.message}`;
    }
    const outline = await outlineOf(context, driver);
    const text = [
      stop ?? `${count(done, "step")} done.`,
      ...Object.entries(interpreter.read).map(([name, value]) => `${name} = ${JSON.stringify(value)}`),
      ...(outline === undefined ? [] : [withoutRepeats(outline, log.entries)]),
    ].join("\n");
    return stop ? failure(text) : success(text);
  });
}

/** What the model needs in order to go on after a held request has ended its steps. */
export async function whereStepsStopped(
  context: SandboxContext,
  key: string,
  epoch: number,
): Promise<Part[]> {
  const page = await pageNow(context, `${key}:page`, epoch);
  const last = stepsLogged(context, key).at(-1);
  const lines = [
    last && `The steps stopped after: ${last.text}`,
    page && withoutRepeats(page, context.log.entries),
  ];
  return lines.flatMap((line) => (line ? textPart(line) : []));
}

/** Undefined where something keeps the page from being read. The model can then ask for it itself. */
export async function pageNow(
  context: SandboxContext,
  name: string,
  epoch: number,
): Promise<string | undefined> {
  const driver = new GuardedDriver(context, { name, epoch, logged: 0, halted: false }, "model");
  return outlineOf(context, driver).catch((error: unknown) => {
    if (error instanceof Suspended || error instanceof SandboxLost) return undefined;
    throw error;
  });
}

/** Undefined where another window is in front. */
async function outlineOf(
  { log, sandbox }: SandboxContext,
  driver: GuardedDriver,
): Promise<string | undefined> {
  if ((await sandbox.focus()).window.app !== "browser") return undefined;
  try {
    return (await driver.interpreterFor(log.origin).perform({ do: "outline" })).outline;
  } catch (error) {
    if (error instanceof StepsStopped) return `The page could not be read: ${error.message}`;
    throw error;
  }
}

/** Leaves out lines that this session has already seen, such as an app's menus, since each later turn pays for them. */
export function withoutRepeats(
  outline: string,
  entries: readonly Entry[],
  { keepsValues = false } = {},
): string {
  const parts = entries.flatMap(({ event }) => {
    if (event.kind === "results") return event.results.flatMap((result) => result.parts);
    return event.kind === "notice" ? event.parts : [];
  });
  const shown = new Set(parts.flatMap((part) => (part.type === "text" ? part.text.split("\n") : [])));
  const [title = "", ...lines] = outline.split("\n");
  const isKept = (line: string) => / table of \d+ /.test(line) || (keepsValues && line.includes(' = "'));
  const kept = [title];
  let run: string[] = [];
  for (const line of [...lines, undefined]) {
    if (line !== undefined && shown.has(line) && !isKept(line)) {
      run.push(line);
      continue;
    }
    kept.push(
      ...(run.length < SHORTEST_OMISSION
        ? run
        : [...run.slice(0, 1), `(${run.length - 1} more lines, as before)`]),
    );
    kept.push(...(line === undefined ? [] : [line]));
    run = [];
  }
  return kept.join("\n");
}

async function withDriver(
  context: SandboxContext,
  { key, epoch, stale }: Attempt,
  work: (driver: GuardedDriver) => Promise<Answer>,
): Promise<Answer> {
  const params = { name: key, epoch, logged: stepsLogged(context, key).length, halted: stale };
  const driver = new GuardedDriver(context, params, "model");
  try {
    return await work(driver);
  } catch (error) {
    if (!(error instanceof Suspended)) throw error;
    return error.need.kind === "resume" ? { kind: "resume" } : needFor(error.need.question);
  } finally {
    await driver.log("The model's steps");
  }
}

function stepsLogged({ log }: SandboxContext, key: string): LoggedStep[] {
  return log.entries.flatMap(({ event }) =>
    event.kind === "steps" && event.call === key ? event.steps : [],
  );
}
