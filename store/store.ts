import { LRUCache } from "lru-cache";
import type { Entry, Event } from "../task/log.js";
import { Archive } from "./archive.js";
import { BatchStore } from "./batches.js";
import { Blobs } from "./blobs.js";
import type { Bucket } from "./bucket.js";
import { Entries } from "./entries.js";
import { migrateRowRecord } from "./migrations.js";
import { Records } from "./records.js";
import { RoutineRecords } from "./routines.js";
import { RowRecords } from "./rows.js";

/** All that is stored of one task. */
export interface TaskStore {
  blobs: Blobs;
  entries: Entries;
  records: Records;
  archive: Archive;
  batch: BatchStore;
  /** What is remembered of rows, which all batches share. */
  rows: RowRecords;
  routines(name: string, app: string): RoutineRecords;
  /** Is called with each event once its entry is stored. */
  onStored(event: Event): void;
  /** Removes all of it. */
  delete(): Promise<void>;
}

export type Store = (task: string) => TaskStore;

/** A screenshot is read once, by the next turn. A worker pays about three bytes of memory for each one kept here. */
const BLOB_CACHE = { maxSize: 8 * 2 ** 20, maxEntrySize: 4 * 2 ** 20 };
/** The size is in characters. Each turn reads its whole session, and this holds dozens of sessions. */
const ENTRY_CACHE = { maxSize: 16 * 2 ** 20 };

/** Blobs and entries never change, so each process caches the latest ones. */
export function createStore(bucket: Bucket, onStored?: (task: string, event: Event) => void): Store {
  const blobCache = new LRUCache<string, Uint8Array>(BLOB_CACHE);
  const entryCache = new LRUCache<string, Entry>(ENTRY_CACHE);

  return function store(task): TaskStore {
    const prefix = `tasks/${encodeURIComponent(task)}/`;
    const records = new Records(bucket, prefix);
    // A row reads its batch's blobs, so that shared files are not stored again for each row.
    const blobs = new Blobs(bucket, `${prefix}blobs/`, blobCache, async () => {
      const batch = (await records.start.read())?.batch;
      return batch === undefined ? undefined : store(batch).blobs;
    });
    return {
      blobs,
      entries: new Entries(bucket, prefix, entryCache),
      records,
      batch: new BatchStore(bucket, prefix, blobs),
      rows: new RowRecords(bucket, (record) => migrateRowRecord(store, record)),
      routines: (name, app) => new RoutineRecords(bucket, name, app),
      archive: new Archive(bucket, prefix),
      onStored: (event) => onStored?.(task, event),
      delete: () => bucket.deletePrefix(prefix),
    };
  };
}

/** The id of every task of which something is stored. */
export async function storedTasks(bucket: Bucket): Promise<string[]> {
  return (await bucket.list("tasks/")).map(decodeURIComponent);
}
