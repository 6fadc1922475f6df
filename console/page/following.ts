import { useRef, useState } from "preact/hooks";
import type { Entry, Hash } from "../../task/log.js";
import { hasEnded } from "../../task/status.js";
import type { TaskProgress } from "../tasks.js";
import { get, queryOf, usePolling } from "./api.js";

const REFRESH_MS = 400;

/** Enough for the latest turns. The entries of an open session take a request to the store each. */
const FIRST_ENTRIES = 12;
const MORE_ENTRIES = 1500;

export interface Following {
  progress?: TaskProgress;
  origin?: Entry;
  /** The latest entries of the log. New ones are appended, and earlier ones are prepended as they load. */
  entries: Entry[];
}

/** Follows a task. Its latest steps come first, so that a long one opens as quickly as a short one. */
export function useFollowing(path: string): Following & { error?: string } {
  const known = useRef<Following>({ entries: [] });
  const [shown, show] = useState(known.current);
  const update = (change: Following) => show((known.current = { ...known.current, ...change }));
  const readEntries = (from: Hash, limit: number, after?: Hash) =>
    get<Entry[]>(`${path}/log${queryOf({ from, limit, after })}`);

  async function upTo(head: Hash | null): Promise<Entry[]> {
    const { entries } = known.current;
    const last = entries.at(-1)?.hash;
    if (!head || entries.some(({ hash }) => hash === head)) return entries;
    if (!last) return readEntries(head, FIRST_ENTRIES);
    const fresh = await readEntries(head, MORE_ENTRIES, last);
    // If entries were missed in between, the list starts again from the latest ones.
    return fresh[0]?.parent === last ? [...entries, ...fresh] : fresh;
  }

  const error = usePolling(path, async () => {
    const [progress, origin] = await Promise.all([
      get<TaskProgress>(path),
      known.current.origin ?? get<Entry | null>(`${path}/origin`),
    ]);
    // The task's status is shown even if its log cannot be read.
    const entries = await upTo(progress.head).catch((failure: unknown) => {
      update({ ...known.current, progress, origin: origin ?? undefined });
      throw failure;
    });
    update({ progress, origin: origin ?? undefined, entries });
    const earlier = entries[0]?.parent;
    if (!earlier)
      return hasEnded(progress.status.state) && (origin || !progress.head) ? undefined : REFRESH_MS;
    update({ entries: [...(await readEntries(earlier, MORE_ENTRIES)), ...entries] });
    return 0;
  });
  return { ...shown, error };
}
