import { activityInfo } from "@temporalio/activity";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { type Call, callMayCommit, describeCall, givesInput } from "../../task/call.js";
import { brief } from "../../task/text.js";
import { callKey, type Turn } from "./turn.js";

/** Calls that may have run, wholly or in part, on a desktop that is gone. */
export interface Doubt {
  calls: string;
  /** One of them could have saved or sent something. */
  mayCommit: boolean;
  /** A person has said how to go on. */
  settled?: boolean;
}

/** A sandbox is gone. */
export interface Loss {
  kind: "lost";
  why: string;
  /** Its host is gone too. */
  host?: boolean;
  doubt?: Doubt;
}

/**
 * Which of the calls without a result may have reached a lost desktop. The journal says. Where that is gone too,
 * it is the `current` call, or any of them if an earlier attempt may have come further.
 */
export async function doubtAbout(
  sandbox: Sandbox,
  turn: Turn,
  unanswered: Call[],
  current: Call | undefined,
): Promise<Doubt | undefined> {
  const doubtful: Call[] = [];
  for (const call of unanswered) {
    if (!givesInput(call)) continue;
    const withoutJournal = () => call === current || activityInfo().attempt > 1;
    if (await sandbox.hasBegun(callKey(turn, call)).catch(withoutJournal)) doubtful.push(call);
  }
  if (doubtful.length === 0) return undefined;
  return {
    calls: brief(doubtful.map((call) => brief(describeCall(call))).join(", "), 1000),
    mayCommit: doubtful.some(callMayCommit),
  };
}
