// A sign-in enters nothing of its row, and all the rows on a desktop share one anyway. So one example is enough.
import { isDeepStrictEqual } from "node:util";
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
  const fixed = sharedInputs(example);
  const partner = earlier.find(
    (one) => one.signIn.length === length && isDeepStrictEqual(sharedInputs(one), fixed),
  );
  for (const other of partner ? [partner, example] : [example]) {
    const both = [own, { ...other, moves: other.signIn }];
    const columns = () => own.moves.map((_, at) => columnOf(both, at, []));
    const steps = await attempt(() => stepsOf(columns(), load));
    if (steps instanceof Refusal) continue;
    return { routine: { fixed, traits: {}, updates: false, steps }, from: [...new Set([example, other])] };
  }
  return undefined;
}

/** One of them may have decided a click, as on the company to sign in to. */
function sharedInputs({ inputs, shared }: Example): Record<string, string> {
  return Object.fromEntries(Object.entries(inputs).filter(([name]) => shared.includes(name)));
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
