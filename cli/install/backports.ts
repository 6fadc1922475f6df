import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { packageFile } from "../../settings/package.js";
import type { Environment } from "../../settings/settings.js";
import { say } from "../terminal.js";
import { onPath } from "./programs.js";

/**
 * Installs LibreOffice from the distribution's backports, where they have it. One that is installed already is
 * replaced only with `upgrade`, since looking for a newer one takes seconds and may ask for a password.
 */
export async function installNewestOffice(
  env: Environment,
  { upgrade }: { upgrade: boolean },
): Promise<void> {
  const sudo = process.getuid?.() === 0 ? [] : ["sudo"];
  if (!["apt-get", "dpkg-query", ...sudo].every((program) => onPath(program, env))) return;
  const query = ["--show", "--showformat=${db:Status-Status} ${Version}", "libreoffice-calc"];
  const [status, version = ""] = spawnSync("dpkg-query", query, { env, encoding: "utf8" }).stdout.split(" ");
  if (status === "installed" && (!upgrade || version.includes("~bpo"))) return;

  say(
    `Installing LibreOffice from the distribution's backports with ${[...sudo, "apt"].join(" ")}, since older ones cannot calculate many of Excel's functions. On Debian, this adds the backports to apt's sources.`,
    "bold",
  );
  const [file, ...args] = [...sudo, "sh", packageFile("sandbox-image/backports.sh")];
  await once(spawn(file, args, { env, stdio: ["ignore", 2, 2] }), "exit");
}
