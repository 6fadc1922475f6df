import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, cpSync, existsSync, openSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { withLock } from "../../sandbox/lock.js";
import { eventually } from "../support/eventually.js";
import { tempFolder } from "../support/services.js";

/** A program that keeps all its state in the folder that it runs in. */
export interface Program {
  command: string[];
  env: Record<string, string>;
}

/** Starting takes a few seconds on an idle machine, and many times that beside other tests. */
const START_LIMIT_MS = 120_000;

/** A new folder with a copy of what `seed` wrote. Only the first caller in a test run, in any worker, seeds. */
export async function seededFolder(name: string, seed: Program): Promise<string> {
  const shared = join(process.env.DESKHAND_TEST_FOLDER!, name);
  const seeded = join(shared, "seeded");
  await withLock(shared, async () => {
    if (existsSync(seeded)) return;
    // The folder gets its name last, so that nobody copies what a killed worker left half done.
    const draft = tempFolder(name);
    const { ended, output } = launch(seed, draft);
    const [code] = await ended;
    if (code !== 0) throw failure(`${name} could not be seeded`, output());
    renameSync(draft, seeded);
  });
  const folder = tempFolder(name);
  cpSync(seeded, folder, { recursive: true });
  return folder;
}

/** Starts a server that takes any free port of 127.0.0.1, and prints `Listening on PORT` when it is ready. */
export async function serve(name: string, server: Program, folder: string) {
  const { child, ended, output } = launch(server, folder);
  const close = async () => {
    child.kill("SIGKILL");
    await ended;
  };
  const port = await eventually(() => {
    if (child.exitCode !== null || child.signalCode !== null) return undefined;
    const listening = /^Listening on (\d+)\n/m.exec(output());
    if (!listening) throw new Error(`${name} is not listening yet.`);
    return listening[1];
  }, START_LIMIT_MS).catch(() => undefined);
  if (!port) {
    await close();
    throw failure(`${name} did not start`, output());
  }
  const host = `127.0.0.1:${port}`;
  return { url: `http://${host}`, host, close };
}

/** Runs `sql` on an SQLite file, and gives the rows that it selects. */
export function query<Row>(database: string, sql: string): Row[] {
  // The app locks the whole file while it commits, which never takes this long.
  const args = ["-init", "/dev/null", "-json", "-cmd", ".timeout 30000", database, sql];
  return JSON.parse(execFileSync("sqlite3", args, { encoding: "utf8", maxBuffer: Infinity }) || "[]");
}

function launch({ command, env }: Program, folder: string) {
  const log = join(folder, "output.log");
  const handle = openSync(log, "w");
  // setpriv becomes the program, and has the kernel kill it when this process ends, even by a kill -9.
  const child = spawn("setpriv", ["--pdeathsig", "KILL", ...command], {
    cwd: folder,
    env: { PATH: "/usr/bin:/bin", LANG: "C.UTF-8", HOME: folder, TMPDIR: folder, ...env },
    stdio: ["ignore", handle, handle],
  });
  closeSync(handle);
  return { child, ended: once(child, "exit"), output: () => readFileSync(log, "utf8") };
}

function failure(what: string, output: string): Error {
  return new Error(`${what}. It needs the Debian packages in test/apps/packages.txt. It printed:\n${output}`);
}
