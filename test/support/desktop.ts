import { mkdtempSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bubblewrap } from "../../sandbox/bubblewrap.js";
import { executorSocket, untilBooted } from "../../sandbox/desktop.js";
import {
  type Folder,
  folderAt,
  giveToDesktop,
  makeDesktopFolder,
  prepareFolder,
  removeTree,
} from "../../sandbox/folder.js";
import { livePid } from "../../sandbox/processes.js";
import { dial } from "../../sandbox/sockets.js";
import { type Boot, EXECUTOR } from "../../sandbox-image/protocol.js";

interface Options extends Partial<Boot> {
  /** Put into ~/work. */
  files?: Record<string, string | Uint8Array>;
  /** A host folder for the browser's user data, which outlasts the desktop. */
  profile?: string;
}

/**
 * A real desktop under bubblewrap, without a guard; it needs `npm run build` first. For a network, serve a
 * proxy at `proxySocket` and give that socket mode 0o666.
 */
export async function bootDesktop({ files = {}, profile, ...boot }: Options = {}) {
  const folder = folderAt(mkdtempSync(join(tmpdir(), "desktop-")));
  prepareFolder(folder);
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(join(folder.work, name), content);
    giveToDesktop(join(folder.work, name));
  }
  if (profile) {
    makeDesktopFolder(profile);
    symlinkSync(profile, folder.profile);
  }

  /** With `graceMs`, the executor first gets SIGTERM and that long to exit. */
  async function close(graceMs = 0) {
    await bubblewrap.stop(folder, graceMs);
    await removeTree(folder.path);
  }

  try {
    await bubblewrap.start(folder, { display: { width: 1280, height: 800 }, ...boot });
    await untilBooted(bubblewrap, folder);
  } catch (error) {
    await close();
    throw error;
  }
  return {
    call: dial(EXECUTOR, executorSocket(folder)),
    /** ~/work, as the host sees it. */
    work: folder.work,
    proxySocket: join(folder.egress, "proxy.sock"),
    folder,
    log: () => readFileSync(folder.desktopLog, "utf8"),
    isRunning: () => bubblewrap.isRunning(folder),
    processes: () => processesOf(folder),
    close,
  };
}
export type Desktop = Awaited<ReturnType<typeof bootDesktop>>;

/** The processes inside a bubblewrap desktop, by their host pids, parents first. */
export function processesOf(folder: Folder): { pid: number; command: string }[] {
  const family = (pid: number): { pid: number; command: string }[] => {
    try {
      const command = readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ").trim();
      const children = readdirSync(`/proc/${pid}/task`).flatMap(
        (task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").match(/\d+/g) ?? [],
      );
      return [{ pid, command }, ...children.map(Number).flatMap(family)];
    } catch {
      return [];
    }
  };
  const init = livePid(folder.desktopProcess);
  return init ? family(init) : [];
}
