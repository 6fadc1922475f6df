import { ApplicationFailure } from "@temporalio/activity";
import type { LogWriter } from "../store/log-writer.js";
import { isExcelWorkbook } from "../task/files.js";
import { isOffline } from "../task/template.js";
import { sharedFiles } from "./batch/working-copy.js";
import type { SandboxContext } from "./context.js";

/**
 * Refuses a task before it begins if Calc would change the results in a workbook that it is going to work on. A task
 * with a network or a shell may only pass its other workbooks on, so those are tried when Calc opens them.
 */
export async function tryWorkbooks({ log, spec, sandbox, apps }: SandboxContext): Promise<void> {
  const hasOnlyApps = isOffline(spec, apps) && !spec.tools.includes("bash");
  const paths = sharedFiles(log)
    .map(({ path }) => path)
    .filter((path) => isExcelWorkbook(path) && (path === spec.open || hasOnlyApps));
  const refusals = paths.length > 0 ? await sandbox.tryWorkbooks(paths) : [];
  if (refusals.length > 0) throw ApplicationFailure.nonRetryable(refusals.join(" "), "WorkbookRefused");
}

/** Why the task must fail, if a workbook has lost content in a save. */
export async function workbookLoss(log: LogWriter): Promise<string | undefined> {
  return (await log.checkpoint())?.files.find(({ loss }) => loss)?.loss;
}
