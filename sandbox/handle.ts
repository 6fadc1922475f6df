import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { restoreBands, type Stamped } from "../sandbox-image/frames.js";
import { type Caller, RemoteError } from "../sandbox-image/rpc.js";
import { bootId } from "../settings/processes.js";
import { CHECK_SECONDS, runCheck } from "./check.js";
import { diedWhileWriting } from "./desktop.js";
import { createMask } from "./egress/mask.js";
import { addFiles, listFiles } from "./files.js";
import type { Folder } from "./folder.js";
import { journalOf } from "./guard/journal.js";
import { guardOf, isGuardUp, launchGuard, untilGuardUp } from "./guard/launch.js";
import { DESKTOP_GONE, type GUARD, VERSION } from "./guard/protocol.js";
import { hasSentSince } from "./guard/send-recorder.js";
import { hasLeaseExpired } from "./lease.js";
import { withLock } from "./lock.js";
import { readManifest, requireManifest, secretsOf } from "./manifest.js";
import { providerOf } from "./providers.js";
import { type HostOptions, type Sandbox, SandboxLost } from "./sandbox.js";
import { connectTo } from "./sockets.js";
import { tearDown } from "./teardown.js";

/** LibreOffice's lock and temporary files, Chromium's unfinished downloads, and GTK's temporary files. */
const UNFINISHED =
  /^\.~lock\..*#$|^lu\w+\.tmp$|\.crdownload$|^\.org\.chromium\.Chromium\.|^\.goutputstream-/s;

/** If a guard dies this often in one call, restarting it again will not help. */
const MAX_GUARD_RESTARTS = 3;

/** Each sandbox's last frame, by its folder. It is kept for about as long as the model may need for a turn. */
const lastFrames = new LRUCache<string, Stamped>({ max: 32, ttl: 60_000, ttlAutopurge: true });

/** The worker's handle on a sandbox. State that must outlive the desktop is read from disk, without the guard. */
export function sandboxIn(folder: Folder, options: HostOptions): Sandbox {
  async function restartGuard(): Promise<void> {
    // This is also checked before locking, since taking the lock would recreate the folder of a closed sandbox.
    requireManifest(folder);
    await withLock(folder.path, async () => {
      if (await isGuardUp(folder)) return;
      if (!readManifest(folder) || hasLeaseExpired(folder)) await tearDown(folder);
      const manifest = requireManifest(folder);
      const { version, kind } = manifest;
      if (version !== VERSION) {
        await providerOf(kind).stop(folder, 0);
        throw new SandboxLost("The sandbox was opened by another version of Deskhand.");
      }
      await launchGuard(folder, options, await options.secrets(secretsOf(manifest)));
      await untilGuardUp(folder);
    });
  }

  const call: Caller<typeof GUARD> = async (method, input, signal) => {
    for (let restarts = 0; ; restarts++) {
      try {
        if (restarts > 0) await restartGuard();
        return await guardOf(folder)(method, input, signal);
      } catch (error) {
        signal?.throwIfAborted();
        if (error instanceof RemoteError && error.message.startsWith(DESKTOP_GONE))
          throw new SandboxLost(error.message);
        if (error instanceof RemoteError || error instanceof SandboxLost || restarts === MAX_GUARD_RESTARTS)
          throw error;
      }
    }
  };

  /**
   * A folder that is being removed would give a wrong answer, so this checks afterwards that the sandbox still exists.
   */
  function fromDisk<T>(read: () => T): T {
    try {
      return read();
    } finally {
      requireManifest(folder);
    }
  }

  function restore(sent: Stamped, held: Stamped | undefined): Stamped {
    const frame = restoreBands(sent, held);
    lastFrames.set(folder.path, frame);
    return frame;
  }

  return {
    async run(input, signal) {
      const held = lastFrames.get(folder.path);
      const outcome = await call("run", { ...input, held: held?.stamps }, signal);
      return outcome.kind === "done" && outcome.frame
        ? { ...outcome, frame: restore(outcome.frame, held) }
        : outcome;
    },
    async look(wait, signal) {
      const held = lastFrames.get(folder.path);
      return restore(await call("look", { wait, held: held?.stamps }, signal), held);
    },
    snapshot: () => call("snapshot", null),
    downloads: (signal) => call("downloads", null, signal),
    tryWorkbooks: (paths) => call("tryWorkbooks", paths),
    restoreWorkbooks: () => call("restoreWorkbooks", null),
    focus: () => call("focus", null),
    screen: () => connectTo(join(folder.run, "vnc.sock")),
    traffic: () => call("traffic", null),
    decide: (request, approved) => call("decide", { request, approved }),
    allowAlways: (request, kind) => call("allowAlways", { request, kind }),
    ownRequests: () => call("ownRequests", null),
    async takeOver(takeover) {
      await call("takeOver", takeover);
    },
    async attend(left) {
      await call("attend", null, left);
    },
    passed: (row) => call("passed", row),
    async setAlways(kinds) {
      await call("setAlways", kinds);
    },
    fetch: (url, signal) => call("fetch", { url }, signal),
    tidy: (files) => call("tidy", files),
    async halt(epoch) {
      await call("halt", epoch);
    },
    async grant(grant) {
      await call("grant", grant);
    },
    async renew(lease) {
      await call("renew", { ...lease, ownPorts: options.ownPorts(), proxies: options.proxies });
    },
    async watch(key, fence) {
      await call("watch", { key, fence });
    },
    async mark(name, reads) {
      await call("mark", { name, reads });
    },
    hasSent: async (mark) => fromDisk(() => hasSentSince(folder, mark)),
    async place(files) {
      requireManifest(folder);
      await addFiles(folder, files);
    },
    hasBegun: async (key) => fromDisk(() => journalOf(folder).hasBegun(key)),
    async work() {
      // Apps do not sync their files. After a reboot a file may be damaged, and must not replace its stored version.
      const { boot = bootId() } = requireManifest(folder);
      if (boot !== bootId()) throw new SandboxLost("The machine has been restarted.");
      const { changedAt, ...listing } = fromDisk(() => listFiles(folder.work, UNFINISHED));
      if (await diedWhileWriting(folder, changedAt))
        throw new SandboxLost("The desktop ended while a file may have been half written.");
      return listing;
    },
    async check(command, env, signal) {
      const { kind, setup } = requireManifest(folder);
      const mask = createMask(await options.secrets(setup.secrets));
      return runCheck(providerOf(kind), folder, { command, env, seconds: CHECK_SECONDS, mask, signal });
    },
  };
}
