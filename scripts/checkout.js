// Gets a checkout ready to run. It needs nothing but Node and npm, and prints only to standard error.
import { spawnSync } from "node:child_process";
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, readJson, STAMP_FILE, sourceStamp } from "./stamp.js";

/** Debian packages that only the tests use. The second line is a desktop app, with the servers and viewers that show it. */
export const TEST_PACKAGES = [
  ["poppler-utils", "tinyproxy-bin", "tmux"],
  ["homebank", "xrdp", "xorgxrdp", "tigervnc-tools", "freerdp2-x11", "tigervnc-viewer", "xdotool", "openssl"],
].flat();

/** The Debian packages of the real apps that rows are entered into. */
export const APP_PACKAGES = readFileSync(join(ROOT, "test/apps/packages.txt"), "utf8")
  .split("\n")
  .filter(Boolean);

/** Installs what is missing, with these Debian packages, and runs jest. */
export async function runTests(packages, args) {
  readyCheckout();
  await readySystem(packages);
  process.exitCode =
    spawnSync("npm", ["run", "--silent", "jest", "--", ...args], { stdio: "inherit" }).status ?? 1;
}

export function readyCheckout() {
  if (!hasDependencies()) {
    console.error("Installing the npm packages, and building");
    step("npm", "ci", "--include=dev", "--no-audit", "--no-fund", "--loglevel=error");
  }
  buildIfStale();
}

export function buildIfStale() {
  if (!existsSync(STAMP_FILE) || readFileSync(STAMP_FILE, "utf8") !== sourceStamp()) {
    console.error("Building");
    step(process.execPath, "scripts/build.js");
  }
}

/** Installs what Deskhand itself needs, and these Debian packages beside it. */
export async function readySystem(packages) {
  const { installPackages } = await import("../dist/cli/install/packages.js");
  await installPackages(packages, process.env).catch((error) => {
    console.error(error.message);
    process.exit(1);
  });
  step(process.execPath, "dist/cli/main.js", "setup");
}

/** Runs a command in the checkout, and exits where it fails. */
export function step(command, ...args) {
  const { status } = spawnSync(command, args, { cwd: ROOT, stdio: ["inherit", 2, 2] });
  if (status !== 0) process.exit(1);
}

/** npm writes its own record of what it installed last, so an interrupted install has none. */
function hasDependencies() {
  const record = "node_modules/.package-lock.json";
  if (!existsSync(join(ROOT, record))) return false;
  // A link leads to packages that another checkout looks after, and `npm ci` would empty it.
  if (lstatSync(join(ROOT, "node_modules")).isSymbolicLink()) return true;
  const installed = readJson(record).packages;
  return Object.entries(readJson("package-lock.json").packages).every(
    ([path, { version, optional }]) => path === "" || optional || installed[path]?.version === version,
  );
}
