import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type Engine, imageName } from "../../sandbox/container.js";
import { readAuthorities } from "../../settings/authorities.js";
import { hasOnlySnapChromium } from "../../settings/isolation.js";
import { packageFile } from "../../settings/package.js";
import { onPath } from "../../settings/path.js";
import { proxyVariables } from "../../settings/proxies.js";
import type { Environment, Settings } from "../../settings/settings.js";
import { say } from "../terminal.js";
import { addToImage, packagesOf, proxyArguments } from "./apps.js";
import { bubblewrapFault } from "./sandbox.js";

/** Without dpkg, a Debian package counts as installed if its program is found. */
const PACKAGE_PROGRAMS = {
  bubblewrap: "bwrap",
  chromium: "chromium",
  "libreoffice-calc": "soffice",
  mousepad: "mousepad",
  openbox: "openbox",
  "tigervnc-standalone-server": "Xvnc",
};

/** The Debian packages that this host needs. A container brings its own, but the local Temporal runs in bubblewrap. */
export function desktopPackages({ sandbox, temporal, apps }: Settings): string[] {
  if (sandbox !== "bubblewrap") return temporal ? [] : ["bubblewrap"];
  const listed = readFileSync(packageFile("sandbox-image/packages.txt"), "utf8");
  return ["bubblewrap", ...listed.split("\n").filter(Boolean), ...packagesOf(apps)];
}

/** Throws if the distribution has Chromium only as a snap, which cannot run in bubblewrap. */
export function refuseSnapChromium({ sandbox, env }: Settings): void {
  if (sandbox !== "bubblewrap" || !hasOnlySnapChromium()) return;
  const cure = env.DESKHAND_SANDBOX ? "Unset DESKHAND_SANDBOX" : "Run: sudo apt-get install --yes podman";
  throw new Error(
    `Ubuntu's Chromium is a snap, which cannot run in a sandbox, so desktops need a container. ${cure}`,
  );
}

/**
 * Installs what a desktop needs, and tests the sandbox. If the kernel forbade it, every desktop of a task would fail to
 * start.
 */
export async function installDesktop(settings: Settings, { upgrade = false } = {}): Promise<void> {
  const { sandbox, env } = settings;
  refuseSnapChromium(settings);
  // Check this file now. A worker would reject it only after everything had been installed.
  readAuthorities(env);
  if (sandbox === "bubblewrap") await installNewestOffice(env, { upgrade });
  await installPackages(desktopPackages(settings), env);
  const fault = usesBubblewrap(settings) && (await bubblewrapFault());
  if (fault)
    throw new Error(
      `${sandbox === "bubblewrap" ? "No desktop can" : "The local Temporal cannot"} start. ${fault}`,
    );
  if (sandbox === "bubblewrap") return;
  await buildImage(sandbox, env);
  addToImage(sandbox, settings.apps, env);
}

export function usesBubblewrap({ sandbox, temporal }: Settings): boolean {
  return sandbox === "bubblewrap" || !temporal;
}

/** Builds the desktop's image unless the engine has it. */
async function buildImage(engine: Engine, env: Environment): Promise<void> {
  if (!onPath(engine, env)) throw new Error(`DESKHAND_SANDBOX is ${engine}, which is not installed.`);
  const image = imageName();
  if (spawnSync(engine, ["image", "inspect", image], { env, stdio: "ignore" }).status === 0) return;
  if (!env.DESKHAND_SANDBOX) say(`Ubuntu's Chromium is a snap, so desktops run in ${engine}.`);
  say(`Building ${image} with ${engine}`, "bold");
  const build = ["build", ...proxyArguments(env), "--tag", image, packageFile("sandbox-image")];
  const [code] = await once(spawn(engine, build, { env, stdio: ["ignore", 2, 2] }), "exit");
  if (code !== 0) throw new Error(`${engine} did not build ${image}. Mend what it says above.`);
}

