import type { Done } from "../activities/turn/act.js";
import type { People } from "./people.js";
import type { TaskRun } from "./task-run.js";

/** Waits for a person while the task is at a limit. Each approval grants the same amount again. */
export async function stayWithinLimits(run: TaskRun, people: People): Promise<void> {
  const { status, allowance, plan } = run.state;
  const { turns, usd } = plan.limits;
  while (status.usage.usd >= allowance.usd) {
    const spent = `The task has spent $${status.usage.usd.toFixed(2)} of its $${Number(allowance.usd.toFixed(6))}.`;
    await people.askToGoOn("limit", `${spent} Approve to allow $${usd} more.`);
    run.limitRaised("usd");
  }
  if (status.turns >= allowance.turns) {
    await people.askToGoOn(
      "limit",
      `The task has used its ${allowance.turns} turns. Approve to allow ${turns} more.`,
    );
    run.limitRaised("turns");
  }
}

/** One repeat may be a reasonable retry, and a blinking caret makes an unchanged screen look like two screens. */
const MAX_REPEATS = 3;

/** Detects that the model keeps giving the same inputs without reaching a new screen. */
export class StuckDetector {
  private inputs?: string;
  private readonly screens = new Set<string>();
  private count = 0;

  /** Counts a turn, and says whether the task is stuck. Turns without input are ignored. */
  isStuck({ effect }: Done): boolean {
    if (!effect) return false;
    if (effect.inputs !== this.inputs) this.screens.clear();
    this.inputs = effect.inputs;
    this.count = this.screens.has(effect.screen) ? this.count + 1 : 0;
    this.screens.add(effect.screen);
    if (this.count < MAX_REPEATS) return false;
    this.count = 0;
    return true;
  }
}
