import { cancellationSignal } from "@temporalio/activity";
import { toDisplay, toView } from "../../conversation/coordinates.js";
import { type Action, describeAction } from "../../task/action.js";
import { needsApproval } from "../../task/rules.js";
import type { Terms } from "../../task/terms.js";
import { isHeldInput } from "../held.js";
import { encode, encodeAhead, show } from "../screenshots.js";
import type { Desk } from "../step.js";
import { type Answer, failure, noteOf, success } from "./answer.js";
import { approvalStands, markFor, SCREEN_CHANGED } from "./approval.js";
import { heldNeed } from "./traffic.js";
import type { Ruling } from "./turn.js";

const IN_DOUBT =
  "This action was interrupted and may be partly done. It will not be run again. Look at the screen before you go on.";
export const STALE =
  "Not executed: the task was paused and the screen may have changed. Look at it before you go on.";

export interface Attempt {
  key: string;
  epoch: number;
  terms: Terms;
  /** What people decided while this call waited. */
  rulings: Ruling[];
  /** The model chose this action for a screen that may be gone. */
  stale: boolean;
}

/** Runs one action, at most once, if the task's rules and its people let it. */
export async function perform(desk: Desk, action: Action, attempt: Attempt): Promise<Answer> {
  const { log, sandbox } = desk;
  const { key, epoch, terms } = attempt;
  const native = toDisplay(action, terms);

  // An earlier attempt may have run the call, and so changed the screen that the objection is about.
  const objection = await objectionTo(desk, action, attempt);
  if (objection && !(await sandbox.hasBegun(key))) return objection;

  const ahead = action.action === "screenshot" ? await encodeAhead(sandbox, terms) : undefined;
  const outcome = await sandbox.run({ key, epoch, action: native }, cancellationSignal());
  switch (outcome.kind) {
    case "halted":
      return { kind: "resume" };
    case "blocked":
      return heldNeed(await sandbox.traffic()) ?? perform(desk, action, attempt);
    case "in_doubt":
      return failure(IN_DOUBT);
    case "done":
      break;
  }
  if (outcome.failed) return failure(outcome.text);
  if (outcome.pointer) {
    const [x, y] = toView(outcome.pointer, terms);
    return success(`X=${x}, Y=${y}`);
  }
  if (!outcome.frame) return success(outcome.text || "OK");

  // A frame that was taken while a request was held shows the page before its answer.
  const frame = attempt.rulings.some(({ held }) => held) ? await sandbox.look("settled") : outcome.frame;
  const region = native.action === "zoom" ? native.region : undefined;
  return success(...show(log, await (ahead?.(frame) ?? encode(frame, terms, region)), frame));
}

async function objectionTo(
  desk: Desk,
  action: Action,
  { rulings, stale, terms }: Attempt,
): Promise<Answer | undefined> {
  const { spec, sandbox } = desk;
  const ruling = rulings.find(({ request }) => request.kind === "action");
  if (ruling?.decision.verdict === "deny") return failure(`A person denied this action.${noteOf(ruling)}`);
  if (ruling) return (await approvalStands(desk, ruling, [action])) ? undefined : failure(SCREEN_CHANGED);
  if (stale) return failure(STALE);

  const title = async () => (await sandbox.focus()).window.title;
  if (!(await needsApproval(spec.approve.actions, action, title)) && !(await isHeldInput(desk, action)))
    return undefined;
  const { window, pointer } = await sandbox.focus();
  return {
    kind: "person",
    request: "action",
    text: `${describeAction(action)} in ${JSON.stringify(window.title)}`,
    mark: markFor(toDisplay(action, terms), pointer),
  };
}
