import { execFile } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { promisify } from "node:util";
import { createFetch } from "../../network/fetch.js";
import { withLock } from "../../sandbox/lock.js";
import { readAuthorities } from "../../settings/authorities.js";
import { allOnPath, onPath } from "../../settings/path.js";
import { withoutCredentials } from "../../settings/proxies.js";
import type { Environment, Settings } from "../../settings/settings.js";
import { messageOf } from "../../task/errors.js";
import { say } from "../terminal.js";
import { downloadMicromamba } from "./micromamba.js";

/** The stack's programs, each with the conda-forge package that we take where it is not on PATH. */
export const PROGRAMS = { temporal: "temporalio-cli=1.7.0", garage: "garage=2.2.0" };
export type ProgramName = keyof typeof PROGRAMS;

/** Runs a short command to its end and returns its output. Its error holds what the command complained of. */
export async function execute(file: string, args: string[], env: Environment = {}, timeout = 30_000) {
  return (await promisify(execFile)(file, args, { env, timeout })).stdout;
}

/** Where a program is, without installing it. Our own copy comes first, since PATH changes from shell to shell. */
export function copiesOf(name: ProgramName, settings: Settings): string[] {
  const own = ownCopy(name, settings);
  return [...(own ? [own] : []), ...allOnPath(name, settings.env)];
}

/** Where a program is, after installing it into the cache folder if need be. */
export async function program(name: ProgramName, settings: Settings): Promise<string> {
  return copiesOf(name, settings)[0] ?? installed(name, settings);
}

/** Our own copy of a program, in the cache folder. */
export function installed(name: ProgramName, settings: Settings): Promise<string> {
  return withLock(settings.cache, async () => ownCopy(name, settings) ?? install(name, settings));
}

function ownCopy(name: ProgramName, settings: Settings): string | undefined {
  const { binary, marker } = placeOf(name, settings);
  return existsSync(marker) && existsSync(binary) ? binary : undefined;
}

function placeOf(name: ProgramName, { cache }: Settings) {
  const prefix = join(cache, PROGRAMS[name].replace("=", "-"));
  return { prefix, binary: join(prefix, "bin", name), marker: join(prefix, "installed") };
}

async function install(name: ProgramName, settings: Settings): Promise<string> {
  const { cache, env, proxies } = settings;
  const { prefix, binary, marker } = placeOf(name, settings);
  const micromamba =
    onPath("micromamba", env) ?? (await downloadMicromamba(cache, undefined, createFetch(proxies)));
  say(`Installing ${PROGRAMS[name]} from conda-forge into ${cache}`);
  // Without its marker, the folder is what an interrupted install has left.
  rmSync(prefix, { recursive: true, force: true });
  const where = ["--root-prefix", join(cache, "mamba"), "--prefix", prefix];
  const what = ["--override-channels", "--channel", "conda-forge", PROGRAMS[name]];
  // Ten minutes are enough for Temporal's 48 MB over a link of 1 Mbit/s.
  await execute(
    micromamba,
    ["create", "--yes", "--quiet", ...trust(settings), ...where, ...what],
    env,
    600_000,
  ).catch((error: unknown) => {
    throw new Error(withoutCredentials(messageOf(error)));
  });
  // Otherwise a power cut could leave the marker beside an empty program.
  await execute("sync", ["--file-system", prefix], env, 600_000);
  writeFileSync(marker, "");
  return binary;
}

/** The flags with which micromamba trusts the company's authority. It takes one file, in place of the system's. */
function trust({ cache, env }: Settings): string[] {
  const authorities = readAuthorities(env);
  if (authorities.length === 0) return [];
  const system = "/etc/ssl/certs/ca-certificates.crt";
  const usual = existsSync(system) ? [readFileSync(system, "utf8")] : rootCertificates;
  const bundle = join(cache, "authorities.pem");
  writeFileSync(bundle, [...usual, ...authorities].join("\n"));
  return ["--ssl-verify", bundle];
}
