// Installs and examines what the apps of DESKHAND_APPS need, on the host or in the desktop's image.
import { spawnSync } from "node:child_process";
import { locateApp } from "../../sandbox/app-files.js";
import { type Engine, imageName } from "../../sandbox/container.js";
import { proxyVariables } from "../../settings/proxies.js";
import type { Environment, Settings } from "../../settings/settings.js";
import { type App, isRemote, programOf } from "../../task/apps.js";
import { InputError } from "../../task/errors.js";
import { say } from "../terminal.js";

const VIEWERS = { rdp: "freerdp2-x11", vnc: "tigervnc-viewer" };

export function packagesOf(apps: App[]): string[] {
  return [...new Set(apps.flatMap((app) => (isRemote(app) ? VIEWERS[app.kind] : app.packages)))];
}

/**
 * The engine takes a variable that is passed without a value from its environment, and keeps proxy variables out of the
 * image.
 */
export function proxyArguments(env: Environment): string[] {
  return Object.keys(proxyVariables(env)).flatMap((name) => ["--build-arg", name]);
}

/** Adds a layer with the apps' packages to the desktop's image, whatever base that was built on. */
export function addToImage(engine: Engine, apps: App[], env: Environment): void {
  const missing = missingInImage(engine, packagesOf(apps), env).join(" ");
  if (!missing) return;
  say(`Adding to ${imageName()} with ${engine}: ${missing}`, "bold");
  const install = `DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends ${missing}`;
  const input = `FROM ${imageName()}\nUSER 0\nRUN apt-get update && ${install}\nUSER 65534:65534\n`;
  const { status } = spawnSync(engine, ["build", ...proxyArguments(env), "--tag", imageName(), "-"], {
    env,
    input,
    stdio: ["pipe", 2, 2],
  });
  if (status !== 0) throw new Error(`${engine} did not install ${missing}. Mend what it says above.`);
}

/** Throws an `InputError` for the first app whose program a desktop would lack. */
export function checkPrograms(apps: App[], { sandbox, env }: Settings): void {
  for (const app of apps) {
    if (sandbox === "bubblewrap") locateApp(app);
    else if (
      !succeedsInImage(sandbox, ["sh", "-c", 'PATH=$PATH:/usr/games command -v "$0"', programOf(app)], env)
    )
      throw new InputError(
        `The app "${app.name}" cannot start, since ${imageName()} has no program ${programOf(app)}. Name its "packages" in DESKHAND_APPS and run setup, or build the image on a base that has it.`,
      );
  }
}

function missingInImage(engine: Engine, packages: string[], env: Environment): string[] {
  return packages.filter((name) => !succeedsInImage(engine, ["dpkg", "--status", name], env));
}

function succeedsInImage(engine: Engine, command: string[], env: Environment): boolean {
  const run = ["run", "--rm", "--pull=never", "--network=none", imageName(), ...command];
  return spawnSync(engine, run, { env, stdio: "ignore" }).status === 0;
}
