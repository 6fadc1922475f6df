// Each operation through the command line, the library, the console and MCP, on a small input and on a large one.
import { randomBytes } from "node:crypto";
import { mkdirSync, openAsBlob, writeFileSync } from "node:fs";
import { join } from "node:path";
import { TaskFolder } from "../cli/mcp/folder.js";
import { askHuman, bash, finish, inOrder } from "../demo/scripted-model/index.js";
import { fileOf, invoices, invoiceTask, rowsOf, tableOf } from "../test/batch/office.js";
import { clerk } from "../test/support/clerk.js";
import { startClerkDemo } from "../test/support/clerk-demo.js";
import { startRig } from "../test/support/rig.js";
import { tempFolder, testServices } from "../test/support/services.js";
import { type Doors, node, openDoors } from "./support/doors.js";
import { median } from "./support/numbers.js";
import { figure, progress, ratio, table } from "./support/report.js";
import { addToList, storeLongTask, storeResults, withStore } from "./support/stored.js";

const ROUNDS = 3;
const SIZES = [
  { turns: 5, tasks: 30, rows: 300, count: 10, megabytes: 2 },
  { turns: 500, tasks: 3000, rows: 3000, count: 1000, megabytes: 200 },
];
const WAYS = ["cli", "library", "console", "mcp"] as const;
/** `once`: it is slow, or cannot be repeated. */
type Operation = { [Way in (typeof WAYS)[number]]?: (door: Doors[Way]) => Promise<unknown> } & {
  once?: true;
};
type Operations = Record<string, Operation>;

const demo = await startClerkDemo();
const services = { ...(await testServices()), encryptionKey: process.env.DESKHAND_ENCRYPTION_KEY };
const rig = await startRig({ secrets: demo.secrets, services });
const taskFolder = tempFolder();
/** MCP shows only the tasks whose ids begin with this. */
const { prefix } = await TaskFolder.open(taskFolder);
const { task: model } = await rig.run({ ...demo.task, approve: {} }, clerk({}), { id: `${prefix}model` });

function statusOf(id: string): Operation {
  return {
    cli: (cli) => cli("status", id),
    library: (library) => library.task(id).status(),
    console: (ask) => ask(`/${id}`),
    ...(id.startsWith(prefix) && { mcp: (mcp) => mcp("follow_task", { id, seconds: 0 }) }),
  };
}

async function openTask(): Promise<Operations> {
  const id = `${prefix}open`;
  await rig.run({ goal: "Ask." }, inOrder([askHuman("Well?")]), { id });
  return {
    "Node, doing nothing": { cli: () => node(["--eval", ""], rig.env) },
    Help: { cli: (cli) => cli("--help") },
    "Status of an open task": statusOf(id),
    Tell: {
      cli: (cli) => cli("tell", id, "Go on."),
      library: (library) => library.task(id).tell("Go on."),
      console: (ask) => ask(`/${id}/tell`, '{"text": "Go on."}'),
    },
  };
}

async function list(tasks: number): Promise<Operations> {
  await addToList(rig.temporal, `${prefix}of-${tasks}-`, tasks);
  return {
    "30 → 3,000 tasks: list": {
      cli: (cli) => cli("list"),
      library: (library) => library.list(),
      console: (ask) => ask(""),
      mcp: (mcp) => mcp("list_tasks"),
    },
  };
}

async function longTask(turns: number): Promise<Operations> {
  const id = `${prefix}${turns}`;
  await withStore(services, (store) => storeLongTask(store(id), id, model, turns));
  return {
    "5 → 500 turns: status": statusOf(id),
    "5 → 500 turns: wait, or the whole log": {
      cli: (cli) => cli("wait", id),
      library: (library) => library.task(id).log(),
      console: async (ask) => ask(`/${id}/log?limit=1500&from=${(await ask(`/${id}`)).head}`),
    },
    "5 → 500 turns: export": {
      cli: (cli) => cli("export", id, "--out", tempFolder()),
      library: (library) => library.task(id).export(tempFolder()),
      once: true,
    },
    "5 → 500 turns: delete": { cli: (cli) => cli("delete", id), once: true },
  };
}

