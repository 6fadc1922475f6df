import { type Beginning, exampleOf, type Recorded, whyNever } from "../../routines/example.js";
import { type Lesson, learnFrom } from "../../routines/learn.js";
import { attempt, Refusal } from "../../routines/refusal.js";
import { STOPPED, stepOf } from "../../routines/replay.js";
import { learnSignIn } from "../../routines/sign-in.js";
import { hashOf } from "../../store/blobs.js";
import type { Shelf } from "../../store/shelf.js";
import type { Store } from "../../store/store.js";
import type { Call } from "../../task/call.js";
import type { Cursor, Entry, EventOf, Hash, Result, RoutineRef } from "../../task/log.js";
import type { Cue, Example, Routine } from "../../task/routine.js";
import type { Spec } from "../../task/spec.js";
import type { Dependencies } from "../step.js";
import { callKey } from "../turn/turn.js";
import { getRoutine, imagesIn, putRoutine, wholeExample } from "./stored.js";

/** Where a task's routines are kept, or why it can have none. What cannot bear on the steps is left out of the key. */
export function shelfOf(spec: Spec): { shelf?: Hash; note?: string } {
  const { inputs, limits, notify, ...file } = spec;
  const why = whyNever(spec);
  return why ? { note: `No routine can be learned, since ${why}.` } : { shelf: hashOf(JSON.stringify(file)) };
}

export function createLearningActivities({ store }: Dependencies) {
  return {
    /** Offers a task that has succeeded as an example. Returns why no routine came of it, where one might have. */
    async learn({ task, head }: Cursor, start: Omit<Beginning, "columns">): Promise<string | undefined> {
      const entries = await store(task).entries.between(null, head);
      const events = entries.map(({ event }) => event);
      const [origin] = events;
      if (origin?.kind !== "task" || !origin.shelf) return undefined;
      const shelf = store(task).shelf(origin.shelf);

      const outcome = await attempt(async () => {
        const example = exampleOf(origin.spec, events, await recordedIn(store, task, entries), {
          ...start,
          columns: origin.row?.columns ?? [],
        });
        await store(task).records.example.write(example);
        await study(store, shelf, task, example);
      });
      return outcome instanceof Refusal ? outcome.message : undefined;
    },

    async retire({ task, origin }: Cursor, routine: RoutineRef): Promise<void> {
      const { event } = await store(task).entries.get(origin);
      if (event.kind === "task" && event.shelf) await store(task).shelf(event.shelf).retire(routine);
    },
  };
}

/** The calls that ran. A step that a routine took brings its own cue, since the screen matched that. */
async function recordedIn(store: Store, task: string, entries: Entry[]): Promise<Recorded[]> {
  const { records } = store(task);
  const recorded: Recorded[] = [];
  let session: EventOf<"session"> | undefined;
  for (const [at, { event, hash }] of entries.entries()) {
    if (event.kind === "session") session = event;
    if (event.kind !== "reply" || !session) continue;
    const routine = session.routine && (await getRoutine(store, session.routine));
    for (const call of event.calls) {
      const result = resultOf(call.id, entries.slice(at));
      if (routine && isStop(result)) break;
      if (result?.failed) throw new Refusal("a step or a check failed on the way");
      const cue = routine
        ? cueIn(routine, call)
        : await records.cue(callKey({ reply: hash, calls: event.calls }, call)).read();
      recorded.push({ call, terms: session.terms, cue });
      if (call.intent.kind === "finish") return recorded;
    }
  }
  return recorded;
}

/** Of the screen at `finish`, only the window is ever used. */
function cueIn({ steps, finish }: Routine, call: Call): Cue | undefined {
  const last = steps.at(-1)?.cue;
  return steps[stepOf(call)]?.cue ?? (last && finish && { ...last, window: finish.window });
}

function resultOf(call: string, entries: Entry[]): Result | undefined {
  return entries
    .flatMap(({ event }) => (event.kind === "results" ? event.results : []))
    .find((one) => one.call === call);
}

function isStop(result: Result | undefined): boolean {
  const [said] = result?.parts ?? [];
  return said?.type === "text" && said.text.startsWith(STOPPED);
}

/** Shelves an example, and the routines that it gives together with earlier ones. */
async function study(store: Store, shelf: Shelf, task: string, example: Example): Promise<void> {
  const { examples: tasks, routines } = await shelf.addExample(task);
  const taskOf = new Map([[example, task]]);
  for (const other of tasks.filter((one) => one !== task)) {
    const earlier = await wholeExample(store, other);
    if (earlier) taskOf.set(earlier, other);
  }
  const earlier = [...taskOf.keys()].slice(1);
  const load = imagesIn(store);
  const put = async ({ routine, from }: Lesson) => ({
    ...(await putRoutine(store, task, routine)),
    from: from.flatMap((one) => taskOf.get(one) ?? []),
  });

  const signIn = await learnSignIn(example, earlier, load);
  if (signIn) await shelf.setSignIn(await put(signIn));

  const isUsed = (one: Example) => routines.some(({ from }) => from.includes(taskOf.get(one) ?? ""));
  const lesson = await learnFrom(example, earlier, earlier.filter(isUsed), load);
  if (lesson) await shelf.addRoutine(await put(lesson));
}
