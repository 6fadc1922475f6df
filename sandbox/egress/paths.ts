import { posix } from "node:path";
import { percentDecode } from "../../requests/encoding.js";
import { matchesGlob } from "../../task/text.js";

/** What one server or another does to a path before it routes it. */
const RESPELLINGS: ((path: string) => string)[] = [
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
  // A last slash, dot or space, and a format such as Rails's `.json`.
  (path) => path.replace(/(?<=.)[/. ]$|\.\w+$/, ""),
];

/** An honest path has a handful of readings. One with more than this is taken to match. */
const MAX_READINGS = 200;

/**
 * Whether any server might take `path` for one that fits `glob`. Servers apply different respellings in
 * different orders, so no one normal form is safe: this tries them all, and errs toward holding.
 */
export function matchesPath(glob: string, path: string): boolean {
  const wanted = posix.normalize(percentDecode(glob)).normalize("NFKC");
  const readings = new Set([path]);
  for (const reading of readings) {
    if (matchesGlob(wanted, reading) || matchesGlob(wanted, `${reading}/`)) return true;
    if (readings.size > MAX_READINGS) return true;
    for (const respell of RESPELLINGS) readings.add(respell(reading));
  }
  return false;
}
