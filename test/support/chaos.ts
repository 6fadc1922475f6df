import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import getPort, { clearLockedPorts } from "get-port";
import { stopDaemon } from "../../cli/stack/daemon.js";
import { garage } from "../../cli/stack/garage.js";
import { startParts, stopParts } from "../../cli/stack/stack.js";
import { temporal } from "../../cli/stack/temporal.js";
import { finish, saveProgress, type, type View } from "../../demo/scripted-model/index.js";
import { readSettings } from "../../settings/read.js";
import { localServices } from "../../settings/services.js";
import { readStack } from "../../settings/stack.js";
import { eventually } from "./eventually.js";
import { startPad } from "./pad.js";
import { startRig } from "./rig.js";
import { BASE_ENV, onAnyPort, tempFolder } from "./services.js";
import { killPart, processesIn } from "./victims.js";

export const VICTIMS = ["worker", "temporal", "store", "guard", "executor", "X", "sandbox"] as const;
type Victim = (typeof VICTIMS)[number];

const KILLS_PER_TASK = 20;
/** `PENDING_ACTIVITY_STATE_STARTED` in Temporal's API. */
const STARTED = 2;

/**
 * A model that types characters that it has never typed before, and keeps track of what it is told of each
 * call, from its requests alone.
 */
function typist() {
  type Call = { text: string; task: number; session: number; result?: "ok" | "error" };
  const calls = new Map<string, Call>();
  /** The sessions, as `task/session`, that opened with word of a lost desktop. */
  const lost = new Set<string>();
  const state = { task: 0, stop: false, requests: 0 };
  let next = 0x4e00;

  async function script({ opening, results, wantsNotes, signal }: View) {
    state.requests++;
    const session = Number(/This is session (\d+)/.exec(opening)?.[1] ?? 1);
    if (opening.includes("desktop was lost")) lost.add(`${state.task}/${session}`);
    for (const { input, isError } of results) {
      const call = calls.get(String(input.text));
      if (call) call.result = isError ? "error" : "ok";
    }
    await sleep(100, undefined, { signal });
    if (state.stop) return finish();
    if (wantsNotes) return saveProgress("Typing.");
    return Array.from({ length: 3 }, () => {
      const text = `${String.fromCodePoint(next++, next++)}\n`;
      calls.set(text, { text, task: state.task, session });
      return type(text);
    });
  }

  /** Compares what the page received with what the model was told. */
  function judge(received: string) {
    const times = (character: string) => received.split(character).length - 1;
    const faults = { twice: [] as string[], lostUntold: [] as string[], ranUntold: [] as string[] };
    for (const { text, task, session, result } of calls.values()) {
      const counts = [times(text[0]!), times(text[1]!)];
      const toldOfLoss = lost.has(`${task}/${session + 1}`);
      if (counts.some((count) => count > 1)) faults.twice.push(text);
      if (result === "ok" && counts.includes(0) && !toldOfLoss) faults.lostUntold.push(text);
      if (!result && counts.includes(1) && !toldOfLoss) faults.ranUntold.push(text);
    }
    return { calls: calls.size, ...faults };
  }
  return { state, script, judge };
}

/** A rig on a stack of its own, any part of which can be killed. What does not come back by itself is started again. */
export async function startMortalRig(options: Parameters<typeof startRig>[0] = {}) {
  const settings = readSettings({ ...BASE_ENV, DESKHAND_HOME: tempFolder() });
  const parts = [temporal, garage].map(onAnyPort);
  const services = localServices(settings, await startParts(settings, parts, true));
  const rig = await startRig({ ...options, services });

  async function kill(victim: Victim): Promise<void> {
    if (victim === "worker") {
      await rig.worker.kill();
      rig.worker.start();
    } else if (victim === "temporal" || victim === "store") {
      const part = readStack(settings.home)!.parts[victim]!;
      process.kill(part.pid, "SIGKILL");
      // Its watchdog would not wait for the old port.
      await stopDaemon(part);
      // The part must get its old port back, which this process still remembers as given out.
      clearLockedPorts();
      await eventually(async () => {
        const port = readStack(settings.home)!.ports[victim]!;
        if ((await getPort({ host: "127.0.0.1", port })) !== port)
          throw new Error(`Port ${port} is still taken.`);
      });
      clearLockedPorts();
      await startParts(settings, parts, true);
    } else {
      await eventually(
        () => killPart(rig.worker.home, victim) || Promise.reject(new Error(`No ${victim} runs.`)),
      );
    }
  }

  return { rig, kill, stopStack: () => stopParts(settings.home, parts, async () => {}) };
}

/** Runs tasks on a stack of its own, and sends SIGKILL to each of `victims` in turn, at moments that `random` picks. */
export async function runChaos(victims: readonly Victim[], random: () => number, onKill = (_: Victim) => {}) {
  const [{ rig, kill, stopStack }, pad] = await Promise.all([startMortalRig(), startPad()]);
  const { state, script, judge } = typist();
  const folders = new Set<string>();
  const sandboxes = () => readdirSync(join(rig.worker.home, "sandboxes"));
  const resumes: { victim: Victim; inModelCall: boolean; ms: number }[] = [];
  const outcomes: string[] = [];
  let asked = 0;

  for (let done = 0; done < victims.length; done += KILLS_PER_TASK) {
    Object.assign(state, { task: state.task + 1, stop: false });
    const task = await rig.start(
      { goal: "Type.", open: pad.url, limits: { usd: 1000, turns: 10_000 } },
      script,
    );
    const nextRequest = async () => {
      const before = state.requests;
      let lookedAt = Date.now();
      await eventually(async () => {
        if (state.requests > before) return;
        if (Date.now() - lookedAt > 500) {
          const status = await task.status();
          lookedAt = Date.now();
          if (status.pending?.kind === "stuck")
            await task.answer(status.pending.id, "Go on.").then(() => asked++);
          throw new Error(`Nothing moves: ${JSON.stringify(status)}`);
        }
        throw new Error("Nothing moves.");
      }, 120_000);
    };

    await nextRequest();
    for (const victim of victims.slice(done, done + KILLS_PER_TASK)) {
      await sleep(random() * 1000);
      for (const name of sandboxes()) folders.add(join(rig.worker.home, "sandboxes", name));
      await kill(victim);
      const restarted = performance.now();
      onKill(victim);
      const open =
        victim === "worker" &&
        (await rig.temporal.workflow.getHandle(task.id).describe()).raw.pendingActivities;
      const inModelCall = Boolean(
        open && open.some(({ activityType, state }) => activityType?.name === "think" && state === STARTED),
      );
      // Unless the worker died, the first request may have been on its way before the kill.
      if (victim !== "worker") await nextRequest();
      await nextRequest();
      resumes.push({ victim, inModelCall, ms: performance.now() - restarted });
    }
    state.stop = true;
    outcomes.push((await task.wait({ pending: true })).state);
  }

  const orphans = [...sandboxes(), ...[...folders].flatMap(processesIn).map(({ command }) => command)];
  const { refusals } = rig.model;
  await Promise.all([rig.close(), pad.close()]);
  await stopStack();
  return { ...judge(pad.text()), received: pad.text().length, outcomes, orphans, refusals, asked, resumes };
}
