import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { pipeline } from "node:stream/promises";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { hashOf } from "../store/blobs.js";
import { mapFiles } from "../store/files.js";
import { type Audit, blobsOf, blobsOfTable, forDisplay, Problem, placesOf } from "../task/audit.js";
import { InputError } from "../task/errors.js";
import { type Entry, Hash, StoredEntry } from "../task/log.js";
import { Status } from "../task/status.js";
import { isJson } from "../task/text.js";
import { parseLink } from "./chain.js";

const Exported = z.object({
  id: z.string(),
  exportedAt: z.string(),
  head: Hash.nullable(),
  problems: z.array(Problem),
});
const Chunks = z.object({ chunks: z.array(Hash) });
const Shown = z.object({ status: z.unknown(), entries: z.unknown(), audit: z.unknown() });

/** The folders of an export, in which every file must be one that the log names. */
const FOLDERS = /^(images|given|files|versions|table)\//;

const REPORT_DATA = /<script[^>]* id="report"[^>]*>(.*?)<\/script>/s;

/** Checks an export's folder against its log, without the store. Its `head` must be compared with one that was kept apart. */
export async function verifyExport(folder: string): Promise<Audit> {
  const read = (name: string) => readFile(join(folder, name), "utf8").catch(() => undefined);
  const json = (text = "") => (isJson(text) ? JSON.parse(text) : undefined);
  const [audit, log, report] = await Promise.all(["audit.json", "log.jsonl", "report.html"].map(read));
  if (audit === undefined && log === undefined)
    throw new InputError(`${folder} is no export: it has neither audit.json nor log.jsonl.`);
  const exported = Exported.safeParse(json(audit)).data;
  const problems = [...(exported?.problems ?? [])];
  const note = (text: string | undefined, object: string, what: string) =>
    problems.push({ fault: text === undefined ? "missing" : "changed", object, what });
  if (!exported) note(audit, "audit.json", "The export's summary");

  const lines = log?.split(/\r?\n/).slice(0, -1) ?? [];
  const head = lines.length > 0 ? hashOf(lines.at(-1) ?? "") : null;
  const entries = lines.flatMap((line) => parseLink(line)?.entry ?? []);
  problems.push(...breaksIn(lines));
  if (log === undefined || !/(^|\n)$/.test(log) || (exported && exported.head !== head))
    note(log, "log.jsonl", "The end of the log");

  const first = entries[0]?.event;
  const table = first?.kind === "task" ? first.table : undefined;
  const chunks = Chunks.safeParse(json(await read("table/table.json"))).data?.chunks ?? [];
  const named = [
    ...entries.flatMap(({ event }) => blobsOf(event)),
    ...(table ? blobsOfTable(table, chunks) : []),
  ];
  const blobs = placesOf(named);
  problems.push(...(await checkFiles(folder, blobs)));
  if (!showsLog(json(REPORT_DATA.exec(report ?? "")?.[1]), entries, json(audit)))
    note(report, "report.html", "The report");

  const { id = "", exportedAt = "" } = exported ?? {};
  return { id, exportedAt, head, entries: entries.length, blobs: blobs.length, problems };
}

/** Each line must be an entry whose parent is the line before it. */
function breaksIn(lines: string[]): Problem[] {
  return lines.flatMap((line, index): Problem[] => {
    const parent = parseLink(line)?.entry.parent;
    const before = lines[index - 1];
    if (parent === (before === undefined ? null : hashOf(before))) return [];
    const what = parent === undefined ? "An entry of the log" : "What comes before an entry of the log";
    return [{ fault: "changed", object: `log.jsonl, line ${index + 1}`, what }];
  });
}

async function checkFiles(folder: string, blobs: ReturnType<typeof placesOf>): Promise<Problem[]> {
  const files = blobs.flatMap(({ paths, ...blob }) => paths.map((path) => ({ ...blob, path })));
  const found = await mapFiles(files, async ({ hash, path, what }): Promise<Problem[]> => {
    const actual = await hashOfFile(join(folder, path));
    return actual === hash ? [] : [{ fault: actual ? "changed" : "missing", object: path, what }];
  });
  const named = new Set(files.map(({ path }) => path));
  const added = (await readdir(folder, { recursive: true, withFileTypes: true }))
    .filter((entry) => !entry.isDirectory())
    .map(({ parentPath, name }) => relative(folder, join(parentPath, name)))
    .filter((path) => FOLDERS.test(path) && !named.has(path))
    .map((object): Problem => ({ fault: "added", object, what: "A file that the log does not name" }));
  return [...found.flat(), ...added];
}

function hashOfFile(path: string): Promise<string | undefined> {
  const hash = createHash("sha256");
  return pipeline(createReadStream(path), hash).then(
    () => hash.digest("hex"),
    () => undefined,
  );
}

/** Whether the data in a report is the log's. An earlier version has filled in fewer of an entry's defaults. */
function showsLog(data: unknown, entries: Entry[], audit: unknown): boolean {
  const shown = Shown.safeParse(data).data;
  const plain = (value: unknown): unknown => JSON.parse(JSON.stringify(value ?? null));
  const last = entries.at(-1)?.event;
  const ownEntries = z.array(StoredEntry.extend({ hash: Hash })).safeParse(shown?.entries).data;
  return (
    isDeepStrictEqual(plain(ownEntries), plain(entries.map(forDisplay))) &&
    isDeepStrictEqual(shown?.audit, audit) &&
    (last?.kind !== "end" ||
      isDeepStrictEqual(plain(Status.safeParse(shown?.status).data), plain(last.status)))
  );
}
