import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onPath } from "./path.js";
import type { Environment, Settings } from "./settings.js";

/** Where Debian's package puts the browser, and so where a desktop starts it. */
const CHROMIUM = "/usr/lib/chromium/chromium";

/** Podman comes first, since it needs neither a daemon nor a group that amounts to root. */
const ENGINES = ["podman", "docker"] as const;

/** Whether apt would install Chromium as a snap, which cannot run in a sandbox. Linux Mint packages its own. */
export function hasOnlySnapChromium(root = "/"): boolean {
  const release = join(root, "etc/os-release");
  if (existsSync(join(root, CHROMIUM)) || !existsSync(release)) return false;
  const text = readFileSync(release, "utf8");
  return /^ID(_LIKE)?=.*\bubuntu\b/m.test(text) && !/^ID=.*\blinuxmint\b/m.test(text);
}

/** Bubblewrap, unless this machine has Chromium only as a snap and has a container engine. */
export function defaultSandbox(env: Environment, root?: string): Settings["sandbox"] {
  return (hasOnlySnapChromium(root) && ENGINES.find((engine) => onPath(engine, env))) || "bubblewrap";
}
