import { posix } from "node:path";
import { percentDecode } from "../../requests/encoding.js";
import { matchesGlob } from "../../task/text.js";

/** The ways in which different servers normalise a path before they route it. */
const NORMALIZATIONS: ((path: string) => string)[] = [
  percentDecode,
  (path) =>
    path.replace(/%u([\da-f]{4})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16))),
  (path) => path.normalize("NFKC"),
  (path) => path.replaceAll("\\", "/"),
  (path) => path.replace(/;[^/]*/g, ""),
  (path) => path.replace(/\/{2,}/g, "/"),
  (path) => posix.normalize(path),
  // A URL parser resolves dots without merging slashes, reads //a/b as a host and a path, and cuts at ? and #.
  (path) => (URL.canParse(path, "http://host") ? new URL(path, "http://host").pathname : path),
  (path) => path.split("\0")[0] ?? path,
  // Drops a trailing slash, dot or space, or a format suffix such as Rails's `.json`.
  (path) => path.replace(/(?<=.)[/. ]$|\.\w+$/, ""),
];

/** A normal path has only a few variants. One with more than this is treated as a match. */
const MAX_VARIANTS = 200;

/**
 * Whether any server might treat `path` as one that matches `glob`. Servers apply different normalisations in different
 * orders, so no single normal form is safe. This tries every combination, and matches when in doubt.
 */
export function matchesPath(glob: string, path: string): boolean {
  const wanted = posix.normalize(percentDecode(glob)).normalize("NFKC");
  const variants = new Set([path]);
  for (const variant of variants) {
    if (matchesGlob(wanted, variant) || matchesGlob(wanted, `${variant}/`)) return true;
    if (variants.size > MAX_VARIANTS) return true;
    for (const normalize of NORMALIZATIONS) variants.add(normalize(variant));
  }
  return false;
}