export function missingPackages(packages: string[], env: Environment): string[] {
  if (packages.length === 0) return [];
  if (!onPath("dpkg-query", env)) {
    const absent = Object.entries(PACKAGE_PROGRAMS).filter(([, program]) => !onPath(program, env));
    return absent.map(([name]) => name).filter((name) => packages.includes(name));
  }
  // The query exits with 1 if a package is unknown, but still lists the others.
  const format = "--showformat=${Package} ${db:Status-Status}\n";
  const { stdout } = spawnSync("dpkg-query", ["--show", format, ...packages], { env, encoding: "utf8" });
  const lines = stdout.split("\n");
  return packages.filter((name) => !lines.includes(`${name} installed`));
}

/** Installs those that are missing with apt, through sudo where we are not root, after saying which. */
export async function installPackages(packages: string[], env: Environment): Promise<void> {
  const missing = missingPackages(packages, env).join(" ");
  if (!missing) return;
  if (!onPath("apt-get", env)) {
    throw new Error(`Install your system's equivalents of these Debian packages: ${packages.join(" ")}`);
  }
  const install = `apt-get install --yes --no-install-recommends ${missing}`;
  const sudo = process.getuid?.() === 0 ? [] : ["sudo"];
  if (sudo.length > 0 && !onPath("sudo", env))
    throw new Error(`Packages are missing. As root, run: ${install}`);

  say(`Installing with ${[...sudo, "apt"].join(" ")}: ${missing}`, "bold");
  const asRoot = (line: string) => runAsRoot(line.split(" "), env);
  // One unreachable source fails the update, and need not fail the install. What counts is checked below.
  await asRoot("apt-get update --quiet");
  // An unattended upgrade may hold apt's lock for minutes after a boot.
  await asRoot(`${install} --quiet --option DPkg::Lock::Timeout=300`);
  const left = missingPackages(packages, env).join(" ");
  if (left)
    throw new Error(`apt did not install ${left}. Mend what it says above, or as root run: ${install}`);
}

/**
 * Installs LibreOffice from the distribution's backports, where they have it. One that is installed already is
 * replaced only with `upgrade`, since looking for a newer one takes seconds and may ask for a password.
 */
async function installNewestOffice(env: Environment, { upgrade }: { upgrade: boolean }): Promise<void> {
  const sudo = process.getuid?.() === 0 ? [] : ["sudo"];
  if (!["apt-get", "dpkg-query", ...sudo].every((program) => onPath(program, env))) return;
  const query = ["--show", "--showformat=${db:Status-Status} ${Version}", "libreoffice-calc"];
  const [status, version = ""] = spawnSync("dpkg-query", query, { env, encoding: "utf8" }).stdout.split(" ");
  if (status === "installed" && (!upgrade || version.includes("~bpo"))) return;
  say(
    `Installing LibreOffice from the distribution's backports with ${[...sudo, "apt"].join(" ")}, since older ones cannot calculate many of Excel's functions. On Debian, this adds the backports to apt's sources.`,
    "bold",
  );
  await runAsRoot(["sh", packageFile("sandbox-image/backports.sh")], env);
}

/**
 * Runs apt, or a script that calls it, and gives its exit status. sudo drops the proxies' variables, and would log them
 * with their password as arguments, so they go through standard input.
 */
export async function runAsRoot(command: string[], env: Environment): Promise<number | null> {
  const variables = Object.entries({ DEBIAN_FRONTEND: "noninteractive", ...proxyVariables(env) });
  const script = 'while read -r variable; do export "$variable"; done; exec "$@"';
  const sudo = process.getuid?.() === 0 ? [] : ["sudo"];
  const [file = "", ...args] = [...sudo, "/bin/sh", "-c", script, "sh", ...command];
  const child = spawn(file, args, { env, stdio: ["pipe", 2, 2] });
  // Where sudo refuses, nobody reads this, and the exit status says so.
  child.stdin?.on("error", () => {}).end(variables.map(([name, value]) => `${name}=${value}\n`).join(""));
  await once(child, "exit");
  return child.exitCode;
}
