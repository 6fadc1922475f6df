import type { Checked } from "../../activities/checks.js";
import type { Loss } from "../../activities/turn/loss.js";
import { carryOut } from "../calls.js";
import { runChecks } from "../checks.js";
import type { People } from "../people.js";
import type { Run } from "../run.js";
import { STEPS } from "./replay.js";

/**
 * What a routine can do before the work, as long as the model has taken no turn: clear away what a mishap left of a
 * replay, and sign in. Returns the checks as they stand then.
 */
export async function getReady(run: Run, people: People, atStart: Checked): Promise<Checked | Loss> {
  const { routine, status } = run.state;
  if (!routine) return atStart;
  if (status.turns > 0) {
    // What the model did in an earlier session is out of sight.
    routine.mayReplay = false;
    return atStart;
  }
  routine.signedOut ||= atStart.signedOut;
  if (routine.stopped && routine.mayReplay) {
    const order = { signedOut: atStart.signedOut, epoch: run.state.epoch };
    routine.mayReplay = await run.atDesk("Go back to the start", (host, at) => host.rewind(at, order));
  }
  return atStart.signedOut ? signIn(run, people, atStart) : atStart;
}

async function signIn(run: Run, people: People, checked: Checked): Promise<Checked | Loss> {
  const { sessions } = run.state.status;
  if (!(await run.atDesk("Look for a sign-in", (host, at) => host.beginSignIn(at, sessions)))) return checked;
  const outcome = await carryOut(run, people, STEPS);
  // Signing in commits nothing.
  return outcome.kind === "lost" ? { ...outcome, doubt: undefined } : runChecks(run, { look: false });
}
