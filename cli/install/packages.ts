import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type Engine, imageName } from "../../sandbox/container.js";
import { packageFile } from "../../settings/package.js";
import type { Environment, Settings } from "../../settings/settings.js";
import { say } from "../terminal.js";
import { addToImage, packagesOf } from "./apps.js";
import { onPath } from "./programs.js";
import { bubblewrapFault } from "./sandbox.js";

/** Where there is no dpkg to ask, these programs stand for their Debian packages. */
const LANDMARKS = {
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

/** It also tries the sandbox: where the kernel forbids one, a task would only lose desktop after desktop. */
export async function installDesktop(settings: Settings): Promise<void> {
  const { sandbox, env } = settings;
  await installPackages(desktopPackages(settings), env);
  if (sandbox !== "bubblewrap") {
    await buildImage(sandbox, env);
    return addToImage(sandbox, settings.apps, env);
  }
  const fault = await bubblewrapFault();
  if (fault) throw new Error(`No desktop can start. ${fault}`);
}

/** Builds the desktop's image unless the engine has it. */
async function buildImage(engine: Engine, env: Environment): Promise<void> {
  if (!onPath(engine, env)) throw new Error(`DESKHAND_SANDBOX is ${engine}, which is not installed.`);
  const image = imageName();
  if (spawnSync(engine, ["image", "inspect", image], { env, stdio: "ignore" }).status === 0) return;
  say(`Building ${image} with ${engine}`, "bold");
  const build = ["build", "--tag", image, packageFile("sandbox-image")];
  const [code] = await once(spawn(engine, build, { env, stdio: ["ignore", 2, 2] }), "exit");
  if (code !== 0) throw new Error(`${engine} did not build ${image}. Mend what it says above.`);
}

export function missingPackages(packages: string[], env: Environment): string[] {
  if (packages.length === 0) return [];
  if (!onPath("dpkg-query", env)) {
    const absent = Object.entries(LANDMARKS).filter(([, program]) => !onPath(program, env));
    return absent.map(([name]) => name).filter((name) => packages.includes(name));
  }
  // It exits with 1 where it knows nothing of a package, and still lists the others.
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
  const asRoot = async (line: string) => {
    const [file = "", ...args] = [...sudo, "env", "DEBIAN_FRONTEND=noninteractive", ...line.split(" ")];
    await once(spawn(file, args, { env, stdio: ["ignore", 2, 2] }), "exit");
  };
  // One unreachable source fails the update, and need not fail the install. What counts is checked below.
  await asRoot("apt-get update --quiet");
  // An unattended upgrade may hold apt's lock for minutes after a boot.
  await asRoot(`${install} --quiet --option DPkg::Lock::Timeout=300`);
  const left = missingPackages(packages, env).join(" ");
  if (left)
    throw new Error(`apt did not install ${left}. Mend what it says above, or as root run: ${install}`);
}
