import type { BetaToolUseBlock } from "@anthropic-ai/sdk/resources/beta/messages/messages";
import { z } from "zod";
import { type Action, CLICKS, Edit, Member, type Size } from "../task/action.js";
import type { Call, Intent } from "../task/call.js";
import type { SessionConfig } from "../task/session-config.js";
import { brief } from "../task/text.js";
import { outputProblem, sizeProblem } from "./output.js";
import { EDITOR, INPUTS, TOOLSET } from "./tools.js";

const STEPS_BYTES = 256 * 1024;

type Input = Record<string, unknown>;

/** A call that must not run. The message tells the model what is allowed. */
class InvalidCall extends Error {}

/** What a `tool_use` block asks for. Whatever the block holds, this returns a call. */
export function readCall(block: BetaToolUseBlock, config: SessionConfig): Call {
  const { id, name, toolset_name: toolset } = block;
  const call = { id, name, ...(typeof toolset === "string" && { toolset }) };
  try {
    return { ...call, intent: readIntent(call, withoutNulls(block.input), config) };
  } catch (error) {
    if (!(error instanceof InvalidCall)) throw error;
    return { ...call, intent: { kind: "invalid", problem: `${error.message} Nothing was done.` } };
  }
}

/**
 * The result of a call that follows a failed one in the same reply. For computer actions, models are trained on these
 * exact words.
 */
export function notExecuted({ name, toolset }: Call): string {
  return (toolset ?? name) === "computer"
    ? "Not executed: an earlier computer action in this turn failed."
    : "Not executed: an earlier call in this turn failed.";
}

const TOOLS: Record<string, (input: Input, config: SessionConfig) => Intent> = {
  finish: readFinish,
  request_approval: (input) => ({ kind: "request_approval", ...parse(INPUTS.request_approval, input) }),
  ask_human: (input) => ({ kind: "ask_human", ...parse(INPUTS.ask_human, input) }),
  save_progress: (input) => ({ kind: "save_progress", ...parse(INPUTS.save_progress, input) }),
  read_page: () => ({ kind: "read_page" }),
  run_steps: (input) => ({ kind: "run_steps", steps: readSteps(input) }),
  try_routine: ({ routine, ...input }) => ({
    kind: "try_routine",
    // A routine given as an object is stringified, since JSON is valid YAML.
    ...parse(INPUTS.try_routine, {
      ...input,
      routine: typeof routine === "object" ? JSON.stringify(routine) : routine,
    }),
  }),
  open: (input) => act({ action: "open", ...parse(INPUTS.open, input) }),
  bash: (input) =>
    input.restart === true
      ? act({ action: "bash_restart" })
      : act({ action: "bash", ...parse(z.object({ command: z.string() }), input) }),
  [EDITOR]: (input) => act({ action: "edit", edit: parse(Edit, input) }),
};

function readIntent({ name, toolset }: Omit<Call, "intent">, input: Input, config: SessionConfig): Intent {
  const isToolset = config.computer === TOOLSET;
  if (isToolset && toolset === "computer") return readMember(name, input, config);
  if (!isToolset && toolset === undefined && name === "computer") return readOlderCall(input, config);
  const read = toolset === undefined && config.tools.includes(name) ? TOOLS[name] : undefined;
  if (read) return read(input, config);

  // save_progress is not mentioned, since the model would take that as a request for notes.
  const others = config.tools.filter((tool) => tool !== "save_progress").join(", ");
  const computer = isToolset ? "a member of the computer toolset by its own name" : "computer with an action";
  const where = toolset === undefined ? "" : ` in a toolset ${quote(toolset)}`;
  throw new InvalidCall(
    `There is no tool ${quote(name)}${where}. Call ${computer} (${config.members.join(", ")}), or one of: ${others}.`,
  );
}

