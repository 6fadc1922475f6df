// The commands that a row's machine gives, and the small questions that all of its decisions ask.
import type { AgentJob, RowPlan, RowState } from "./state.js";

/** The waits before each new try where the app is slow or overloaded. They add up to two minutes. */
export const BACKOFF_MS = [500, 1000, 2000, 4000, 8000, 15_000, 30_000, 60_000];

/** The names of the parts that the model would be doing. */
export function remainingParts({ plan, part }: RowState): string[] {
  return plan.parts.slice(part).flatMap(({ name, saves }) => (saves ? name : []));
}

export function partOf({ plan, part }: RowState): RowPlan["parts"][number] {
  return plan.parts[part] ?? { name: "", saves: false, hasLookUp: false };
}

export function lookUp(state: RowState, afterMs = 0): RowState {
  return { ...state, command: { do: "look_up", afterMs, aside: isAgentAtWork(state) || showsFault(state) } };
}

/** The page on which the model's routine stopped is what the model needs in order to mend it. */
function showsFault({ plan, routineFault, agent }: RowState): boolean {
  return Boolean(plan.learns) && routineFault !== undefined && agent === undefined;
}

/** The model has paused in the middle of the row, and its page is as it left it. */
export function isAgentAtWork({ agent, halt }: RowState): boolean {
  return !halt && (agent?.outcome.kind === "paused" || agent?.outcome.kind === "rejected");
}

export function canAgentGoOn({ plan, agent, halt }: RowState): boolean {
  const hasEnded = agent?.outcome.kind === "finished" || agent?.outcome.kind === "gave_up";
  return plan.hasModel && !plan.dryRun && !halt && !hasEnded;
}

export function runAgent(state: RowState, job: AgentJob, turnByTurn = false): RowState {
  return { ...state, command: { do: "run_agent", job, turnByTurn } };
}

/** The model's page goes with the desktop. */
export function defer(state: RowState, atLeastMs: number): RowState {
  const agent =
    state.agent && isAgentAtWork(state)
      ? { ...state.agent, outcome: { kind: "lost" } as const }
      : state.agent;
  return { ...state, agent, wasDeferred: true, command: { do: "defer", atLeastMs } };
}

/** Counts a try, and gives the wait before the next. There is none once the tries are used up, or the row is halted. */
export function counted(
  state: RowState,
  what: keyof RowState["tries"],
  waits: number[],
): [RowState, number | undefined] {
  const before = state.tries[what] ?? 0;
  return [
    { ...state, tries: { ...state.tries, [what]: before + 1 } },
    state.halt ? undefined : waits[before],
  ];
}

export function doubting(state: RowState, parts: string[]): RowState {
  return { ...state, inDoubt: [...new Set([...state.inDoubt, ...parts])] };
}

/** The reason that a person or the model gave comes before what followed from it. */
export function whyUndone({ halt, agent }: RowState, otherwise: string): string {
  return halt?.reason ?? (agent?.outcome.kind === "gave_up" ? agent.outcome.reason : otherwise);
}
