// The guard's entry point. Each sandbox has one guard process, which runs outside it and outlives the worker. Its only
// argument is the sandbox's folder.
import { once } from "node:events";
import { chmodSync, rmSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { decode } from "@msgpack/msgpack";
import { z } from "zod";
import { omitBands } from "../../sandbox-image/frames.js";
import { serve } from "../../sandbox-image/rpc.js";
import { isRemote } from "../../task/apps.js";
import { startEgress } from "../egress/egress.js";
import { createMask } from "../egress/mask.js";
import { folderAt } from "../folder.js";
import { extendLease, hasLeaseExpired, readLease, requireLeaseToAct } from "../lease.js";
import { withLock } from "../lock.js";
import { readManifest } from "../manifest.js";
import { providerOf } from "../providers.js";
import { tearDown } from "../teardown.js";
import { Calls } from "./calls.js";
import { Executor } from "./executor.js";
import { GUARD, GUARD_SOCKET, GuardConfig } from "./protocol.js";
import { SendRecorder } from "./send-recorder.js";
import { untilOverDisk, untilOverMemory } from "./usage.js";

/** Relative to the folder, as the guard's own socket is, to fit the 107 bytes of a socket address. */
const PROXY_SOCKET = "egress/proxy.sock";

/** A timer stands still while the machine is suspended, so the clock is read again this often. */
const LEASE_CHECK_MS = 60_000;

/**
 * A guard counts as idle after this long. It is longer than the gaps between a reply's calls, and shorter than the
 * model takes to answer.
 */
const IDLE_MS = 1000;

// The parent sends the config once it has recorded this process's pid. If the parent died first, parsing fails and we
// exit.
const config = GuardConfig.parse(decode(await buffer(process.stdin)));
const { secrets, usedCodes, quota } = config;
let { ownPorts, proxies } = config;

const folder = folderAt(z.string().parse(process.argv[2]));
process.chdir(folder.path);
const manifest = readManifest(folder);
if (!manifest) throw new Error(`There is no sandbox in ${folder.path}.`);

const provider = providerOf(manifest.kind);
const passwords = (manifest.setup.apps ?? [])
  .filter(isRemote)
  .flatMap((app) =>
    secrets.filter(({ name }) => name === app.password).map(({ value }) => [app.name, value]),
  );
const executor = new Executor(provider, folder, createMask(secrets), Object.fromEntries(passwords));
const sendRecorder = new SendRecorder(folder);
const egress = await startEgress({
  allow: manifest.setup.allow,
  hold: manifest.setup.hold,
  except: manifest.setup.except,
  apps: manifest.setup.apps,
  lastForm: (url) => executor.lastForm(url),
  socket: PROXY_SOCKET,
  state: folder.egressState,
  ownPorts: () => ownPorts,
  proxies: () => proxies,
  secrets,
  onSending: (isRead, takeover) => sendRecorder.note(isRead, takeover),
  onHeld: () => void executor.tell("disregardRequests").catch(console.error),
});
// The desktop may run as another user. This is safe, since nobody else can enter the sandbox's folder.
chmodSync(PROXY_SOCKET, 0o666);
const calls = new Calls({
  folder,
  executor,
  secrets: secrets.filter(({ name }) => manifest.setup.secrets.includes(name)),
  usedCodes,
  isBlocked: () => egress.traffic().held.length > 0,
  holdsOwnRequest: () => egress.ownRequests().length > 0,
  onInput: (input) => egress.noteInput(input),
});

const server = serve(GUARD, {
  hello: async () => ({ trustedKey: egress.trustedKey }),
  async run({ held, ...call }) {
    const outcome = await calls.run(call);
    return outcome.kind === "done" && outcome.frame
      ? { ...outcome, frame: omitBands(outcome.frame, held) }
      : outcome;
  },
  look: ({ wait, held }, signal) => executor.look(wait, held, signal),
  snapshot: () => executor.snapshot(),
  downloads: (_, signal) => executor.downloads(signal),
  tryWorkbooks: (paths) => executor.tryWorkbooks(paths),
  restoreWorkbooks: () => executor.restoreWorkbooks(),
  focus: () => executor.focus(false),
  async halt(epoch) {
    await calls.halt(epoch);
    return null;
  },
  async renew(renewal) {
    ({ ownPorts, proxies } = renewal);
    extendLease(folder, renewal);
    return null;
  },
  traffic: async () => egress.traffic(),
  async decide({ request, approved }) {
    if (approved) requireLeaseToAct(folder);
    return egress.decide(request, approved);
  },
  async takeOver(takeover) {
    egress.takeOver(takeover);
    return null;
  },
  async attend(_, hangUp) {
    await egress.attend(hangUp);
    return null;
  },
  ownRequests: async () => egress.ownRequests(),
  async grant(grant) {
    egress.grants.set(grant);
    return null;
  },
  async allowAlways({ request, kind }) {
    requireLeaseToAct(folder);
    return egress.allowAlways(request, kind);
  },
  async setAlways(kinds) {
    egress.grants.setAlways(kinds);
    return null;
  },
  passed: async (row) => egress.grants.passed(row),
  watch: (order) => executor.watch(order),
  async mark({ name, reads }) {
    sendRecorder.mark(name, reads);
    return null;
  },
  tidy: (files) => executor.tidy(files),
  fetch({ url }, signal) {
    egress.noteFetch();
    return executor.fetch(url, signal);
  },
});
// Frames are stored outside the heap, so without a forced collection tens of megabytes of them would pile up in an idle
// guard.
const idleCollection = setTimeout(() => globalThis.gc?.(), IDLE_MS);
server.on("connection", (socket) => socket.on("close", () => idleCollection.refresh()));
rmSync(GUARD_SOCKET, { force: true });
await once(server.listen(GUARD_SOCKET), "listening");

void Promise.race([
  // Until a desktop has booted, its root may still be the host's.
  untilOverMemory(quota.memoryBytes, () =>
    readManifest(folder)?.ready ? provider.rootOf(folder) : undefined,
  ),
  // The trailing slash makes du follow the symlink to a saved profile.
  untilOverDisk(quota.diskBytes, [folder.work, folder.run, folder.desktopLog, `${folder.profile}/`]),
])
  .then((why) => executor.end(why))
  .catch(console.error);

for (;;) {
  await sleep(Math.min(Math.max(readLease(folder).liveUntil - Date.now(), 0), LEASE_CHECK_MS));
  if (!hasLeaseExpired(folder)) continue;
  await withLock(folder.path, async () => {
    if (!hasLeaseExpired(folder)) return;
    server.close().closeAllConnections();
    await tearDown(folder);
    process.exit();
  });
}
