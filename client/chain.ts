import pMap from "p-map";
import type { Archive } from "../store/archive.js";
import { AT_ONCE } from "../store/batches.js";
import { hashOf } from "../store/blobs.js";
import type { Problem } from "../task/audit.js";
import { type Entry, type Hash, StoredEntry } from "../task/log.js";

/** An entry, with the stored text from which its hash is computed. */
export interface Link {
  entry: Entry;
  text: string;
}

const decode = (found: Uint8Array | Problem["fault"]) =>
  typeof found === "string" ? "" : Buffer.from(found).toString();

export function parseLink(text: string): Link | undefined {
  try {
    return { text, entry: { ...StoredEntry.parse(JSON.parse(text)), hash: hashOf(text) } };
  } catch {
    return undefined;
  }
}

/**
 * Reads a log backwards from `head`, or from its newest entry if there is no head, and checks each link. It continues
 * past a broken link, so that all faults are reported. Returns only the entries that match their hashes, oldest first.
 */
export async function verifyChain(
  archive: Archive,
  head?: Hash,
): Promise<{ links: Link[]; problems: Problem[] }> {
  const problems: Problem[] = [];
  const genuine = new Map<Hash, Link>();
  const stored = new Map<string, "intact" | "changed">();

  await pMap(
    await archive.names("log"),
    async (name) => {
      const text = decode(await archive.get("log", name));
      const link = hashOf(text) === name ? parseLink(text) : undefined;
      stored.set(name, link ? "intact" : "changed");
      if (link) genuine.set(name, link);
    },
    AT_ONCE,
  );
  await pMap(
    await archive.names("packs"),
    async (name) => {
      const packed = decode(await archive.get("packs", name))
        .split("\n")
        .map(parseLink);
      const holds = (link: Link | undefined, index: number) =>
        link && link.entry.hash === (index === packed.length - 1 ? name : packed[index + 1]?.entry.parent);
      if (packed.every(holds))
        for (const link of packed.flatMap((each) => each ?? [])) genuine.set(link.entry.hash, link);
      else problems.push({ fault: "changed", object: `packs/${name}`, what: "The copy of a session" });
    },
    AT_ONCE,
  );

  const links: Link[] = [];
  let hash: Hash | null | undefined = head ?? newestLeaf(genuine);
  while (hash) {
    const link = genuine.get(hash);
    const state = stored.get(hash) ?? "missing";
    const what = link
      ? `The log's "${link.entry.event.kind}" entry of ${link.entry.at}`
      : "An entry of the log";
    if (state !== "intact") problems.push({ fault: state, object: `log/${hash}`, what });
    if (link) links.push(link);
    genuine.delete(hash);
    stored.delete(hash);
    hash = link ? link.entry.parent : newestLeaf(genuine, links.at(-1)?.entry.at);
  }
  // The walk above misses a changed entry whose child is broken too.
  for (const [name, state] of stored) {
    if (state === "changed")
      problems.push({ fault: state, object: `log/${name}`, what: "An entry of the log" });
  }
  return { links: links.reverse(), problems };
}

/** The newest entry without a child, up to the time `until`. Failed attempts leave older entries without children. */
function newestLeaf(links: Map<Hash, Link>, until?: string): Hash | undefined {
  const entries = [...links.values()].map(({ entry }) => entry).filter(({ at }) => !until || at <= until);
  const followed = new Set(entries.map(({ parent }) => parent));
  const ends = entries.filter(({ hash }) => !followed.has(hash));
  return ends.sort((a, b) => b.at.localeCompare(a.at))[0]?.hash;
}
