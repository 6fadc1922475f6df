import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { bootId } from "../settings/processes.js";
import { messageOf } from "../task/errors.js";
import type { Secret } from "../task/secret.js";
import { untilBooted } from "./desktop.js";
import { fileNameFor, writeJson } from "./disk.js";
import { placeFiles } from "./files.js";
import { type Folder, folderAt, prepareFolder } from "./folder.js";
import { guardOf, launchGuard, untilGuardUp } from "./guard/launch.js";
import { VERSION } from "./guard/protocol.js";
import { checkSecret } from "./guard/secrets.js";
import { sandboxIn } from "./handle.js";
import { extendLease, hasLeaseExpired } from "./lease.js";
import { withLock } from "./lock.js";
import { lockedApps, lockedProfile, type Manifest, readManifest, secretsOf } from "./manifest.js";
import { prepareProfile } from "./profiles.js";
import { providerOf } from "./providers.js";
import { type Host, HostBusy, type HostOptions, type WorkFile } from "./sandbox.js";
import { tearDown } from "./teardown.js";

/** How often a host looks for sandboxes whose lease has expired and whose guard is dead, and so cannot close them. */
const SWEEP_MS = 2000;

export function createHost(options: HostOptions): Host {
  const { capacity, kind = "bubblewrap", firstLeaseMs = 120_000, firstActMs = firstLeaseMs, fleet } = options;
  const firstLease = { actMs: firstActMs, liveMs: firstLeaseMs };
  const home = resolve(options.home);
  const root = join(home, "sandboxes");

  const folderOf = (name: string) => folderAt(join(root, fileNameFor(name)));
  const folders = () => (existsSync(root) ? readdirSync(root) : []).map((name) => folderAt(join(root, name)));
  const sandboxes = () =>
    folders().flatMap((folder) => {
      const manifest = readManifest(folder);
      return manifest ? [{ folder, manifest }] : [];
    });

  /** A dead desktop uses no capacity and locks no profile, although its folder stays until it is closed. */
  async function countLiving(among: { folder: Folder; manifest: Manifest }[]): Promise<number> {
    const living = among.map(
      async ({ folder, manifest }) => !manifest.ready || providerOf(manifest.kind).isRunning(folder),
    );
    return (await Promise.all(living)).filter(Boolean).length;
  }

  async function hasRoom(promised = 0): Promise<boolean> {
    const all = sandboxes();
    return all.length + promised < capacity || (await countLiving(all)) + promised < capacity;
  }

  /** Writing the manifest claims a slot and the profile, so the check and the write happen under one lock. */
  function reserve(folder: Folder, manifest: Manifest): Promise<void> {
    return withLock(root, async () => {
      if (!(await hasRoom()))
        throw new HostBusy(`This host runs ${capacity} sandboxes, which is all it may.`);
      const profile = lockedProfile(manifest);
      const profileUsers = sandboxes().filter(
        (other) => profile !== undefined && lockedProfile(other.manifest) === profile,
      );
      if ((await countLiving(profileUsers)) > 0)
        throw new HostBusy(`Another task is using the profile "${profile}".`);
      for (const app of lockedApps(manifest)) {
        if ((await countLiving(sandboxes().filter((other) => lockedApps(other.manifest).includes(app)))) > 0)
          throw new HostBusy(`Another task is using the remote desktop "${app}".`);
      }
      extendLease(folder, firstLease);
      writeJson(folder.manifest, manifest);
    });
  }

  async function boot(
    folder: Folder,
    manifest: Manifest,
    secrets: Secret[],
    files: WorkFile[],
  ): Promise<void> {
    const { display, hold, profile, apps } = manifest.setup;
    const provider = providerOf(kind);
    mkdirSync(folder.journal);
    prepareFolder(folder, options.authorities);
    await launchGuard(folder, options, secrets);
    await placeFiles(folder.work, files);
    if (profile) await prepareProfile(home, folder, profile);
    // The desktop boots in parallel with the guard, unless it needs the key with which the guard terminates TLS.
    const greetGuard = () => untilGuardUp(folder).then(() => guardOf(folder)("hello", null));
    const trustedKey = hold.length > 0 ? (await greetGuard()).trustedKey : undefined;
    await provider.start(folder, { display, trustedKey, reportsForms: hold.length > 0, apps });
    await untilBooted(provider, folder);
    await untilGuardUp(folder);
    extendLease(folder, firstLease);
    writeJson(folder.manifest, { ...manifest, ready: true });
  }

  /**
   * Returns false if it had to remove an expired or half-made sandbox. That removes the lock too, so the caller must
   * try again.
   */
  async function tryOpen(folder: Folder, manifest: Manifest, files: WorkFile[]): Promise<boolean> {
    if (readManifest(folder)?.ready && !hasLeaseExpired(folder)) {
      extendLease(folder, firstLease);
      return true;
    }
    if (readdirSync(folder.path).length > 0) {
      await tearDown(folder);
      return false;
    }
    try {
      const secrets = await options.secrets(secretsOf(manifest));
      for (const secret of secrets) checkSecret(secret, manifest.setup.apps);
      await reserve(folder, manifest);
      await boot(folder, manifest, secrets, files);
      return true;
    } catch (error) {
      await tearDown(folder);
      throw error;
    }
  }

  const sweeping = new Set<string>();
  async function sweep(): Promise<void> {
    const expired = folders().filter((folder) => hasLeaseExpired(folder) && !sweeping.has(folder.path));
    await Promise.all(
      expired.map(async (folder) => {
        sweeping.add(folder.path);
        await withLock(folder.path, async () => hasLeaseExpired(folder) && tearDown(folder)).finally(() =>
          sweeping.delete(folder.path),
        );
      }),
    );
  }
  setInterval(
    () => void sweep().catch((error: unknown) => process.emitWarning(messageOf(error))),
    SWEEP_MS,
  ).unref();

  return {
    async open(name, setup, files) {
      const folder = folderOf(name);
      const manifest = { version: VERSION, name, kind, fleet, boot: bootId(), setup, ready: false };
      while (!(await withLock(folder.path, () => tryOpen(folder, manifest, files))));
      return sandboxIn(folder, options);
    },
    get: (name) => sandboxIn(folderOf(name), options),
    async close(name) {
      const folder = folderOf(name);
      if (existsSync(folder.path)) await withLock(folder.path, () => tearDown(folder));
    },
    list: async () =>
      sandboxes()
        .filter(({ manifest }) => !fleet || manifest.fleet === fleet)
        .map(({ manifest }) => ({ name: manifest.name, owner: manifest.setup.owner })),
    hasRoom,
  };
}
