import { execFile } from "node:child_process";
import type { X509Certificate } from "node:crypto";
import { chmodSync, chownSync, copyFileSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { INSIDE } from "../sandbox-image/protocol.js";
import { packageFile } from "../settings/package.js";

/**
 * The paths of everything that a host keeps for one sandbox. Only `work`, `run` and `profile` can be written from
 * inside.
 */
export function folderAt(path: string) {
  return {
    path,
    work: join(path, "work"),
    run: join(path, "run"),
    profile: join(path, "profile"),
    egress: join(path, "egress"),
    app: join(path, "app"),
    etc: join(path, "app/settings/etc"),
    desktopProcess: join(path, "desktop.pid"),
    desktopLog: join(path, "desktop.log"),
    desktopEnd: join(path, "desktop-end.json"),
    guardProcess: join(path, "guard.pid"),
    guardLog: join(path, "guard.log"),
    manifest: join(path, "manifest.json"),
    lease: join(path, "lease.json"),
    epoch: join(path, "epoch.json"),
    mark: join(path, "mark.json"),
    journal: join(path, "journal"),
    egressState: join(path, "requests"),
  };
}
export type Folder = ReturnType<typeof folderAt>;

const NOBODY = 65534;

export const isRoot = () => process.getuid?.() === 0;

/** The host user that a desktop runs as. It is never root, who owns the host's files even without capabilities. */
export function desktopUser(): { uid: number; gid: number } {
  return { uid: process.getuid?.() || NOBODY, gid: process.getgid?.() || NOBODY };
}

export function giveToDesktop(path: string): void {
  if (isRoot()) chownSync(path, NOBODY, NOBODY);
}

export function makeDesktopFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  giveToDesktop(path);
}

/**
 * Creates the files and folders that a provider mounts. The executor is copied, so that an upgrade does not affect a
 * running desktop.
 */
export function prepareFolder(folder: Folder, authorities: X509Certificate[] = []): void {
  makeDesktopFolder(folder.work);
  makeDesktopFolder(folder.run);
  makePublicFolder(folder.egress);
  makePublicFolder(folder.app);
  for (const name of ["executor.mjs", "workbooks.mjs", "playwright"])
    copyPublic(packageFile(`dist/bundles/${name}`), join(folder.app, name));
  copyPublic(packageFile("sandbox-image/settings"), join(folder.app, "settings"));

  const { uid, gid } = desktopUser();
  const CACertificates = authorities.map(({ raw }) => raw.toString("base64"));
  const files = {
    passwd: `agent:x:${uid}:${gid}::${INSIDE.home}:/bin/bash\n`,
    group: `agent:x:${gid}:\n`,
    hosts: "127.0.0.1 localhost desk\n",
    "chromium/policies/managed/authorities.json": JSON.stringify({ CACertificates }),
  };
  for (const [name, text] of Object.entries(files)) {
    writeFileSync(join(folder.etc, name), text);
    chmodSync(join(folder.etc, name), 0o644);
  }
}

/** Modes are set explicitly, since a strict umask would hide these files from the desktop's user. */
function makePublicFolder(path: string): void {
  mkdirSync(path);
  chmodSync(path, 0o755);
}

function copyPublic(from: string, to: string): void {
  if (statSync(from).isDirectory()) {
    makePublicFolder(to);
    for (const name of readdirSync(from)) copyPublic(join(from, name), join(to, name));
  } else {
    copyFileSync(from, to);
    chmodSync(to, 0o755);
  }
}

/** Unlike `fs.rm`, this copes with what a desktop can leave: folders without permissions, or nested past PATH_MAX. */
export async function removeTree(path: string): Promise<void> {
  await promisify(execFile)("sh", ["-c", 'chmod -Rf u+rwX -- "$0"; rm -rf -- "$0"', path]);
}
