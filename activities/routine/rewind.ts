import { wasSteered } from "../../routines/example.js";
import { isUrl } from "../../task/template.js";
import { openTarget } from "../desktop.js";
import { atDesk, type Dependencies } from "../step.js";
import { IN_DOUBT } from "../turn/perform.js";

/**
 * Brings back the first screen of a replay that a mishap has stopped: a lost desktop, an interrupted step or an
 * expired login. Returns false where it stopped for what the app showed or a person said, which the model must see.
 */
export function createRewind(dependencies: Dependencies) {
  return atDesk(
    dependencies,
    async ({ log, spec, sandbox }, { signedOut, epoch }: { signedOut: boolean; epoch: number }) => {
      const events = log.entries.map(({ event }) => event);
      // An open document would keep what was typed into it.
      if (!spec.open || !isUrl(spec.open) || wasSteered(events)) return false;
      if (events.some(({ kind }) => kind === "lost")) return true;

      const wasInterrupted = events
        .flatMap((event) => (event.kind === "results" ? event.results : []))
        .some(({ parts: [said] }) => said?.type === "text" && said.text === IN_DOUBT);
      if (!wasInterrupted && !signedOut) return false;
      await sandbox.tidy([]);
      const problem = await openTarget(sandbox, spec.open, { key: `rewind:${log.entries[0]?.hash}`, epoch });
      return problem === undefined;
    },
  );
}
