import type { Client } from "@temporalio/client";
import type { Catalog } from "../conversation/catalog.js";
import type { Bucket } from "../store/bucket.js";
import type { TaskStore } from "../store/store.js";

/** The services that the library uses. */
export interface Backend {
  temporal: Client;
  /** The store is opened on first use. Its S3 client is slow to load, and a running task's status does not need it. */
  store(task: string): Promise<TaskStore>;
  bucket(): Promise<Bucket>;
  queue: string;
  catalog: Catalog;
}
