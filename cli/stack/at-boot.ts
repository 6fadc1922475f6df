// A systemd user unit that starts the local stack with the machine.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeDurably } from "../../settings/durable.js";
import { packageFile } from "../../settings/package.js";
import { onPath } from "../../settings/path.js";
import { withoutCredentials } from "../../settings/proxies.js";
import { configFolderOf } from "../../settings/read.js";
import { secretVariables } from "../../settings/secrets.js";
import type { Environment, Settings } from "../../settings/settings.js";
import { InputError, messageOf } from "../../task/errors.js";
import { brief } from "../../task/text.js";
import { execute } from "../install/programs.js";
import { userName } from "../user.js";
import { settingsIn } from "./worker.js";

const UNIT = "deskhand.service";

/** The variables that a login would set, which locate the programs, the downloads and the container engine. */
const LOGIN_VARIABLES = [
  "PATH",
  "XDG_CACHE_HOME",
  "DESKHAND_HOME",
  "DOCKER_HOST",
  "DOCKER_CONTEXT",
  "CONTAINERS_CONF",
];

/** The settings that may be written to disk. Any other may be a key. */
const PUBLIC =
  /^DESKHAND_(?!.*(KEY|TOKEN)$)|_(URL(_S3)?|REGION|PROFILE|FILE|RESOURCE|PROXY|HOME|CERTS|(PROJECT|WORKSPACE)_ID)$|^GOOGLE_APPLICATION_CREDENTIALS$/;

const KEYS_HEADING = "# The keys and passwords that Deskhand gets at boot, as lines of NAME='value'.\n";

export interface AtBoot {
  unit: string;
  /** The file in which the user puts what Deskhand does not write to disk. */
  keys: string;
  /** The variables that this shell has, and that the stack will lack after a boot. */
  missing: string[];
}

export function requireSystemd({ env }: Settings): void {
  if (onPath("systemctl", env) && onPath("loginctl", env)) return;
  throw new InputError('--at-boot needs systemd. Have this machine\'s init run "deskhand up" as your user.');
}

/** Writes and enables the unit, in place of an earlier one. The stack that runs now is left as it is. */
export async function startAtBoot(settings: Settings): Promise<AtBoot> {
  const { env } = settings;
  const { unit, keys } = filesOf(env);
  for (const file of [unit, keys]) mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  if (!existsSync(keys)) writeFileSync(keys, KEYS_HEADING, { mode: 0o600 });
  writeDurably(unit, unitText(sortVariables(settings).written, keys));

  const user = userName();
  const fail = (advice: string) => (error: unknown) => {
    throw new Error(
      `The stack is up, but will not start at boot. ${advice} (${brief(messageOf(error), 300)})`,
    );
  };
  // Without this, a user's units start only at their login. It also starts their systemd, where su has not.
  await execute("loginctl", ["--no-ask-password", "enable-linger", user], env).catch(
    async (error: unknown) => {
      if (!existsSync(join("/var/lib/systemd/linger", user)))
        fail(`Run "sudo loginctl enable-linger ${user}", and then this again.`)(error);
    },
  );
  const session = { XDG_RUNTIME_DIR: `/run/user/${process.getuid?.()}`, ...env };
  // The unit is enabled by its path, since systemd may not have this shell's XDG_CONFIG_HOME.
  await execute("systemctl", ["--user", "enable", unit], session).catch(
    fail("systemd did not enable its unit."),
  );
  return { unit, keys, missing: missingAtBoot(settings) };
}

/** Undefined where the stack has no enabled unit. */
export function readAtBoot(settings: Settings): AtBoot | undefined {
  const files = filesOf(settings.env);
  const ownHome = quote(`DESKHAND_HOME=${settings.home}`);
  const enabled = join(dirname(files.unit), "default.target.wants", UNIT);
  const isOurs = existsSync(enabled) && readFileSync(enabled, "utf8").includes(ownHome);
  return isOurs ? { ...files, missing: missingAtBoot(settings) } : undefined;
}

export function describeMissing({ keys, missing }: AtBoot): string {
  return `Deskhand writes no key or password to disk, so after a boot it will lack ${missing.join(", ")}.
Add a line of NAME='value' for each to ${keys}, which only you can read.`;
}

function filesOf(env: Environment) {
  const folder = configFolderOf(env);
  return { unit: join(dirname(folder), "systemd/user", UNIT), keys: join(folder, "environment") };
}

function missingAtBoot(settings: Settings): string[] {
  const { keys } = filesOf(settings.env);
  const text = existsSync(keys) ? readFileSync(keys, "utf8") : "";
  const given = text
    .match(/^\w+(?==)/gm)
    ?.map((name) => name.replace(/^\w+_proxy$/, (it) => it.toUpperCase()));
  return sortVariables(settings).withheld.filter((name) => !given?.includes(name));
}

function sortVariables({ env, secretsFile }: Settings) {
  const secrets = secretVariables(secretsFile);
  const isPublic = (name: string, value = env[name] ?? "") =>
    PUBLIC.test(name) && !secrets.includes(name) && withoutCredentials(value) === value;
  // The proxies' variables are there in both cases, and one is enough.
  const names = settingsIn(env).filter((name) => !/^\w+_proxy$/.test(name));
  const written = [...LOGIN_VARIABLES, ...names.filter((name) => isPublic(name))];
  return {
    written: written.flatMap((name) => (env[name] ? [`${name}=${env[name]}`] : [])),
    withheld: names.filter((name) => !isPublic(name)),
  };
}

function unitText(variables: string[], keys: string): string {
  const deskhand = [process.execPath, packageFile("dist/cli/main.js")].map(quote).join(" ");
  return `# Written by "deskhand up --at-boot". To undo that: systemctl --user disable ${UNIT}
[Unit]
Description=Deskhand's local stack

[Service]
# The command returns once the parts are ready, and each part has a watchdog of its own.
Type=oneshot
RemainAfterExit=yes
# The colon keeps systemd from reading a $ in a path as a variable.
ExecStart=:${deskhand} up
ExecStop=:${deskhand} down
Restart=on-failure
RestartSec=30
# A desktop that runs out of memory must not take the stack along.
OOMPolicy=continue
# What "up" prints has the console's token in it.
StandardOutput=null
StandardError=journal
${variables.map((variable) => `Environment=${quote(variable)}`).join("\n")}
EnvironmentFile=-${keys.replaceAll("%", "%%")}

[Install]
WantedBy=default.target
`;
}

/** Quotes a word for a unit file: see systemd.syntax(7). systemd accepts all of JSON's escapes. */
function quote(word: string): string {
  return JSON.stringify(word).replaceAll("%", "%%");
}
