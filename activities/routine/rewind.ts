import { wasSteered } from "../../routines/example.js";
import type { Store } from "../../store/store.js";
import type { Session } from "../../task/log.js";
import { isUrl } from "../../task/template.js";
import { openTarget } from "../desktop.js";
import { atDesk, type Dependencies, sessionOf } from "../step.js";
import { IN_DOUBT } from "../turn/perform.js";
import { getRoutine } from "./stored.js";

/** `saving`: the replay was cut off after its last step had begun, so the app may yet store the row. */
export type Rewound = "no" | "clean" | "saving";

/**
 * Brings back the first screen of a replay that a mishap has stopped: a lost desktop, an interrupted step or an
 * expired login. It does not where the replay stopped for what the app showed or a person said: the model must see that.
 */
export function createRewind(dependencies: Dependencies) {
  return atDesk(
    dependencies,
    async (
      { log, spec, sandbox },
      { signedOut, epoch }: { signedOut: boolean; epoch: number },
    ): Promise<Rewound> => {
      const session = sessionOf(log);
      const { events } = session;
      // An open document would keep what was typed into it.
      if (!spec.open || !isUrl(spec.open) || wasSteered(events)) return "no";
      const wasLost = events.some(({ kind }) => kind === "lost");
      const wasInterrupted = events
        .flatMap((event) => (event.kind === "results" ? event.results : []))
        .some(({ parts: [said] }) => said?.type === "text" && said.text === IN_DOUBT);
      if (!wasLost && !wasInterrupted && !signedOut) return "no";

      if (!wasLost) {
        await sandbox.tidy([]);
        if (await openTarget(sandbox, spec.open, { key: `rewind:${log.entries[0]?.hash}`, epoch }))
          return "no";
      }
      return (wasLost || wasInterrupted) && (await cameToSave(dependencies.store, session))
        ? "saving"
        : "clean";
    },
  );
}

/** A session of another kind has come after the replay, and hides how far that got. */
async function cameToSave(store: Store, { start, events }: Session): Promise<boolean> {
  if (!start.routine || start.routine.signsIn) return true;
  const { steps } = await getRoutine(store, start.routine);
  const calls = events.flatMap((event) => (event.kind === "reply" ? event.calls : []));
  return calls.length >= steps.length;
}
