// A sign-in enters nothing of its row, and all the rows on a desktop share one anyway. So one example is enough.
import type { Region } from "../task/action.js";
import type { Cue, Example, Move } from "../task/routine.js";
import { incidentalRegions, varyingRegions } from "./cues.js";
import { typesSecret } from "./deeds.js";
import { columnOf, type Lesson } from "./learn.js";
import { attempt, Refusal } from "./refusal.js";
import { type Load, stepsOf } from "./steps.js";

/** The routine that signs in as an example did. An earlier one that agrees shows what changes from time to time. */
export async function learnSignIn(
  example: Example,
  earlier: Example[],
  load: Load,
): Promise<Lesson | undefined> {
  const { length } = example.signIn;
  if (length === 0) return undefined;
  const own = { ...example, moves: await withSecretsFree(example.signIn, load) };
  const partner = earlier.find(({ signIn }) => signIn.length === length);
  for (const other of partner ? [partner, example] : [example]) {
    const both = [own, { ...other, moves: other.signIn }];
    const columns = () => own.moves.map((_, at) => columnOf(both, at, []));
    const steps = await attempt(() => stepsOf(columns(), load));
    if (steps instanceof Refusal) continue;
    return { routine: { fixed: {}, traits: {}, steps }, from: [...new Set([example, other])] };
  }
  return undefined;
}

/** Leaves out what typing a secret has changed in its window, since a one-time code never looks the same again. */
async function withSecretsFree(moves: Move[], load: Load): Promise<Move[]> {
  const freed: Move[] = [];
  let beforeSecret: Cue | undefined;
  for (const move of moves) {
    const { cue, deed } = move;
    if (cue && cue.window.title !== beforeSecret?.window.title) beforeSecret = undefined;
    const changed = cue && beforeSecret ? await changesBetween(beforeSecret, cue, load) : [];
    freed.push({ ...move, cue: cue && { ...cue, free: [...cue.free, ...changed] } });
    if (typesSecret(deed)) beforeSecret ??= freed.findLast((one) => one.cue)?.cue;
  }
  return freed;
}

async function changesBetween(before: Cue, after: Cue, load: Load): Promise<Region[]> {
  const [then, now] = await Promise.all([load(before), load(after)]);
  return varyingRegions(then, [now], incidentalRegions(after.window, now));
}
