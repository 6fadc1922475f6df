// A scripted model's calls for routines, and a person who decides by a rule.
import { stringify } from "yaml";
import type { Batch, Request } from "../../client/index.js";
import { finish, type Script, type View } from "../../demo/scripted-model/index.js";
import { hasEnded } from "../../task/status.js";
import { rowsOf } from "../batch/office.js";
import { eventually } from "../support/eventually.js";
import { SIGN_IN } from "./ledger.js";

export const readPage = () => ({ tool: "read_page", input: {} });
export const runSteps = (...steps: object[]) => ({ tool: "run_steps", input: { steps } });
export const tryRoutine = (parts: object[] | undefined, save = true) => ({
  tool: "try_routine",
  input: { routine: parts && stringify({ signIn: [SIGN_IN], parts }), save },
});

/** Hands these parts in, and finishes. It gives up where they fail. */
export const teacher =
  (...parts: object[]): Script =>
  ({ turn, results }) =>
    turn === 1 ? [tryRoutine(parts), finish()] : finish(results[0]!.text, { success: false });

/** Plays one reply a turn, and keeps what came back for each. */
export function playing(...turns) {
  const heard: View["history"] = [];
  const script: Script = ({ turn, history }) => {
    heard.splice(0, heard.length, ...history);
    return turns[turn - 1] ?? finish("Out of ideas.", { success: false });
  };
  return { script, heard };
}

type Verdict = "approve" | "always" | "deny";

/** Allows for good what is no save of the ledger's, and approves the rest. */
export const sensibly = ({ always, text }: Request): Verdict =>
  always && /\/(login|redraw)/.test(text) ? "always" : "approve";

/** Decides each of a batch's requests until it has ended or paused. */
export async function oversee(
  batch: Batch,
  decide: (request: Request) => Verdict | Promise<Verdict> = sensibly,
  limitMs = 150_000,
) {
  const asked: Request[] = [];
  for (;;) {
    const status = await eventually(async () => {
      const now = await batch.status();
      const isNew = now.pending && !asked.some(({ id }) => id === now.pending!.id);
      if (!isNew && !hasEnded(now.state) && now.state !== "paused")
        throw new Error(`The batch is still running: ${JSON.stringify(now)}`);
      return now;
    }, limitMs);
    const { pending } = status;
    if (!pending) {
      const rows = await rowsOf(batch);
      return {
        status,
        rows,
        asked,
        kinds: asked.map(({ kind }) => kind),
        by: rows.map((row) => row.by ?? row.state).join(" "),
      };
    }
    asked.push(pending);
    const verdict = await decide(pending);
    await (verdict === "deny"
      ? batch.deny(pending.id)
      : batch.approve(pending.id, { always: verdict === "always" }));
  }
}
