import { freezeTerms } from "../../conversation/terms.js";
import { shownInputs, wasSteered } from "../../routines/example.js";
import { attempt, Refusal } from "../../routines/refusal.js";
import { callsFor, isOneForm, nextTurn, progressOf } from "../../routines/replay.js";
import type { Load } from "../../routines/steps.js";
import type { LogWriter } from "../../store/log-writer.js";
import type { Shelved } from "../../store/shelf.js";
import type { Call, Finish } from "../../task/call.js";
import { type RoutineRef, textPart } from "../../task/log.js";
import type { Routine } from "../../task/routine.js";
import { weigh } from "../batch/evidence.js";
import { keepSight } from "../screenshots.js";
import { carriedOver } from "../session.js";
import { atDesk, type Dependencies, type Desk } from "../step.js";
import { imagesIn, wholeRoutine } from "./stored.js";
import { strayFrom, watch } from "./watch.js";

/** A routine whose first turn is in the log. `finish` is set where it may begin again after a mishap. */
export interface Replay {
  kind: "replay";
  ref: RoutineRef;
  finish?: Finish | undefined;
}

/** `later`: no routine can begin now, but one may once the model has signed in. `existed` is as in an example. */
export type Choice =
  Replay | { kind: "done" } | { kind: "later" | "never"; why?: string | undefined; existed?: boolean };

export interface Occasion {
  session: number;
  /** What the checks have just said of the work. Only where it is `undone` can a replay not do it twice. */
  work: "done" | "undone" | "unknown";
  /** As in the checks' results. */
  found: boolean;
  /** An earlier replay has stopped. */
  again: boolean;
}

interface Start {
  session: number;
  /** A screen that the model has just been shown has settled, and is not waited for again. */
  isSettled?: boolean;
  existed?: boolean;
}

interface Candidate extends Shelved {
  routine: Routine;
  calls: Call[];
}

export function createReplayActivities(dependencies: Dependencies) {
  const { store, catalog } = dependencies;

  /** Begins a session with the first of these routines that fits the row and the screen, or says why none does. */
  async function begin(desk: Desk, shelved: Shelved[], { session, isSettled, existed }: Start) {
    const { log, spec } = desk;
    const terms = freezeTerms(spec, catalog);
    const candidates: Candidate[] = [];
    let why: string | undefined;
    for (const one of shelved) {
      const candidate = await attempt(async () => {
        const routine = await wholeRoutine(store, one);
        if (existed && !routine.updates) throw new Refusal("the app has this row already, with other values");
        return { ...one, routine, calls: callsFor(routine, shownInputs(log.origin.spec), spec.goal, terms) };
      });
      if (candidate instanceof Refusal) why ??= candidate.message;
      else candidates.push(candidate);
    }
    if (candidates.length === 0) return { kind: "never", why, existed } as const;

    const found = await findOnScreen(desk, imagesIn(store), candidates, isSettled);
    if (typeof found === "string") return { kind: untilSignedIn(desk), why: found, existed };
    const { task, id, routine, calls, frame } = found;
    const signsIn = !routine.finish;
    const { image } = await keepSight(log, frame);
    const parts = [
      textPart(`A routine ${signsIn ? "signs in for" : "takes on"} this goal:\n${spec.goal}`),
      image,
    ];
    log.add({
      kind: "session",
      number: session,
      terms,
      parts,
      ...carriedOver(log),
      routine: { task, id, signsIn },
    });
    log.add(nextTurn(routine, calls, []));
    const last = calls.at(-1)?.intent;
    const finish = last?.kind === "finish" && isOneForm(routine) ? last : undefined;
    return { kind: "replay", ref: { task, id }, finish } as const;
  }

  return {
    /** Returns whether a routine has begun to sign in. */
    beginSignIn: atDesk(dependencies, async (desk, session: number): Promise<boolean> => {
      const { signIn } = await shelfFor(desk.log);
      return signIn !== undefined && (await begin(desk, [signIn], { session })).kind === "replay";
    }),

    beginReplay: atDesk(
      dependencies,
      async (desk, { session, work, found, again }: Occasion): Promise<Choice> => {
        const { log } = desk;
        const inputs = shownInputs(log.origin.spec);
        const progress = progressOf(
          log.entries.map(({ event }) => event),
          inputs,
        );
        if (progress === "working") return { kind: "never" };
        if (work === "done") return { kind: "done" };
        if (progress === "signing_in") return { kind: "later" };

        const { routines } = await shelfFor(log);
        if (work === "unknown") {
          const why = routines.length > 0 ? "the checks cannot tell whether the work is done" : undefined;
          return { kind: untilSignedIn(desk), why };
        }
        // Checks also fail for a record with a wrong value, and for a save that is still under way.
        const finding = found || again ? await weigh(desk) : "absent";
        if (again && finding !== "absent") return { kind: finding === "done" ? "done" : "never" };
        return begin(desk, routines, {
          session,
          isSettled: progress === "signed_in",
          existed: finding === "differs",
        });
      },
    ),
  };
}

/** No routine takes on a task that a person has steered. */
async function shelfFor(log: LogWriter): Promise<{ routines: Shelved[]; signIn?: Shelved | undefined }> {
  const { shelf } = log.origin;
  const isSteered = wasSteered(log.entries.map(({ event }) => event)) || carriedOver(log).words.length > 0;
  return shelf && !isSteered ? log.store.shelf(shelf).index() : { routines: [] };
}

function untilSignedIn({ spec }: Desk): "later" | "never" {
  return spec.secrets.length > 0 ? "later" : "never";
}

/** The first candidate that can begin on the screen, or why the newest cannot. */
async function findOnScreen({ sandbox }: Desk, load: Load, candidates: Candidate[], isSettled = false) {
  const waitMs = Math.max(...candidates.map(({ routine }) => routine.steps[0]?.waitMs ?? 0));
  let whys: string[] = [];
  for await (const frame of watch(sandbox, waitMs)) {
    whys = [];
    for (const candidate of candidates) {
      const [first] = candidate.routine.steps;
      const why = first && (await strayFrom(first, frame, load));
      if (!why) return { ...candidate, frame };
      whys.push(why);
    }
    if (isSettled) break;
  }
  return whys[0] ?? "";
}
