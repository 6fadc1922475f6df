import { defineQuery, setHandler } from "@temporalio/workflow";
import type { Status } from "../task/status.js";
import type { Progress, SandboxLocation } from "../task/workflow.js";
import type { Run } from "./run.js";

/** A query can come before the log has begun, and so before there is a run. Its status is then `first`. */
export function answerQueries(run: () => Run | undefined, first: Status): void {
  const status = () => run()?.status ?? first;
  setHandler(defineQuery<Status>("status"), status);
  setHandler(defineQuery<Progress>("progress"), () => ({
    status: status(),
    head: run()?.state.cursor.head ?? null,
  }));
  setHandler(defineQuery<SandboxLocation>("desktop"), () => run()?.sandboxLocation ?? null);
}
