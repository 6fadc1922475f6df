import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join, normalize } from "node:path";
import { INSIDE } from "../sandbox-image/protocol.js";
import type { Folder } from "./folder.js";

export interface Mount {
  from: string;
  to: string;
  writable?: boolean;
}

/** The parts of a sandbox's folder that are mounted into its desktop, under any provider. */
export function desktopMounts(folder: Folder): Mount[] {
  const profile = existsSync(folder.profile) && realpathSync(folder.profile);
  return [
    { from: folder.app, to: INSIDE.app },
    { from: folder.egress, to: INSIDE.egress },
    { from: folder.run, to: INSIDE.run, writable: true },
    { from: folder.work, to: INSIDE.work, writable: true },
    ...(profile ? [{ from: profile, to: INSIDE.browserProfile, writable: true }] : []),
  ];
}

/** Installed programs. The rest of /usr is left out, since /usr/local and /usr/src hold people's own files. */
const PROGRAMS = ["bin", "sbin", "lib", "lib64", "libexec", "share"].flatMap((name) => [
  `/usr/${name}`,
  `/${name}`,
]);

export const isAmongPrograms = (path: string) => PROGRAMS.some((folder) => path.startsWith(`${folder}/`));

/** What the apps need of /etc. None of it is private, or particular to a host. */
const HOST_ETC = [
  "alternatives",
  "fonts",
  "ld.so.cache",
  "libreoffice",
  "mime.types",
  "ssl/certs",
  "X11/app-defaults",
  "xdg/openbox",
];

const same = (path: string): Mount => ({ from: path, to: path });

/** The host's programs and fonts, and this Node wherever it is installed. */
export function systemMounts(): Mount[] {
  return [...PROGRAMS, "/var/cache/fontconfig", ...nodeFiles()].filter((path) => existsSync(path)).map(same);
}

/**
 * The files that this Node needs. From nvm it is one file in a home folder, and from conda or Homebrew it has libraries
 * there too.
 */
function nodeFiles(): string[] {
  if (isAmongPrograms(process.execPath)) return [];
  const libraries = execFileSync("/usr/bin/ldd", [process.execPath], {
    env: {},
    encoding: "utf8",
  });
  const paths = libraries.match(/(?<=^\t|=> )\/.*?(?= \(0x| =>)/gm) ?? [];
  return [process.execPath, ...paths.map(normalize)].filter((path) => !isAmongPrograms(path));
}

/**
 * The mounts for the shared part of the host's /etc, with the files under `ours` on top. Nothing can be added to a
 * read-only mount, so a folder that both sides have is mounted entry by entry.
 */
export function etcMounts(ours?: string, path = ""): Mount[] {
  const [host, own] = [join("/etc", path), ours && join(ours, path)];
  const isShared = HOST_ETC.some((entry) => `${path}/`.startsWith(`${entry}/`)) && existsSync(host);
  const isOurs = own !== undefined && existsSync(own);
  if (isOurs && !statSync(own).isDirectory()) return [{ from: own, to: host }];
  if (isShared && !isOurs) return [same(host)];

  const prefix = path && `${path}/`;
  const hostNames = isShared
    ? readdirSync(host)
    : HOST_ETC.filter((entry) => entry.startsWith(prefix)).flatMap((entry) =>
        entry.slice(prefix.length).split("/", 1),
      );
  const names = new Set([...hostNames, ...(isOurs ? readdirSync(own) : [])]);
  return [...names].flatMap((name) => etcMounts(ours, prefix + name));
}
