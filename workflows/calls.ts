import type { Acted, Done } from "../activities/turn/act.js";
import type { Loss } from "../activities/turn/loss.js";
import type { ReplySummary } from "../activities/turn/think.js";
import { brief, firstLine } from "../task/text.js";
import { hostIsLost, WAIT_ON_CANCEL } from "./activities.js";
import { verify } from "./checks.js";
import { asLoss, HOST_LOST } from "./desktop.js";
import type { People } from "./people.js";
import { type Delegated, FINISHED, taskFailure } from "./state.js";
import type { TaskRun } from "./task-run.js";

type Calls = Pick<Extract<ReplySummary, { kind: "calls" }>, "summary" | "mayCommit">;

type Outcome = Done | Loss | typeof FINISHED | Delegated;

/** Carries out all of a reply's calls. If the desktop is lost meanwhile, says which of them may have taken effect. */
export async function carryOut(run: TaskRun, people: People, calls: Calls): Promise<Outcome> {
  const approved: string[] = [];
  const outcome = await actUntilDone(run, people, calls, approved).catch(asLoss);
  if (outcome.kind !== "lost" || approved.length === 0) return outcome;
  // The results that would have told the model what became of these requests are lost with the desktop.
  const doubted = outcome.doubt ? [...approved, outcome.doubt.calls] : approved;
  return { ...outcome, doubt: { calls: brief(doubted.join(", "), 2000), mayCommit: true } };
}

/** Runs `act` again after each thing that only the workflow can do. Collects approved held requests in `approved`. */
async function actUntilDone(
  run: TaskRun,
  people: People,
  calls: Calls,
  approved: string[],
): Promise<Outcome> {
  for (;;) {
    await people.whilePaused();
    const acted = await act(run, calls);
    switch (acted.kind) {
      case "done":
      case "lost":
      case "delegated":
        return acted;
      case "damaged":
        throw taskFailure(acted.why);
      case "resume":
        break;
      case "person": {
        const { kind: _, request: kind, ...question } = acted;
        const { verdict, always } = await people.ask({ kind, ...question });
        if (acted.held && verdict === "approve" && !always)
          approved.push(`the approved request ${firstLine(acted.text)}`);
        break;
      }
      case "finish":
        if (await verify(run, acted.finish)) return FINISHED;
        break;
    }
  }
}

async function act(run: TaskRun, { summary, mayCommit }: Calls): Promise<Acted> {
  const { epoch } = run.state;
  try {
    return await run.whileActing(() =>
      run.appendOnHost(summary, (host, at) => host.act(at, { epoch }), WAIT_ON_CANCEL),
    );
  } catch (error) {
    if (!hostIsLost(error)) throw error;
    return { ...HOST_LOST, doubt: { calls: summary, mayCommit } };
  }
}
