import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { packageFile } from "../settings/package.js";
import type { Archive } from "../store/archive.js";
import { mapFiles, PRIVATE_FOLDER } from "../store/files.js";
import type { TaskStore } from "../store/store.js";
import {
  type Audit,
  blobsOf,
  blobsOfTable,
  forDisplay,
  type NamedBlob,
  type Problem,
  placesOf,
  type Report,
} from "../task/audit.js";
import type { Entry, Hash } from "../task/log.js";
import { hasEnded, initialStatus, type Status } from "../task/status.js";
import type { Backend } from "./backend.js";
import { verifyChain } from "./chain.js";
import { ProgressReader } from "./progress.js";

/** Writes a task's audit trail to `folder`. What fails its check is reported and left out. */
export async function exportTask(backend: Backend, id: string, folder: string): Promise<Audit> {
  const store = await backend.store(id);
  const { head, status, problems, origin } = await findEnds(backend, store, id);
  const chain = await verifyChain(store.archive, head);
  const entries = chain.links.map(({ entry }) => entry);
  const [first, last] = [entries[0], entries.at(-1)];
  if (first?.parent === null && origin && first.hash !== origin) problems.push(changedRecord("start"));
  // An outcome record that points to an earlier entry would hide the entries after it.
  if (!status && last && last.hash === head && last.event.kind !== "end")
    problems.push(changedRecord("outcome"));

  await mkdir(folder, PRIVATE_FOLDER);
  // A row's `files` are stored with its batch.
  const batch = await store.records.start.read().then(
    (start) => start?.batch,
    () => undefined,
  );
  const ofBatch = batch === undefined ? undefined : (await backend.store(batch)).archive;
  const named = [...entries.flatMap(({ event }) => blobsOf(event)), ...(await tableBlobs(store, first))];
  const blobs = await writeBlobs(named, folder, store.archive, ofBatch);
  const audit: Audit = {
    id,
    exportedAt: new Date().toISOString(),
    head: head ?? last?.hash ?? null,
    entries: entries.length,
    blobs: blobs.count,
    problems: [...problems, ...chain.problems, ...blobs.problems],
  };
  const reason = "The last entry of the log cannot be read.";
  const unknown: Status = { ...initialStatus(id), state: "failed", reason };
  const report = {
    audit,
    status: last?.event.kind === "end" ? last.event.status : (status ?? unknown),
    entries: entries.map(forDisplay),
  };
  await writePrivate(
    join(folder, "log.jsonl"),
    chain.links.map(({ text }) => `${text}\n`),
  );
  await writePrivate(join(folder, "audit.json"), `${JSON.stringify(audit, null, 2)}\n`);
  await writePrivate(join(folder, "report.html"), await render(report));
  return audit;
}

/** A file that is there already would keep its mode, so it is removed first. */
async function writePrivate(file: string, data: Parameters<typeof writeFile>[1]): Promise<void> {
  await rm(file, { force: true });
  await writeFile(file, data, { mode: 0o600, flag: "wx" });
}

function changedRecord(name: "start" | "outcome"): Problem {
  return { fault: "changed", object: `${name}.json`, what: `The task's ${name} record` };
}

/** Where the log should begin and end. `status` is there only for a task without an outcome in the store. */
async function findEnds(
  backend: Backend,
  { records }: TaskStore,
  id: string,
): Promise<{ origin?: Hash; head?: Hash; status?: Status; problems: Problem[] }> {
  const problems: Problem[] = [];
  const damaged = (name: "start" | "outcome") => (error: unknown) => {
    if (!(error instanceof Error && ["SyntaxError", "ZodError", "Tampered"].includes(error.name)))
      throw error;
    problems.push(changedRecord(name));
    return undefined;
  };
  const origin = (await records.start.read().catch(damaged("start")))?.origin;
  const outcome = await records.outcome.read().catch(damaged("outcome"));
  if (outcome && !origin && problems.length === 0)
    problems.push({ ...changedRecord("start"), fault: "missing" });
  if (outcome || problems.length > 0) return { origin, head: outcome?.head, problems };

  const { status, head } = await new ProgressReader(backend, id).read();
  // For a terminated task, the store may hold later entries than Temporal knows of.
  return { origin, head: hasEnded(status.state) ? undefined : (head ?? undefined), status, problems };
}

/** If the table cannot be read, the check of its blob reports that. */
async function tableBlobs({ batch }: TaskStore, first: Entry | undefined): Promise<NamedBlob[]> {
  const hash = first?.event.kind === "task" ? first.event.table : undefined;
  if (!hash) return [];
  const chunks = await batch.table(hash).then(
    (table) => table.chunks,
    () => [],
  );
  return blobsOfTable(hash, chunks);
}

async function writeBlobs(named: NamedBlob[], folder: string, own: Archive, ofBatch?: Archive) {
  const blobs = placesOf(named);
  const problems = await mapFiles(blobs, async ({ hash, what, paths }): Promise<Problem[]> => {
    let found = await own.openBlob(hash, folder);
    if (found === "missing" && ofBatch) found = await ofBatch.openBlob(hash, folder);
    try {
      for (const target of paths.map((path) => join(folder, path))) {
        await mkdir(dirname(target), PRIVATE_FOLDER);
        await (typeof found === "string" ? rm(target, { force: true }) : writePrivate(target, found.read()));
      }
    } finally {
      if (typeof found !== "string") await found.close();
    }
    return typeof found === "string" ? [{ fault: found, object: `blobs/${hash}`, what }] : [];
  });
  return { count: blobs.length, problems: problems.flat() };
}

/**
 * The build makes the page from the console's components. Each `<` is escaped, so the data cannot close its script
 * element.
 */
async function render(report: Report): Promise<string> {
  const page = await readFile(packageFile("dist/bundles/report.html"), "utf8");
  return page.replace("<!--report-->", () => JSON.stringify(report).replaceAll("<", "\\u003c"));
}