/** The older versions name the member in `action`, and a click's held keys in either `text` or `key`. */
function readOlderCall({ action, ...input }: Input, config: SessionConfig): Intent {
  const { key, ...rest } = input;
  const holdsKeys = key !== undefined && !("text" in input) && CLICKS.some((click) => click === action);
  return readMember(
    typeof action === "string" ? action : "",
    holdsKeys ? { ...rest, text: key } : input,
    config,
  );
}

function readMember(name: string, input: Input, { members, view }: SessionConfig): Intent {
  const schema = Member.options.find((member) => member.shape.action.safeParse(name).success);
  if (!schema || !members.includes(name)) {
    throw new InvalidCall(`The action ${quote(name)} is not available. These are: ${members.join(", ")}.`);
  }
  // Unknown fields are refused, not ignored: a click with `x` and `y` would land wherever the pointer is.
  const fields = Object.keys(schema.shape).filter((field) => field !== "action");
  const unknownField = Object.keys(input).find((field) => !fields.includes(field));
  if (unknownField !== undefined) {
    throw new InvalidCall(
      `${name} has no field ${quote(unknownField)}. It takes: ${fields.join(", ") || "none"}.`,
    );
  }
  const hint = ["coordinate", "region"].some((field) => field in input) ? ` ${bounds(view)}` : "";
  const member = parse(Member, { ...input, action: name }, hint);
  checkCoordinates(member, view);
  return act(member);
}

function checkCoordinates(member: Member, view: Size): void {
  const points = [
    "start_coordinate" in member ? member.start_coordinate : undefined,
    "coordinate" in member ? member.coordinate : undefined,
  ];
  const outside = points.find((point) => point && (point[0] >= view.width || point[1] >= view.height));
  if (outside) throw new InvalidCall(`[${outside.join(", ")}] is off the screen. ${bounds(view)}`);
  if (member.action !== "zoom") return;
  const [left, top, right, bottom] = member.region;
  if (left >= right || top >= bottom || right > view.width || bottom > view.height) {
    throw new InvalidCall(
      `region must be [x0, y0, x1, y1] with x0 < x1 <= ${view.width} and y0 < y1 <= ${view.height}.`,
    );
  }
}

function bounds({ width, height }: Size): string {
  return `The screen is ${width}x${height}: x is a whole number from 0 to ${width - 1}, and y from 0 to ${height - 1}.`;
}

/** The steps are validated only when they run, since that needs the screen. A nested list is flattened. */
function readSteps({ steps }: Input) {
  const excess = sizeProblem(steps ?? null, STEPS_BYTES);
  if (excess) throw new InvalidCall(`steps ${excess}.`);
  return parse(
    z.json(),
    parse(INPUTS.run_steps, { steps: Array.isArray(steps) ? steps.flat() : steps }).steps,
  );
}

function readFinish(input: Input, config: SessionConfig): Intent {
  const { output, ...verdict } = parse(INPUTS.finish, input);
  // A failed task need not give an output.
  const problem = (verdict.success || output !== undefined) && outputProblem(output ?? null, config.output);
  if (problem) throw new InvalidCall(`${problem}.`);
  return { kind: "finish", ...verdict, ...(output !== undefined && { output: parse(z.json(), output) }) };
}

function act(action: Action): Intent {
  return { kind: "action", action };
}

function parse<T>(schema: z.ZodType<T>, input: unknown, hint = ""): T {
  const { success, data, error } = schema.safeParse(input);
  if (success) return data;
  const problems = error.issues.map(({ path, message }) => `${path.join(".") || "input"}: ${message}.`);
  throw new InvalidCall(`${brief(problems.join(" "), 1000)}${hint}`);
}

/** The API lets an optional field be null. */
function withoutNulls(input: unknown): Input {
  const fields = Object.entries(parse(z.record(z.string(), z.unknown()), input));
  return Object.fromEntries(fields.filter(([, value]) => value !== null));
}

function quote(word: string): string {
  return JSON.stringify(brief(word));
}
