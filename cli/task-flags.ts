import { existsSync, statSync } from "node:fs";
import { readTaskFile } from "../client/task-file.js";
import type { TableOptions } from "../task/batch.js";
import { didYouMean, InputError } from "../task/errors.js";
import { inputsFrom } from "../task/parse.js";
import { EFFORTS, type TaskFile } from "../task/spec.js";

/** The flags that stand for fields of the task file. */
export interface TaskFlags {
  open?: string;
  file?: string[];
  allow?: string[];
  approve?: string[];
  tool?: string[];
  secret?: string[];
  check?: string[];
  profile?: string;
  model?: string;
  effort?: string;
  display?: string;
  turns?: string;
  usd?: string;
}

/** The task that a goal or a task file stands for. A flag replaces a single value and adds to a list. */
export async function taskFrom(goalOrFile: string, flags: TaskFlags): Promise<TaskFile> {
  const task: TaskFile = namesFile(goalOrFile) ? await readTaskFile(goalOrFile) : { goal: goalOrFile };
  return {
    ...task,
    open: flags.open ?? task.open,
    files: joined(task.files, flags.file),
    allow: joined(task.allow, flags.allow),
    approve: flags.approve
      ? { ...task.approve, requests: joined(task.approve?.requests, flags.approve) }
      : task.approve,
    tools: joined(
      task.tools,
      flags.tool?.map((tool) => choice("--tool", tool, ["bash", "editor"])),
    ),
    secrets: joined(task.secrets, flags.secret),
    checks: joined(
      task.checks,
      flags.check?.map((run) => ({ run })),
    ),
    profile: flags.profile ?? task.profile,
    model: flags.model ?? task.model,
    effort: flags.effort === undefined ? task.effort : choice("--effort", flags.effort, EFFORTS),
    display: flags.display ?? task.display,
    limits: {
      ...task.limits,
      ...(flags.turns !== undefined && { turns: amount("--turns", flags.turns) }),
      ...(flags.usd !== undefined && { usd: amount("--usd", flags.usd) }),
    },
  };
}

/** The flags that say how a table is read and run. */
export interface TableFlags
  extends Pick<
    TableOptions,
    "key" | "encoding" | "sheet" | "retryFailed" | "again" | "redo" | "routine" | "dryRun" | "allowTwins"
  > {
  limit?: string;
  parallel?: string;
  usd?: string;
  input?: string[];
}

export function tableOptionsFrom(flags: TableFlags): TableOptions {
  const {
    key,
    encoding,
    sheet,
    retryFailed,
    again,
    redo,
    routine,
    dryRun,
    allowTwins,
    limit,
    parallel,
    usd,
  } = flags;
  return {
    key,
    encoding,
    sheet,
    retryFailed,
    again,
    redo,
    routine,
    dryRun,
    allowTwins,
    limit: limit === undefined ? undefined : amount("--limit", limit),
    inputs: inputsFrom(flags.input),
    parallel: parallel === undefined ? undefined : amount("--parallel", parallel),
    usd: usd === undefined ? undefined : amount("--usd", usd),
  };
}

/** Whether a text looks like a file's name. A mistyped name must not be sent to the model as a goal. */
export function namesFile(text: string): boolean {
  if (existsSync(text) && statSync(text).isFile()) return true;
  if (/^[a-z]+:\/\//i.test(text)) return false;
  const oneWord = /^\S*(\/\S*|\.[a-z]{2,5})$/i;
  const pathWithSpaces = /^[^\s/]*\/.*\.(ya?ml|json)$/i;
  return oneWord.test(text) || pathWithSpaces.test(text);
}

function joined<T>(own: T | T[] | undefined, more: T[] = []): T[] {
  return [...(Array.isArray(own) ? own : own === undefined ? [] : [own]), ...more];
}

function choice<const T extends string>(flag: string, given: string, choices: readonly T[]): T {
  const chosen = choices.find((each) => each === given);
  if (chosen) return chosen;
  throw new InputError(`${flag} takes ${choices.join(", ")}, not "${given}".${didYouMean(given, choices)}`);
}

export function amount(flag: string, given: string): number {
  if (/^\d*\.?\d+$/.test(given) && Number(given) > 0) return Number(given);
  throw new InputError(`${flag} takes a number above 0, not "${given}".`);
}
