import { StepsStopped } from "../../routines/failure.js";
import { type CheckObservation, type Presence, presenceOf } from "../../rows/presence.js";
import { InputError } from "../../task/errors.js";
import type { Hash } from "../../task/log.js";
import type { Fence } from "../../task/page-step.js";
import { routineOf } from "../../task/spec.js";
import { type CheckResult, NO_USAGE } from "../../task/status.js";
import { fillSpec, isOffline } from "../../task/template.js";
import type { BatchRef } from "../batch/working-copy.js";
import { whyHopeless } from "../checks.js";
import type { Dependencies, SandboxContext } from "../context.js";
import { updateAlwaysAllowed } from "../held.js";
import { type Observing, observeCheck, observeLookUp, resultOf } from "../observe.js";
import { subjectOf } from "./params.js";
import { loadLearned, withLearned } from "./plan.js";
import { withSteps } from "./with-steps.js";

export interface LookUpParams {
  part: number;
  title: string;
  /** The model's routine whose part this is. */
  routine: Hash | undefined;
  isTrial: boolean;
  read: Record<string, string>;
  aside: boolean;
  wasAbsent: boolean;
}

export interface LookedUp {
  presence: Presence;
  signedIn: boolean;
  /** The results of the task's checks, if they served as the look-up. */
  checks?: CheckResult[];
}

export function createLookUpActivities(dependencies: Dependencies) {
  const common = {
    ifLost: async (_context: SandboxContext, _order: unknown, detail: string): Promise<LookedUp> => ({
      presence: { kind: "unknown", cause: "interrupted", detail },
      signedIn: false,
    }),
    describe: ({ presence, checks }: LookedUp) =>
      checks && presence.kind === "unknown" ? undefined : presence.detail,
  };
  return {
    lookUp: withSteps<LookUpParams, LookedUp>(dependencies, {
      ...common,
      title: (_context, { title }) => ["Look up", title].filter(Boolean).join(": "),
      async run(context, driver, { part, routine, isTrial, read, aside, wasAbsent }) {
        const hopeless = whyHopeless(context);
        if (hopeless) throw new InputError(hopeless);
        await updateAlwaysAllowed(context);
        const subject = withLearned(context.log.origin, await loadLearned(context.log.store, routine));
        const observing = {
          subject,
          steps: driver.interpreterFor(subject, read, isTrial ? fenceForTrial(context) : undefined),
          aside,
          mustOnlyRead: isTrial,
          doubleChecksPasses: !wasAbsent,
        };
        const lookedUp = await lookUpPart(context, observing, part);
        const { checks = [] } = lookedUp;
        if (checks.length > 0) context.log.add({ kind: "checks", checks, images: [], usage: NO_USAGE });
        const { presence } = lookedUp;
        return presence.kind === "unknown"
          ? { ...lookedUp, presence: { ...presence, ...driver.explain(presence) } }
          : lookedUp;
      },
    }),

    /** Looks up the first part of another row, which is known to be there. */
    findWitness: withSteps<Omit<BatchRef, "copy"> & { index: number; routine: Hash | undefined }, LookedUp>(
      dependencies,
      {
        ...common,
        title: () => "Look up a row that is known to be there",
        async run(context, driver, ref) {
          const { batch } = dependencies.store(ref.batch);
          const table = await batch.table(ref.table);
          const subject = withLearned(
            subjectOf(table, await batch.row(table, ref.index)),
            await loadLearned(context.log.store, ref.routine),
          );
          return lookUpPart(
            context,
            { subject, steps: driver.interpreterFor(subject), aside: true, doubleChecksPasses: false },
            0,
          );
        },
      },
    ),
  };
}

/** A look-up on trial must only read, so its writes are kept in the browser. A request rule already does that. */
export function fenceForTrial({ spec }: SandboxContext): Fence | undefined {
  return spec.approve.requests.length === 0 ? { keeps: "key" } : undefined;
}

export async function lookUpPart(
  context: SandboxContext,
  observing: Observing,
  part: number,
): Promise<LookedUp> {
  const { subject, steps, aside } = observing;
  const routine = routineOf(subject.spec);
  const own = routine?.parts[part]?.lookUp;
  if (own) {
    const presence = presenceOf(await observeLookUp(observing, own));
    const { fenced } = steps.latest;
    const detail = `A look-up must not write, and ${fenced} was kept back. Reach the record with "open" and links.`;
    const writes = fenced !== undefined && observing.mustOnlyRead;
    return {
      presence: writes ? { kind: "unknown", cause: "denied", detail } : presence,
      signedIn: steps.signedIn,
    };
  }

  const first = await byChecks(context, observing);
  const isSignedOut = first.presence.kind === "unknown" && first.presence.cause === "signed_out";
  if (!isSignedOut || aside || !routine?.signIn.length) return first;
  try {
    // A check opens no page, but a routine needs one in order to sign in.
    await steps.run(steps.fromFreshPage(routine.parts[part]?.steps ?? []).slice(0, 1));
  } catch (error) {
    if (error instanceof StepsStopped) return { ...first, presence: { kind: "unknown", ...error.failure } };
    throw error;
  }
  return byChecks(context, observing);
}

async function byChecks(context: SandboxContext, observing: Observing): Promise<LookedUp> {
  const { subject, steps, doubleChecksPasses } = observing;
  const checks: CheckObservation[] = [];
  for (const index of subject.spec.checks.keys()) {
    const observed = await observeCheck(context, observing, index);
    if (observed) checks.push(observed);
  }
  const offline = isOffline(fillSpec(subject.spec), context.apps);
  return {
    presence: presenceOf({ of: "checks", checks, offline, wasAbsent: !doubleChecksPasses }),
    signedIn: steps.signedIn,
    checks: checks.map(resultOf),
  };
}
