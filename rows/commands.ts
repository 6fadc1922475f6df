// The commands that a row's state machine gives, and the predicates that its decisions share.
import type { AgentJob, RowPlan, RowState } from "./state.js";

/** The waits before each new try where the app is slow or overloaded. They add up to two minutes. */
export const BACKOFF_MS = [500, 1000, 2000, 4000, 8000, 15_000, 30_000, 60_000];

/** The names of the parts that save, from the current part on. The model may do any of them. */
export function remainingParts({ plan, part }: RowState): string[] {
  return plan.parts.slice(part).flatMap(({ name, saves }) => (saves ? name : []));
}

export function currentPart({ plan, part }: RowState): RowPlan["parts"][number] {
  return plan.parts[part] ?? { name: "", saves: false, hasLookUp: false };
}

export function lookUp(state: RowState, afterMs = 0): RowState {
  return {
    ...state,
    command: { do: "look_up", afterMs, aside: isAgentAtWork(state) || mustKeepFailedPage(state) },
  };
}

/** Whether the page on which the model's routine failed must be kept, because the model needs it for the repair. */
function mustKeepFailedPage({ plan, routineFault, agent }: RowState): boolean {
  return Boolean(plan.learns) && routineFault !== undefined && agent === undefined;
}

/** Whether the model has paused in the middle of the row, with its page as it left it. */
export function isAgentAtWork({ agent, halt }: RowState): boolean {
  return !halt && (agent?.outcome.kind === "paused" || agent?.outcome.kind === "rejected");
}

export function canAgentContinue({ plan, agent, halt }: RowState): boolean {
  const hasEnded = agent?.outcome.kind === "finished" || agent?.outcome.kind === "gave_up";
  return plan.hasModel && !plan.dryRun && !halt && !hasEnded;
}

export function runAgent(state: RowState, job: AgentJob, turnByTurn = false): RowState {
  return { ...state, command: { do: "run_agent", job, turnByTurn } };
}

/** Gives up the desktop for a while. The model's page is lost with it, so work in progress is marked as lost. */
export function defer(state: RowState, atLeastMs: number): RowState {
  const agent =
    state.agent && isAgentAtWork(state)
      ? { ...state.agent, outcome: { kind: "lost" } as const }
      : state.agent;
  return { ...state, agent, wasDeferred: true, command: { do: "defer", atLeastMs } };
}

/**
 * Counts a try and returns the wait before the next one, or undefined once the tries are used up or the row is halted.
 */
export function countTry(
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

export function markInDoubt(state: RowState, parts: string[]): RowState {
  return { ...state, inDoubt: [...new Set([...state.inDoubt, ...parts])] };
}

/** Why the row is not done. A reason that a person or the model gave takes precedence over `otherwise`. */
export function whyNotDone({ halt, agent }: RowState, otherwise: string): string {
  return halt?.reason ?? (agent?.outcome.kind === "gave_up" ? agent.outcome.reason : otherwise);
}
