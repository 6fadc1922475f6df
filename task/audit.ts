import { type Entry, type Event, type Hash, type Image, imagesOf, type StoredFile } from "./log.js";
import type { Status } from "./status.js";

/** A stored object that is not what the log says it is. */
export interface Problem {
  fault: "changed" | "missing";
  /** Its key under the task's prefix. */
  object: string;
  /** What it is to the task, in words. */
  what: string;
}

/** What an export found. The trail is intact where there are no `problems`. */
export interface Audit {
  id: string;
  exportedAt: string;
  /** The last entry's hash, which vouches for all else. */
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
  return `${what} ${fault === "missing" ? "is missing" : "was changed"}: ${object}`;
}

export function imagePath({ hash, mediaType }: Image): string {
  return `images/${hash}.${mediaType === "image/png" ? "png" : "jpg"}`;
}

/** Where in an export the files that an event names are. */
export function filePath(kind: Event["kind"], { path, hash }: StoredFile): string {
  if (kind === "checkpoint") return `versions/${hash}`;
  return `${kind === "task" ? "given" : "files"}/${path}`;
}

/** A blob with its place in an export. */
export interface NamedBlob {
  hash: Hash;
  path: string;
  what: string;
  /** Given where it may be large. */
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

/** An entry without what only the API needs, which is most of its size. */
export function forDisplay(entry: Entry): Entry {
  const { event } = entry;
  if (event.kind === "reply") return { ...entry, event: { ...event, content: [] } };
  if (event.kind === "session")
    return { ...entry, event: { ...event, terms: { ...event.terms, params: {} } } };
  return entry;
}
