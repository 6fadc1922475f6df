// What a table of 100,000 rows costs the command that starts it, and Temporal's history. No row is run.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as XLSX from "@e965/xlsx";
import { packageFile } from "../settings/package.js";
import { fileOf, invoices, tableOf } from "../test/batch/office.js";
import { CLERK_GOAL } from "../test/support/clerk.js";
import { startRig } from "../test/support/rig.js";
import { table } from "./support/report.js";

const ROWS = 100_000;
const REPORT_PEAK = `data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))`;

const rig = await startRig();
const rows = invoices(ROWS);
const book = XLSX.utils.book_new(XLSX.utils.json_to_sheet(rows));
const files = {
  CSV: tableOf(rows),
  XLSX: fileOf("table.xlsx", XLSX.write(book, { type: "buffer", compression: true })),
};
// The rule makes the batch wait for approval.
const task = fileOf("task.json", JSON.stringify({ goal: CLERK_GOAL, approve: { requests: "writes" } }));

const results: (string | number)[][] = [];
for (const [kind, file] of Object.entries(files)) {
  const command = [packageFile("dist/cli/main.js"), "batch", task, file, "--key", "number", "--detach"];
  const began = performance.now();
  const { stdout, stderr } = await promisify(execFile)(
    process.execPath,
    ["--import", REPORT_PEAK, ...command],
    { env: rig.env },
  );
  const seconds = (performance.now() - began) / 1000;
  const batch = rig.deskhand.batch(stdout.trim());
  await batch.wait({ pending: true });
  const { historySize } = await rig.temporal.workflow.getHandle(batch.id).describe();
  await batch.cancel();
  results.push([kind, seconds, Number(/peak (\d+)/.exec(stderr)![1]) / 1024, historySize! / 1024]);
}
await rig.close();
table(`Starting a batch of ${ROWS} rows:`, ["Table", "Seconds", "Peak memory, MB", "History, kB"], results);
