import { wasSteered } from "../../routines/example.js";
import { isUrl } from "../../task/template.js";
import { cutsOff } from "../batch/evidence.js";
import { openTarget } from "../desktop.js";
import { atDesk, type Dependencies, sessionOf } from "../step.js";

/**
 * Brings back the first screen of a replay that a mishap has stopped: a lost desktop, an interrupted step or an
 * expired login. Returns false where it stopped for what the app showed or a person said, which the model must see.
 */
export function createRewind(dependencies: Dependencies) {
  return atDesk(
    dependencies,
    async ({ log, spec, sandbox }, { signedOut, epoch }: { signedOut: boolean; epoch: number }) => {
      const { events } = sessionOf(log);
      // An open document would keep what was typed into it.
      if (!spec.open || !isUrl(spec.open) || wasSteered(events)) return false;
      if (events.some(({ kind }) => kind === "lost")) return true;
      if (!signedOut && !events.some(cutsOff)) return false;

      await sandbox.tidy([]);
      const problem = await openTarget(sandbox, spec.open, { key: `rewind:${log.entries[0]?.hash}`, epoch });
      return problem === undefined;
    },
  );
}
