import { spawnSync } from "node:child_process";
import { existsSync, statfsSync, statSync } from "node:fs";
import { probeContainer } from "../../sandbox/container.js";
import { hasModelKey } from "../../settings/read.js";
import { readSecrets, secretNames } from "../../settings/secrets.js";
import { findServices } from "../../settings/services.js";
import type { Settings } from "../../settings/settings.js";
import { livePart, readStack } from "../../settings/stack.js";
import { openBucket } from "../../store/bucket.js";
import { passwordsOf } from "../../task/apps.js";
import { messageOf } from "../../task/errors.js";
import { brief, count } from "../../task/text.js";
import { withDeskhand } from "../connect.js";
import { commandLine } from "../hints.js";
import { describeMissing, readAtBoot } from "../stack/at-boot.js";
import { PARTS } from "../stack/parts.js";
import { lastProgram } from "../stack/versions.js";
import { checkPrograms } from "./apps.js";
import { api, authorities, downloads, proxy, reach } from "./network.js";
import { desktopPackages, missingPackages, refuseSnapChromium, usesBubblewrap } from "./packages.js";
import { copiesOf, type ProgramName } from "./programs.js";
import { bubblewrapFault } from "./sandbox.js";

export interface Finding {
  subject: string;
  verdict: "ok" | "note" | "fault";
  detail: string;
}

/**
 * The result of one check, or undefined if it does not apply to these settings. A check that throws is reported as a
 * fault.
 */
export type Outcome = [Finding["verdict"], detail: string] | undefined;

type Examination = (settings: Settings) => Outcome | Promise<Outcome>;

const EXAMINATIONS: Record<string, Examination> = {
  packages,
  sandbox,
  landlock,
  temporal: (settings) => stackProgram("temporal", settings),
  garage: (settings) => stackProgram("garage", settings),
  disk,
  key,
  secrets,
  apps,
  stack,
  boot,
  services,
  proxy,
  authorities,
  api,
  downloads,
};

/** Looks at everything that a task needs, and tries the servers of `urls`. It installs nothing and starts nothing. */
export async function examine(settings: Settings, urls: string[] = []): Promise<Finding[]> {
  const sites = urls.map((url): [string, Examination] => ["url", () => reach(settings, url)]);
  const findings = [...Object.entries(EXAMINATIONS), ...sites].map(
    async ([subject, look]): Promise<Finding[]> => {
      try {
        const outcome = await look(settings);
        return outcome ? [{ subject, verdict: outcome[0], detail: outcome[1] }] : [];
      } catch (error) {
        return [{ subject, verdict: "fault", detail: brief(messageOf(error), 500) }];
      }
    },
  );
  return (await Promise.all(findings)).flat();
}

function packages(settings: Settings): Outcome {
  refuseSnapChromium(settings);
  const missing = missingPackages(desktopPackages(settings), settings.env);
  if (missing.length === 0) return ["ok", "installed"];
  return ["fault", `missing: ${missing.join(" ")}\nInstall them with: ${commandLine(settings, "setup")}`];
}

async function sandbox(settings: Settings): Promise<Outcome> {
  const fault = usesBubblewrap(settings) && (await bubblewrapFault());
  if (fault) return ["fault", fault];
  if (settings.sandbox === "bubblewrap") return ["ok", "bubblewrap can isolate a desktop"];
  const problem = await probeContainer(settings.sandbox);
  if (problem === undefined) return ["ok", `${settings.sandbox} can run the desktop's image`];
  return ["fault", `${problem}\nIf the image is missing, build it with: ${commandLine(settings, "setup")}`];
}

/** Asks the kernel for Landlock's version, as sandbox-image/settings/bin/confined does. */
function landlock({ env }: Settings): Outcome {
  const { status } = spawnSync("perl", ["-e", "exit(syscall(444, 0, 0, 1) < 1)"], { env });
  if (status !== 1) return undefined;
  return [
    "note",
    "off in this kernel, so a desktop's other apps can open its browser's cookies. Add it to lsm= at boot.",
  ];
}

function stackProgram(name: ProgramName, settings: Settings): Outcome {
  if (settings.temporal) return undefined;
  const file = [lastProgram(name, settings)?.file, ...copiesOf(name, settings)].find(
    (each) => each && existsSync(each),
  );
  return file ? ["ok", file] : ["fault", `missing. Install it with: ${commandLine(settings, "setup")}`];
}

function disk({ home }: Settings): Outcome {
  if (!existsSync(home)) return undefined;
  const { bavail, bsize } = statfsSync(home);
  const gigabytes = (bavail * bsize) / 1e9;
  const free = `${gigabytes.toFixed(1)} GB free for ${home}`;
  return gigabytes >= 1 ? ["ok", free] : ["fault", `${free}. Make room, or move DESKHAND_HOME.`];
}

function key({ env, catalog }: Settings): Outcome {
  if (catalog.provider !== "anthropic") return undefined;
  if (hasModelKey(env)) return ["ok", "ANTHROPIC_API_KEY is set"];
  return ["note", "ANTHROPIC_API_KEY is not set. Without it, only the demo and routines run."];
}

async function secrets({ secretsFile: file, env }: Settings): Promise<Outcome> {
  if (!existsSync(file)) return undefined;
  const found = `${count((await readSecrets(file, secretNames(file), env)).length, "secret")} in ${file}`;
  const isPrivate = (statSync(file).mode & 0o077) === 0;
  return isPrivate ? ["ok", found] : ["note", `${found}, which others can read. Run: chmod 600 ${file}`];
}

async function apps(settings: Settings): Promise<Outcome> {
  if (settings.apps.length === 0) return undefined;
  checkPrograms(settings.apps, settings);
  await readSecrets(settings.secretsFile, passwordsOf(settings.apps), settings.env);
  return ["ok", settings.apps.map(({ name }) => name).join(", ")];
}

function stack(settings: Settings): Outcome {
  if (settings.temporal) return undefined;
  const state = readStack(settings.home);
  const dead = PARTS.map(({ name }) => name).filter((name) => !livePart(state, name)?.ready);
  if (dead.length === 0) return ["ok", "up"];
  const missing = dead.length === PARTS.length ? "down" : `up but for its ${dead.join(", ")}`;
  return ["ok", `${missing}; a command starts what it needs`];
}

function boot(settings: Settings): Outcome {
  const atBoot = readAtBoot(settings);
  if (!atBoot) return undefined;
  return atBoot.missing.length > 0 ? ["note", describeMissing(atBoot)] : ["ok", atBoot.unit];
}

async function services(settings: Settings): Promise<Outcome> {
  const found = findServices(settings);
  if (!found) return undefined;
  await withDeskhand(settings, (deskhand) => deskhand.list({ limit: 1 }), found);
  const bucket = openBucket(found.store, 1);
  await bucket.get("doctor").finally(() => bucket.close());
  return ["ok", `Temporal at ${found.temporal.address} and the bucket ${found.store.bucket} answer`];
}
