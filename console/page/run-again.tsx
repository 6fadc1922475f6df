import { useState } from "preact/hooks";
import type { Tally } from "../../task/status.js";
import { post, queryOf, useAction } from "./api.js";
import { goTo, newNonce } from "./draft.js";
import { Alert } from "./frame.js";

/** Offers to run the remaining or failed rows of a batch that has ended. */
export function RunAgain({ id, tally }: { id: string; tally: Tally }) {
  const [nonces] = useState(() => ({ left: newNonce(), failed: newNonce() }));
  const { busy, error, run } = useAction();
  const { succeeded = 0, skipped = 0, failed = 0 } = tally.ended;
  const hasLeft = tally.total > succeeded + skipped + failed;
  if (!hasLeft && failed === 0) return null;
  const start = (which: keyof typeof nonces) => () =>
    void run(async () => {
      const query = queryOf({ nonce: nonces[which], retryFailed: String(which === "failed") });
      await goTo((await post<{ id: string }>(`tables/${encodeURIComponent(id)}/again${query}`, {})).id);
    });
  return (
    <section class="card next spread" aria-label="Run again">
      <p class="muted">
        A new batch saves for real, and skips what is done. To correct a cell,{" "}
        <a href="/tables/new">start the corrected table</a>.
      </p>
      <div class="controls">
        {hasLeft && (
          <button class="primary" disabled={busy} onClick={start("left")}>
            Run the rows that are left
          </button>
        )}
        {failed > 0 && (
          <button disabled={busy} onClick={start("failed")}>
            {hasLeft ? "Run those and the failed rows" : "Run the failed rows again"}
          </button>
        )}
      </div>
      <Alert text={error} />
    </section>
  );
}
