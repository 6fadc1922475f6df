import { cancellationSignal } from "@temporalio/activity";
import { toDisplay, toView } from "../../conversation/coordinates.js";
import { type Action, describeAction } from "../../task/action.js";
import { needsApproval } from "../../task/rules.js";
import type { SessionConfig } from "../../task/session-config.js";
import type { SandboxContext } from "../context.js";
import { isHeldInput } from "../held.js";
import { encode, encodeAhead, show } from "../screenshots.js";
import { type Answer, failure, noteOf, success } from "./answer.js";
import { approvalStands, markFor, SCREEN_CHANGED } from "./approval.js";
import { heldNeed } from "./traffic.js";
import type { DecidedRequest } from "./turn.js";

const IN_DOUBT =
  "This action was interrupted and may be partly done. It will not be run again. Look at the screen before you go on.";
export const STALE =
  "Not executed: the task was paused and the screen may have changed. Look at it before you go on.";

export interface Attempt {
  key: string;
  epoch: number;
  terms: SessionConfig;
  /** What people decided while this call waited. */
  decidedRequests: DecidedRequest[];
  /** The model chose this action for a screen that may be gone. */
  stale: boolean;
}

/** Runs one action at most once, if the task's rules and any approval that it needs allow it. */
export async function perform(context: SandboxContext, action: Action, attempt: Attempt): Promise<Answer> {
  const { log, sandbox } = context;
  const { key, epoch, terms: config } = attempt;
  const native = toDisplay(action, config);

  // An earlier attempt may have run the call, and so changed the screen that the objection is about.
  const objection = await objectionTo(context, action, attempt);
  if (objection && !(await sandbox.hasBegun(key))) return objection;

  const ahead = action.action === "screenshot" ? await encodeAhead(sandbox, config) : undefined;
  const outcome = await sandbox.run({ key, epoch, action: native }, cancellationSignal());
  switch (outcome.kind) {
    case "halted":
      return { kind: "resume" };
    case "blocked":
      return heldNeed(await sandbox.traffic()) ?? perform(context, action, attempt);
    case "in_doubt":
      return failure(IN_DOUBT);
    case "done":
      break;
  }
  if (outcome.failed) return failure(outcome.text);
  if (outcome.pointer) {
    const [x, y] = toView(outcome.pointer, config);
    return success(`X=${x}, Y=${y}`);
  }
  if (!outcome.frame) return success(outcome.text || "OK");

  // A frame that was taken while a request was held shows the page before its answer.
  const frame = attempt.decidedRequests.some(({ held }) => held)
    ? await sandbox.look("settled")
    : outcome.frame;
  const region = native.action === "zoom" ? native.region : undefined;
  return success(...show(log, await (ahead?.(frame) ?? encode(frame, config, region)), frame));
}

async function objectionTo(
  context: SandboxContext,
  action: Action,
  { decidedRequests, stale, terms: config }: Attempt,
): Promise<Answer | undefined> {
  const { spec, sandbox } = context;
  const decided = decidedRequests.find(({ request }) => request.kind === "action");
  if (decided?.decision.verdict === "deny") return failure(`A person denied this action.${noteOf(decided)}`);
  if (decided)
    return (await approvalStands(context, decided, [action])) ? undefined : failure(SCREEN_CHANGED);
  if (stale) return failure(STALE);

  const title = async () => (await sandbox.focus()).window.title;
  if (!(await needsApproval(spec.approve.actions, action, title)) && !(await isHeldInput(context, action)))
    return undefined;
  const { window, pointer } = await sandbox.focus();
  return {
    kind: "person",
    request: "action",
    text: `${describeAction(action)} in ${JSON.stringify(window.title)}`,
    mark: markFor(toDisplay(action, config), pointer),
  };
}
