import { actionsOf, type Call } from "../../task/call.js";
import type { Event } from "../../task/log.js";
import { type SandboxContext, sessionOf } from "../context.js";
import { type Answer, failure, noteOf, success } from "./answer.js";
import { approvalStands, SCREEN_CHANGED } from "./approval.js";
import { awaitDownloads } from "./downloads.js";
import { readPage, runSteps, whereStepsStopped } from "./page.js";
import { perform, STALE } from "./perform.js";
import { heldNeed, release } from "./traffic.js";
import { callKey, decidedRequestsIn, type Turn } from "./turn.js";

const UNHEARD = "Not finished: a person has just sent you a message. Read it first.";

/** Answers one call. A call that had to wait runs again from the start, and then finds the decision in the log. */
export async function respond(
  context: SandboxContext,
  turn: Turn,
  call: Call,
  epoch: number,
): Promise<Answer> {
  const recent = call === turn.calls[turn.results.length] ? turn.recent : [];
  const delegated = recent.find((event) => event.kind === "delegated");
  if (delegated) return { kind: "result", failed: delegated.failed, parts: [...delegated.parts] };
  const released = await release(context, decidedRequestsIn(recent));
  if (released.failed) {
    const page =
      call.intent.kind === "run_steps" ? await whereStepsStopped(context, callKey(turn, call), epoch) : [];
    return { kind: "result", failed: true, parts: [...released.parts, ...page] };
  }
  // The page has its answer now, and the next call must not meet it half loaded.
  if (released.parts.length > 0) await context.sandbox.look("settled");

  const answer = await byIntent(context, turn, call, recent, epoch);
  return answer.kind === "result" ? { ...answer, parts: [...answer.parts, ...released.parts] } : answer;
}

async function byIntent(
  context: SandboxContext,
  turn: Turn,
  call: Call,
  recent: Event[],
  epoch: number,
): Promise<Answer> {
  const { log, sandbox } = context;
  const { intent } = call;
  const decidedRequests = decidedRequestsIn(recent);
  const stale = turn.events.some((event) => event.kind === "resume" && event.stale);
  const attempt = {
    key: callKey(turn, call),
    epoch,
    terms: sessionOf(log).start.terms,
    decidedRequests,
    stale,
  };

  switch (intent.kind) {
    case "invalid":
      return failure(intent.problem);

    case "save_progress":
      return success("Your notes are saved.");

    case "action":
      return perform(context, intent.action, attempt);

    case "read_page":
      return readPage(context, attempt);

    case "run_steps":
      return runSteps(context, intent.steps, attempt);

    case "try_routine":
      await sandbox.look("settled");
      return heldNeed(await sandbox.traffic()) ?? { kind: "delegated" };

    case "ask_human": {
      const decided = decidedRequests.find(({ request }) => request.kind === "question");
      if (!decided) return { kind: "person", request: "question", text: intent.question };
      if (decided.decision.verdict === "deny")
        return failure(`The person would not answer.${noteOf(decided)}`);
      return success(`The person answered: ${decided.decision.text}`);
    }

    case "request_approval": {
      const decided = decidedRequests.find(({ request }) => request.kind === "approval");
      if (!decided) return { kind: "person", request: "approval", text: intent.action };
      if (decided.decision.verdict === "deny") return failure(`A person denied this.${noteOf(decided)}`);
      const later = turn.calls.slice(turn.calls.indexOf(call) + 1);
      // If an earlier attempt has already run the next call, the screen is expected to have changed.
      const stands =
        (later[0] && (await sandbox.hasBegun(callKey(turn, later[0])))) ||
        (await approvalStands(context, decided, actionsOf(later)));
      return stands ? success(`A person approved this.${noteOf(decided)}`) : failure(SCREEN_CHANGED);
    }

    case "finish": {
      if (turn.events.some(({ kind }) => kind === "tell")) return failure(UNHEARD);
      if (stale) return failure(STALE);
      const failed = recent
        .flatMap((event) => (event.kind === "checks" ? event.checks : []))
        .filter((c) => !c.passed);
      if (failed.length > 0) {
        const details = failed.map(({ kind, detail }) => `- ${kind}: ${detail}`).join("\n");
        return failure(`The task is not done. These checks failed:\n${details}`);
      }
      // The reply's last click may still be on its way to a save, or to a request that must be held.
      await sandbox.look("settled");
      const blocker = heldNeed(await sandbox.traffic()) ?? (await awaitDownloads(sandbox));
      return blocker ?? { kind: "finish", finish: intent };
    }
  }
}
