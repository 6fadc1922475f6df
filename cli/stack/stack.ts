import { randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import getPort from "get-port";
import { withLock } from "../../sandbox/lock.js";
import { until } from "../../sandbox-image/waiting.js";
import { environmentOf, identify, isAlive, listeningPorts } from "../../settings/processes.js";
import type { Settings } from "../../settings/settings.js";
import {
  livePart,
  partEnvironment,
  readStack,
  type Stack,
  type Started,
  stackPath,
  writeStack,
} from "../../settings/stack.js";
import { messageOf } from "../../task/errors.js";
import { brief } from "../../task/text.js";
import { START_MS, startDaemon, stopDaemon } from "./daemon.js";
import { describeFullDisk, isDiskFull } from "./disk-space.js";
import type { Context, Part } from "./part.js";

/** A free port can be taken before the part binds it, and then the part exits. */
const ATTEMPTS = 3;

/** Each poll reads the kernel's table of sockets, so there is a pause between polls. */
const POLL_MS = 20;

/** An ended process is listed until init collects it, which some do only every second or two, and some never. */
const REAPING_MS = 3000;

class Exited extends Error {}

function logFile(home: string, part: string): string {
  return join(home, "logs", `${part}.log`);
}

/** Starts, side by side, whichever of `parts` is dead or out of date, and resolves once all are ready. */
export async function startParts(settings: Settings, parts: Part[], configures: boolean): Promise<Stack> {
  const known = readStack(settings.home);
  if (known && parts.every((part) => current(part, { settings, stack: known, configures })?.ready))
    return known;
  if (process.platform !== "linux") {
    throw new Error("The local stack needs Linux. Elsewhere, set TEMPORAL_ADDRESS and DESKHAND_STORE.");
  }

  // Check this before any part or watchdog is stopped. Each has settings only in its environment, and could not restart
  // on a full disk.
  if (isDiskFull(settings.home)) throw new Error(describeFullDisk(settings.home));

  return withLock(stackPath(settings.home), async () => {
    const context = { settings, stack: readStack(settings.home) ?? newStack(), configures };
    for (let attempt = 1; ; attempt++) {
      try {
        await converge(parts, context, attempt === 1);
        return context.stack;
      } catch (error) {
        if (!(error instanceof Exited) || attempt === ATTEMPTS) throw error;
      }
    }
  });
}

/** Stops every part, the last one first. `afterwards` runs while no part can start. */
export async function stopParts(home: string, parts: Part[], afterwards: () => Promise<void>): Promise<void> {
  await withLock(stackPath(home), async () => {
    const stack = readStack(home);
    const live = parts.flatMap(({ name }) => livePart(stack, name) ?? []);
    for (const part of parts.toReversed()) await stopPart(stack, part);
    await afterwards();
    await until(REAPING_MS, () => !live.some(({ pid }) => existsSync(`/proc/${pid}`)));
  });
}

/** Makes this process the stack's `part`, in place of the one in the background. */
export async function replacePart(home: string, part: Part): Promise<void> {
  await withLock(stackPath(home), async () => {
    const [stack, self] = [readStack(home), identify(process.pid)];
    if (!stack || !self) throw new Error("The local stack is down. Start it with: deskhand up");
    await stopPart(stack, part);
    writeStack(home, { ...stack, parts: { ...stack.parts, [part.name]: { ...self, ready: true } } });
  });
}

async function stopPart(stack: Stack | undefined, { name }: Part): Promise<void> {
  const started = stack?.parts[name];
  if (started) await stopDaemon(started);
}

function newStack(): Stack {
  const hex = (bytes: number) => randomBytes(bytes).toString("hex");
  return {
    format: 1,
    // If another stack takes over our Temporal's port, our worker will reconnect to it, and must find no work there.
    queue: `deskhand-${hex(4)}`,
    credentials: { accessKeyId: `GK${hex(12)}`, secretAccessKey: hex(32) },
    rpcSecret: hex(32),
    ports: {},
    parts: {},
  };
}

/** The part's process, if it is running and up to date. */
function current(part: Part, context: Context) {
  const running = livePart(context.stack, part.name);
  if (running?.stamp === undefined) return running;
  const { stamp, outdated } = part.plan(context, environmentOf(running));
  return stamp === running.stamp && !outdated ? running : undefined;
}

async function converge(parts: Part[], context: Context, tryUsualPorts: boolean): Promise<void> {
  const { settings, stack } = context;
  for (const part of parts.filter(({ name }) => !livePart(stack, name))) {
    for (const [name, usual] of Object.entries(part.ports)) {
      // The previous port is preferred, so that a worker or a client that is still running finds the part again.
      const port = tryUsualPorts ? [stack.ports[name] ?? usual, usual] : [];
      stack.ports[name] = await getPort({ host: "127.0.0.1", port });
    }
  }

  for (const part of parts.filter((each) => !current(each, context))) {
    const plan = part.plan(context, partEnvironment(stack, part.name));
    const launch = await plan.launch();
    await stopPart(stack, part);
    // With these, its watchdog finds the stack and its programs.
    const { PATH, HOME, XDG_CACHE_HOME, DESKHAND_HOME } = settings.env;
    const env = { PATH, HOME, XDG_CACHE_HOME, DESKHAND_HOME, ...launch.env };
    await startDaemon({ ...launch, env }, logFile(settings.home, part.name), (id, watchdog) => {
      stack.parts[part.name] = { ...id, watchdog, ready: false, stamp: plan.stamp };
      writeStack(settings.home, stack);
    });
  }

  // In order, since a later part may be waiting for an earlier one. They have all been booting meanwhile.
  for (const part of parts) {
    const started = stack.parts[part.name];
    if (!started || started.ready) continue;
    await untilReady(part, context, started);
    started.ready = true;
    writeStack(settings.home, stack);
  }
}

async function untilReady(part: Part, context: Context, id: Started): Promise<void> {
  const log = logFile(context.settings.home, part.name);
  let obstacle = "it does not listen";
  const ready = await until(START_MS, async () => {
    await sleep(POLL_MS);
    if (!isAlive(id)) {
      await stopDaemon(id);
      throw new Exited(`The local ${part.name} did not start: ${lastLine(log)} (see ${log})`);
    }
    // An answer on the port could come from another stack, so check that this process is the one that listens.
    const [first] = Object.keys(part.ports);
    if (first && !listeningPorts(id).includes(context.stack.ports[first] ?? 0)) return false;
    try {
      await part.prepare(context, id);
      return true;
    } catch (error) {
      obstacle = brief(messageOf(error), 300);
      return false;
    }
  });
  if (ready) return;
  await stopDaemon(id);
  throw new Error(`The local ${part.name} did not get ready: ${obstacle} (see ${log})`);
}

function lastLine(log: string): string {
  return brief(readFileSync(log, "utf8").trimEnd().split("\n").at(-1) ?? "", 300);
}
