import { z } from "zod";
import { type Entry, type Event, type Hash, type Image, imagesOf, type StoredFile } from "./log.js";
import type { Status } from "./status.js";

/** A stored object that is not what the log says it is. */
export const Problem = z.object({
  fault: z.enum(["changed", "missing", "added"]),
  /** The object's key under the task's prefix, or its path in an export. */
  object: z.string(),
  /** What the object is, in words, such as "A screenshot". */
  what: z.string(),
});
export type Problem = z.infer<typeof Problem>;

/** What an export found. The trail is intact where there are no `problems`. */
export interface Audit {
  id: string;
  exportedAt: string;
  /** The last entry's hash, which covers all earlier entries and the blobs that they name. */
  head: Hash | null;
  entries: number;
  blobs: number;
  problems: Problem[];
}

/** What the offline report holds. */
export interface Report {
  audit: Audit;
  status: Status;
  entries: Entry[];
}

export function describeProblem({ fault, object, what }: Problem): string {
  return `${what} ${fault === "missing" ? "is missing" : `was ${fault}`}: ${object}`;
}

export function imagePath({ hash, mediaType }: Image): string {
  return `images/${hash}.${mediaType === "image/png" ? "png" : "jpg"}`;
}

/** The path in an export of a file that an event names. */
export function filePath(kind: Event["kind"], { path, hash }: StoredFile): string {
  if (kind === "checkpoint") return `versions/${hash}`;
  return `${kind === "task" ? "given" : "files"}/${path}`;
}

/** A blob with its place in an export. */
export interface NamedBlob {
  hash: Hash;
  path: string;
  what: string;
  /** The size, given for blobs that may be large. */
  bytes?: number;
}

/** Every blob that an event names. */
export function blobsOf(event: Event): NamedBlob[] {
  const images = imagesOf(event).map((image) => ({
    hash: image.hash,
    path: imagePath(image),
    what: "A screenshot",
  }));
  const files = ("files" in event ? event.files : []).map((file) => ({
    hash: file.hash,
    bytes: file.bytes,
    path: filePath(event.kind, file),
    what: `The file ${JSON.stringify(file.path)}`,
  }));
  return [...images, ...files];
}

/** The blobs that a person approves for a batch: its table, and the table's `chunks`. */
export function blobsOfTable(table: Hash, chunks: Hash[]): NamedBlob[] {
  const rows = chunks.map((hash, index) => ({
    hash,
    path: `table/rows-${index + 1}.json`,
    what: "Rows of the table",
  }));
  return [{ hash: table, path: "table/table.json", what: "The table" }, ...rows];
}

/** Each blob once, with all of its places in an export. */
export function placesOf(named: NamedBlob[]): { hash: Hash; bytes: number; what: string; paths: string[] }[] {
  const blobs = new Map<Hash, { hash: Hash; bytes: number; what: string; paths: Set<string> }>();
  for (const { hash, bytes = 0, path, what } of named)
    blobs.set(hash, { hash, bytes, what, paths: (blobs.get(hash)?.paths ?? new Set<string>()).add(path) });
  return [...blobs.values()].map(({ paths, ...blob }) => {
    // A file is exported under its hash only if it is not already exported under its name.
    if (paths.size > 1) paths.delete(`versions/${blob.hash}`);
    return { ...blob, paths: [...paths] };
  });
}

/** An entry without the parts that only the Messages API needs, which make up most of its size. */
export function forDisplay(entry: Entry): Entry {
  const { event } = entry;
  if (event.kind === "reply") return { ...entry, event: { ...event, content: [] } };
  if (event.kind === "session")
    return { ...entry, event: { ...event, terms: { ...event.terms, params: {} } } };
  return entry;
}
