// Does one job on a workbook for the executor, which must not stall or run out of memory over a large one.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../task/errors.js";
import { headlessCalc } from "./calc.js";
import { Job, type JobResult } from "./jobs.js";
import { merge } from "./merge.js";
import { describeDifference, tryCopy } from "./trial.js";
import { propertiesOf } from "./whole.js";
import { Workbook } from "./workbook.js";
import { first } from "./xml.js";

const calculate = headlessCalc("/tmp/libreoffice-headless");

/** A workbook with a password is no zip archive, and cannot be looked into. */
const isZip = (bytes: Buffer) => bytes.toString("latin1", 0, 2) === "PK";

async function trial(source: string): Promise<JobResult> {
  const original = readFileSync(join(source, "original"));
  if (!isZip(original)) return { problems: [] };
  const { differences, base } = await tryCopy(original, calculate);
  if (base) writeFileSync(join(source, "base"), base);
  return { problems: differences.map(describeDifference) };
}

/** Calc keeps the time at which a workbook was created, under whatever name it is saved. */
function stemsFrom(saved: Workbook, original: Workbook): boolean {
  const created = (book: Workbook) => Date.parse(first(propertiesOf(book)?.root, "created")?.text ?? "") || 0;
  const sharesSheet = saved.sheets.some(({ name }) => original.sheets.some((sheet) => sheet.name === name));
  return sharesSheet && Math.abs(created(saved) - created(original)) < 1000;
}

async function restore(job: Extract<Job, { do: "restore" }>): Promise<JobResult> {
  const bytes = readFileSync(job.saved);
  if (!isZip(bytes)) return { problems: [] };
  const saved = new Workbook(bytes);
  for (const source of job.source ? [job.source] : job.candidates) {
    const [originalBytes, basePath] = [readFileSync(join(source, "original")), join(source, "base")];
    const original = isZip(originalBytes) && new Workbook(originalBytes);
    if (!original || !(job.source || stemsFrom(saved, original))) continue;
    if (!existsSync(basePath)) writeFileSync(basePath, await calculate(originalBytes));
    const merged = await merge({ original, base: new Workbook(readFileSync(basePath)), saved }, calculate);
    writeFileSync(job.to, merged.bytes);
    return { source, problems: merged.lost };
  }
  return { problems: [] };
}

try {
  const job = Job.parse(JSON.parse(process.argv[2] ?? "null"));
  console.log(JSON.stringify(await (job.do === "try" ? trial(job.source) : restore(job))));
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
