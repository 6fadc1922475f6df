import { sleep } from "@temporalio/workflow";
import type { Checked } from "../../activities/checks.js";
import type { Loss } from "../../activities/turn/loss.js";
import { ALL_STEPS } from "../../task/routine.js";
import { carryOut } from "../calls.js";
import { runChecks } from "../checks.js";
import type { People } from "../people.js";
import type { Run } from "../run.js";
import type { RoutineState } from "../state.js";
import { STEPS, workIn } from "./replay.js";

/** A routine is back at Save within seconds. A slow app gets these seconds to show that it has the row already. */
const LATE_SAVE = [2, 4, 8, 16];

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
  const maySave = routine.stopped && routine.mayReplay && (await rewind(run, routine, atStart));
  const checked = atStart.signedOut ? await signIn(run, people, atStart) : atStart;
  return maySave && !("kind" in checked) ? awaitLateSave(run, checked) : checked;
}

/** Returns whether the app may still be saving what the replay sent it. */
async function rewind(run: Run, routine: RoutineState, { signedOut }: Checked): Promise<boolean> {
  const { epoch, loss } = run.state;
  const rewound = await run.atDesk("Go back to the start", (host, at) =>
    host.rewind(at, { signedOut, epoch }),
  );
  routine.mayReplay = rewound !== "no";
  return rewound === "saving" || loss?.doubt?.calls === ALL_STEPS;
}

async function signIn(run: Run, people: People, checked: Checked): Promise<Checked | Loss> {
  const { sessions } = run.state.status;
  if (!(await run.atDesk("Look for a sign-in", (host, at) => host.beginSignIn(at, sessions)))) return checked;
  const outcome = await carryOut(run, people, STEPS);
  // Signing in commits nothing.
  return outcome.kind === "lost" ? { ...outcome, doubt: undefined } : runChecks(run, { look: false });
}

async function awaitLateSave(run: Run, first: Checked): Promise<Checked> {
  let checked = first;
  for (const seconds of LATE_SAVE) {
    if (workIn(checked) !== "undone") break;
    await sleep(seconds * 1000);
    checked = await runChecks(run, { look: false });
  }
  return checked;
}
