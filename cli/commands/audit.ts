import { join, resolve } from "node:path";
import { verifyExport } from "../../client/verify.js";
import type { Settings } from "../../settings/settings.js";
import { type Audit, describeProblem } from "../../task/audit.js";
import { count } from "../../task/text.js";
import { withDeskhand } from "../connect.js";
import { indent, type Output, print } from "../terminal.js";
import { checkOut } from "../watch/files.js";

export async function exportTask(settings: Settings, id: string, options: Output & { out: string }) {
  checkOut(options.out);
  const folder = resolve(options.out);
  const audit = await withDeskhand(settings, (deskhand) => deskhand.task(id).export(folder));
  return printAudit(audit, folder, options);
}

export async function verify(_: Settings, folder: string, options: Output) {
  return printAudit(await verifyExport(folder), resolve(folder), options);
}

/** Returns the exit status. */
function printAudit(audit: Audit, folder: string, options: Output): number {
  const { problems, entries, blobs, head } = audit;
  const report = join(folder, "report.html");
  const verdict =
    problems.length === 0
      ? `The trail is intact: ${entries} log entries and ${blobs} screenshots and files match their hashes.`
      : `The trail is damaged: ${count(problems.length, "problem")}.\n${indent(problems.map(describeProblem).join("\n"))}`;
  print(options, { ...audit, report }, `${verdict}\nLast hash: ${head ?? "none"}\nReport: ${report}`);
  return problems.length === 0 ? 0 : 1;
}

export async function deleteTask(settings: Settings, id: string, options: Output): Promise<void> {
  await withDeskhand(settings, (deskhand) => deskhand.task(id).delete());
  print(options, { id, deleted: true }, `Task ${id} is deleted.`);
}