async function batch(rows: number): Promise<Operations> {
  // It waits for the approval of its table, so no row runs.
  const task = { ...invoiceTask(demo.app), approve: demo.task.approve };
  const [file, csv] = [fileOf("task.json", JSON.stringify(task)), tableOf(invoices(rows))];
  const ended = await rig.deskhand.startBatch(task, csv);
  const { id } = await ended.wait({ pending: true });
  await ended.cancel();
  await ended.wait();
  await withStore(services, (store) => storeResults(store, id, rows));
  return {
    "300 → 3,000 rows: start": {
      cli: (cli) => cli("batch", file, csv, "--detach"),
      library: (library) => library.startBatch(task, csv),
    },
    "300 → 3,000 rows: status": statusOf(id),
    "300 → 3,000 rows: all, or the last page": {
      cli: (cli) => cli("status", id, "--json"),
      library: (library) => rowsOf(library.batch(id)),
      console: (ask) => ask(`/${id}/rows?offset=${rows - 100}`),
    },
    "300 → 3,000 rows: results": {
      cli: (cli) => cli("wait", id, "--out", tempFolder()),
      library: (library) => library.batch(id).download(tempFolder()),
      console: (ask) => ask(`/${id}/results.csv`),
      once: true,
    },
  };
}

async function files(name: string, count: number, bytes: number): Promise<Operations> {
  const folder = join(tempFolder(), "data");
  const form = new FormData();
  form.set("goal", "Look.");
  mkdirSync(folder);
  for (let index = 0; index < count; index++) {
    const path = join(folder, `${index}.pdf`);
    writeFileSync(path, randomBytes(bytes));
    form.append("files", await openAsBlob(path), `${index}.pdf`);
  }
  const id = `files-${count}-${bytes}`;
  let hash = "";
  async function changeEach(): Promise<void> {
    const script = inOrder([bash("for file in ~/work/data/*; do echo >> $file; done"), finish()]);
    const { task } = await rig.run({ goal: "Sign each.", files: [folder], tools: ["bash"] }, script, { id });
    const { event } = (await task.log()).at(-1)!;
    if (event.kind !== "end" || event.files.length !== count) throw new Error("Not all files came back.");
    hash = event.files[0]!.hash;
  }
  // The console gives out one file at a time.
  return {
    [`${name}: in`]: {
      cli: (cli) => cli("run", "Look.", "--file", folder, "--detach"),
      library: (library) => library.start({ goal: "Look.", files: [folder] }),
      console: (ask) => ask("", form),
      once: true,
    },
    [`${name}: a whole task that changes each`]: { library: changeEach, once: true },
    [`${name}: out`]: {
      cli: (cli) => cli("wait", id, "--out", tempFolder()),
      library: (library) => library.task(id).download(tempFolder()),
      ...(count === 1 && { console: (ask) => ask(`/${id}/files/${hash}/0.pdf`) }),
      once: true,
    },
  };
}

/** By operation, then way or "peak", then size, then round. */
const samples: Record<string, Record<string, number[][]>> = {};

async function measure(operations: Operations, size: number, isLastRound: boolean): Promise<void> {
  const doors = await openDoors(rig, taskFolder);
  // A server loads its code once, which is no part of an operation.
  await Promise.all([
    doors.library.task(model.id).status(),
    doors.console(`/${model.id}`),
    doors.mcp("last_screenshot", { id: model.id }),
  ]);
  for (const [name, operation] of Object.entries(operations)) {
    const columns = (samples[name] ??= {});
    const record = (column: string, value: number) => ((columns[column] ??= [])[size] ??= []).push(value);
    if (operation.once && !isLastRound) continue;
    for (const way of WAYS.filter((each) => operation[each])) {
      const began = performance.now();
      const result = await operation[way]!(doors[way] as never);
      record(way, performance.now() - began);
      if (way === "cli") record("peak", Number(result));
    }
  }
  await doors.close();
}

for (const [size, { tasks, turns, rows, count, megabytes }] of SIZES.entries()) {
  progress(`Storing ${tasks} tasks, ${turns} turns and ${rows} rows`);
  const operations = {
    ...(size === 0 && (await openTask())),
    ...(await list(tasks)),
    ...(await longTask(turns)),
    ...(await batch(rows)),
    ...(await files("10 → 1,000 files of 20 kB", count, 20_000)),
    ...(await files("A file of 2 → 200 MB", 1, megabytes * 1e6)),
  };
  for (let round = 1; round <= ROUNDS; round++) {
    progress(`Round ${round}`);
    await measure(operations, size, round === ROUNDS);
  }
}

function cell(sizes: number[][] = []): string {
  const [small, large] = sizes.map(median);
  if (small === undefined) return "";
  return large === undefined ? figure(small) : `${figure(small)} → ${figure(large)} (${ratio(large, small)})`;
}
table(
  "Milliseconds on the small input → on the large one, with their ratio:",
  ["Operation", "Command line", "Library", "Console", "MCP", "The command's peak, MB"],
  Object.entries(samples).map(([name, columns]) => [
    name,
    ...[...WAYS, "peak"].map((way) => cell(columns[way])),
  ]),
);
await Promise.all([rig.close(), demo.close()]);
