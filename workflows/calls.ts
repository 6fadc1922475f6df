import { ActivityCancellationType } from "@temporalio/workflow";
import type { Acted, Done, Loss } from "../activities/turn/act.js";
import type { Thought } from "../activities/turn/think.js";
import { hostIsLost } from "./activities.js";
import { verify } from "./checks.js";
import { HOST_LOST } from "./desktop.js";
import type { People } from "./people.js";
import type { Run } from "./run.js";
import { FINISHED } from "./state.js";

type Calls = Pick<Extract<Thought, { kind: "calls" }>, "summary" | "mayCommit">;

/** Sees a reply's calls through. That takes one activity, and another after each thing that only the workflow can do. */
export async function carryOut(
  run: Run,
  people: People,
  calls: Calls,
): Promise<Done | Loss | typeof FINISHED> {
  for (;;) {
    await people.whilePaused();
    const acted = await act(run, calls);
    switch (acted.kind) {
      case "done":
      case "lost":
        return acted;
      case "resume":
        break;
      case "person":
        await people.ask(acted.request, acted.text, acted.held);
        break;
      case "finish":
        if (await verify(run, acted.finish)) return FINISHED;
        break;
    }
  }
}

async function act(run: Run, { summary, mayCommit }: Calls): Promise<Acted> {
  const { epoch } = run.state;
  run.acting = true;
  try {
    return await run.atDesk(summary, (host, at) => host.act(at, { epoch }), {
      // A cancelled batch still reports which of its calls ran.
      cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    });
  } catch (error) {
    if (!hostIsLost(error)) throw error;
    return { ...HOST_LOST, doubt: { calls: summary, mayCommit } };
  } finally {
    run.acting = false;
  }
}
