import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, Connection } from "@temporalio/client";
import { connect } from "../../client/index.js";
import { hasSentSince } from "../../sandbox/guard/send-recorder.js";
import { sendSignal } from "../../sandbox/processes.js";
import { until } from "../../sandbox-image/waiting.js";
import { readSettings } from "../../settings/read.js";
import { requireServices } from "../../settings/services.js";
import { readStack } from "../../settings/stack.js";
import { openBucket } from "../../store/bucket.js";
import { rowsOf, tableOf } from "../../test/batch/office.js";
import { deskhand as cli, json } from "../../test/cli/cli.js";
import { ENTER, ledgerTask, startLedger } from "../../test/rows/ledger.js";
import { BASE_ENV, tempFolder } from "../../test/support/services.js";
import type { Random } from "../support/numbers.js";
import { progress } from "../support/report.js";
import { createDisk } from "./disk.js";
import { freezeStack, latestSaves } from "./machine.js";

const ROWS_PER_CUT = 3;
/** After a cut, a row waits for heartbeats to lapse and for a new desktop. */
const PATIENCE_MS = 180_000;

/** Cuts the power of a whole local stack during a batch, fills its disk once, and compares the outcome with the app. */
export async function runPowerCuts(cuts: number, random: Random) {
  const disk = createDisk();
  const home = join(disk.path, "home");
  const env = { ...BASE_ENV, DESKHAND_HOME: home };
  const ledger = await startLedger();
  const lost = { objects: [] as string[], signals: [] as string[], calls: [] as string[] };
  let saves = 0;
  const fullDisk: string[] = [];
  const kill = (pids: number[]) => pids.forEach((pid) => sendSignal(pid, "SIGKILL"));

  async function boot() {
    await json(["up"], env);
    const services = requireServices(readSettings(env));
    const connection = await Connection.connect({ address: services.temporal.address });
    const deskhand = await connect({ services, catalog: { provider: "anthropic", custom: {} } });
    const bucket = openBucket(services.store, 1);
    const close = () => Promise.all([connection.close(), deskhand.close()]).then(() => bucket.close());
    return { temporal: new Client({ connection }), deskhand, bucket, close };
  }

  async function cut(name: string, isSaving = false) {
    const object = randomBytes(random.pick([100, 50_000]));
    const workflow = await stack.temporal.workflow.start("none", { workflowId: name, taskQueue: "none" });
    const writes = [() => stack.bucket.put(name, object), () => workflow.signal(name)];
    // The later write's sync could carry the earlier one along, so they take turns.
    for (const write of random.next() < 0.5 ? writes : writes.toReversed()) await write();
    const frozen = freezeStack(home);
    const calls = isSaving ? latestSaves(home) : [];
    await disk.cutPower(() => kill(frozen));
    lost.calls.push(
      ...calls.filter(({ folder, mark }) => !hasSentSince(folder, mark)).map(({ mark }) => mark),
    );
    await stack.close();
    stack = await boot();
    if (!object.equals((await stack.bucket.get(name)) ?? new Uint8Array())) lost.objects.push(name);
    const history = await stack.temporal.workflow
      .getHandle(name)
      .fetchHistory()
      .catch(() => undefined);
    if (!history?.events?.some((event) => event.workflowExecutionSignaledEventAttributes))
      lost.signals.push(name);
    if (calls.length > 0) saves++;
  }

  async function untilAnotherEntry() {
    const before = ledger.entries.length;
    if (!(await until(PATIENCE_MS, () => ledger.entries.length > before)))
      throw new Error(`Nothing moves: ${JSON.stringify(await stack.deskhand.batch("batch").status())}`);
  }

  /** Half of the cuts come while the app has stored a save and not yet answered it. */
  async function untilBadMoment(): Promise<(() => void) | undefined> {
    let answer: (() => void) | undefined;
    await untilAnotherEntry();
    if (random.next() < 0.5) await sleep(random.next() * 800);
    else {
      ledger.switches.saved = () => new Promise<void>((resolve) => (answer = resolve));
      await untilAnotherEntry();
      ledger.switches.saved = () => {};
    }
    return answer;
  }

  async function fillDisk() {
    await untilAnotherEntry();
    disk.fill();
    await sleep(15_000);
    // Whichever parts have lived through it, these have to be started again.
    const { worker, store } = readStack(home)!.parts;
    kill([worker!.pid, store!.pid]);
    await sleep(20_000);
    const { stderr } = await cli(["status", "batch"], env);
    if (!stderr.includes(home)) fullDisk.push(stderr);
    disk.free();
    await untilAnotherEntry();
  }

  let stack: Awaited<ReturnType<typeof boot>>;
  try {
    stack = await boot();
    await cut("on a new stack");
    const numbers = Array.from({ length: (cuts + 3) * ROWS_PER_CUT }, (_, index) => `N${1000 + index}`);
    const task = ledgerTask(ledger, [ENTER], { secrets: [], routine: { parts: [ENTER] } });
    const rows = tableOf(numbers.map((number) => ({ number, supplier: "Acme", amount: "80.00" })));
    await stack.deskhand.startBatch(task, rows, { id: "batch" });
    for (let done = 1; done <= cuts; done++) {
      const answer = await untilBadMoment();
      await cut(`cut ${done}`, answer !== undefined);
      answer?.();
      progress(`cut ${done}, with ${ledger.entries.length} rows in the app`);
    }
    await fillDisk();
    progress("the disk was full, and the batch goes on");

    const batch = stack.deskhand.batch("batch");
    const { summary } = await batch.wait({ pending: true });
    const results = await rowsOf(batch);
    const times = (key: string) => ledger.entries.filter(({ number }) => number === key).length;
    const damaged: string[] = [];
    for (const id of ["batch", ...results.flatMap(({ task }) => task ?? [])]) {
      if ((await stack.deskhand.task(id).export(tempFolder())).problems.length > 0) damaged.push(id);
    }
    await stack.close();
    return {
      caption: `${cuts} power cuts and a full disk during a batch, and one cut on a new stack: ${summary}. ${saves} cuts came in the middle of a save.`,
      faults: {
        "Rows that were entered twice": numbers.filter((key) => times(key) > 1),
        "Rows whose state is false": results.filter(
          ({ key, state }) =>
            state !== "unknown" && ["succeeded", "skipped"].includes(state) !== times(key) > 0,
        ),
        "Rows that neither succeeded nor are unknown": results.filter(
          ({ state }) => !["succeeded", "unknown"].includes(state),
        ),
        "Acknowledged objects that the store lost": lost.objects,
        "Acknowledged signals that Temporal lost": lost.signals,
        "Saves that the app has and the guard's journal lost": lost.calls,
        "Audit trails that do not verify": damaged,
        "Times that `status` did not name the full disk": fullDisk,
      },
    };
  } finally {
    kill(freezeStack(home));
    await Promise.all([disk.unmount(), ledger.close()]);
  }
}
