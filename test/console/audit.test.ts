import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { verifyExport } from "../../client/verify.js";
import { askHuman, bash, finish, inOrder, saveProgress } from "../../demo/scripted-model/index.js";
import { type Bucket, openBucket } from "../../store/bucket.js";
import { imagesOf } from "../../task/log.js";
import { deskhand, launch } from "../cli/cli.js";
import { eventually } from "../support/eventually.js";
import { BASE_ENV, tempFolder } from "../support/services.js";
import { sessionOf, useOffice } from "../tasks/office.js";

const office = useOffice();
const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");

let bucket: Bucket;
let task;
let log;
let prefix: string;

beforeAll(async () => {
  const { rig } = office;
  bucket = openBucket(rig.services.store);
  const given = join(tempFolder(), "given.txt");
  writeFileSync(given, "given");
  const first = inOrder([bash("echo draft > result.txt"), saveProgress("Half way")]);
  const second = inOrder([[bash("echo final > result.txt"), finish()]]);
  const spec = { goal: "Write a file", files: given, tools: "bash", session: { turns: 2 } } as const;
  ({ task } = await rig.run(spec, (request) =>
    request.wantsNotes ? saveProgress("Half way") : (sessionOf(request) === 1 ? first : second)(request),
  ));
  log = await task.log();
  prefix = `tasks/${task.id}/`;
});
afterAll(() => bucket.close());

const entryOf = (kind: string) => log.find(({ event }) => event.kind === kind);
const runsOf = async (id: string) => {
  const runs = [];
  for await (const { runId } of office.rig.temporal.workflow.list({ query: `WorkflowId = '${id}'` }))
    runs.push(runId);
  return runs;
};

/** Damages objects of the task, exports it, and puts them back. Null removes one. */
async function withDamage<T>(
  damage: Record<string, ((text: string) => string) | null>,
  run: () => Promise<T>,
) {
  const names = Object.keys(damage);
  const saved = await Promise.all(names.map(async (name) => Buffer.from((await bucket.get(prefix + name))!)));
  for (const [index, name] of names.entries()) {
    const change = damage[name];
    if (change)
      await bucket.put(prefix + name, Buffer.from(change(saved[index]!.toString("latin1")), "latin1"));
    else await bucket.deletePrefix(prefix + name);
  }
  try {
    return await run();
  } finally {
    await Promise.all(names.map((name, index) => bucket.put(prefix + name, saved[index]!)));
  }
}
const faultsIn = ({ problems }) => problems.map(({ fault, object }) => `${fault} ${object}`).sort();
const flip = (text: string) => `${text.slice(0, -2)}\x01${text.slice(-1)}`;

test("no other user can read an export, even over an open one, or the folder of a task's files", async () => {
  const [exported, files] = [tempFolder(), join(tempFolder(), "files")];
  writeFileSync(join(exported, "log.jsonl"), "", { mode: 0o644 });
  await Promise.all([task.export(exported), task.download(files)]);
  const paths = readdirSync(exported, { recursive: true }).map((path) => join(exported, String(path)));
  expect(paths.length).toBeGreaterThan(5);
  expect([...paths, files].filter((path) => statSync(path).mode & 0o077)).toEqual([]);
});

test("an export holds the chain, every screenshot and every version of the files", async () => {
  const out = tempFolder();
  const { code, stdout } = await deskhand(["export", task.id, "--out", out], office.rig.env);
  expect([code, stdout]).toEqual([0, expect.stringContaining("The trail is intact")]);

  const lines = readFileSync(join(out, "log.jsonl"), "utf8").trimEnd().split("\n");
  expect(lines.map(sha256)).toEqual(log.map(({ hash }) => hash));
  expect(lines.map((line) => JSON.parse(line).parent)).toEqual([null, ...lines.slice(0, -1).map(sha256)]);
  const shown = new Set(log.flatMap(({ event }) => imagesOf(event)).map(({ hash }) => hash));
  expect(
    new Set(readdirSync(join(out, "images")).map((name) => sha256(readFileSync(join(out, "images", name))))),
  ).toEqual(shown);
  const read = (path: string) => readFileSync(join(out, path), "utf8");
  expect(["given/given.txt", "files/result.txt", `versions/${sha256("draft\n")}`].map(read)).toEqual([
    "given",
    "final\n",
    "draft\n",
  ]);
});

test("verify names whatever was changed in an export's folder, and needs no service", async () => {
  const out = tempFolder();
  const { head } = await task.export(out);
  expect(await verifyExport(out)).toMatchObject({ head, problems: [] });

  const edit = (path: string, change: (text: string) => string) =>
    writeFileSync(join(out, path), change(readFileSync(join(out, path), "latin1")), "latin1");
  const image = `images/${readdirSync(join(out, "images"))[0]}`;
  edit(image, flip);
  edit("report.html", (text) => text.replaceAll("Write a file", "Read a file"));
  rmSync(join(out, "given/given.txt"));
  writeFileSync(join(out, "files/forged.txt"), "");
  const env = { ...BASE_ENV, DESKHAND_HOME: tempFolder() };
  const { code, stdout } = await deskhand(["verify", out, "--json"], env);
  expect([code, faultsIn(JSON.parse(stdout))]).toEqual([
    1,
    ["added files/forged.txt", `changed ${image}`, "changed report.html", "missing given/given.txt"],
  ]);

  edit("log.jsonl", (text) => text.replace("Write a file", "Read a file").replace(/[^\n]*\n$/, ""));
  expect(faultsIn(await verifyExport(out))).toEqual(
    expect.arrayContaining(["changed log.jsonl", "changed log.jsonl, line 2"]),
  );
  expect((await deskhand(["verify", tempFolder()], env)).code).toBe(2);
});

test("every changed or missing object is reported at once, is left out, and makes the command fail", async () => {
  const [image] = imagesOf(entryOf("session").event);
  const damage = {
    [`blobs/${image!.hash}`]: flip,
    [`blobs/${sha256("final\n")}`]: null,
    [`blobs/${sha256("draft\n")}`]: flip,
    [`log/${entryOf("reply").hash}`]: (text) => text.replaceAll("draft", "trick"),
    [`log/${entryOf("results").hash}`]: null,
  };
  const out = tempFolder();
  const { code, stdout } = await withDamage(damage, () =>
    deskhand(["export", task.id, "--out", out, "--json"], office.rig.env),
  );
  expect(code).toBe(1);
  expect(faultsIn(JSON.parse(stdout))).toEqual(
    Object.entries(damage)
      .map(([name, change]) => `${change ? "changed" : "missing"} ${name}`)
      .sort(),
  );
  expect(existsSync(join(out, "images", `${image!.hash}.png`))).toBe(false);
  expect(readFileSync(join(out, "log.jsonl"), "utf8")).not.toContain("trick");
});

test("damage to any one entry, pack or record is found, also by a client that has it in its cache", async () => {
  const packs = (await bucket.list(`${prefix}packs/`)).map((name) => `packs/${name}`);
  for (const name of [...log.map(({ hash }) => `log/${hash}`), ...packs, "start.json", "outcome.json"]) {
    const audit = await withDamage({ [name]: flip }, () => task.export(tempFolder()));
    expect(faultsIn(audit)).toEqual([`changed ${name}`]);
    expect(audit.entries).toBeGreaterThanOrEqual(log.length - 1);
  }
});

test("an outcome that was made to name an earlier entry is found", async () => {
  const cut = { "outcome.json": (text) => text.replace(log.at(-1).hash, entryOf("reply").hash) };
  expect(faultsIn(await withDamage(cut, () => task.export(tempFolder())))).toEqual(["changed outcome.json"]);
});

test("an open task can be exported but not deleted, and a terminated one both", async () => {
  const { rig } = office;
  const { task: open } = await rig.run({ goal: "Wait" }, inOrder([askHuman("Well?")]));
  const { length } = await open.log();
  expect(await open.export(tempFolder())).toMatchObject({ entries: length, problems: [] });
  const { code, stderr } = await deskhand(["delete", open.id], rig.env);
  expect([code, stderr]).toEqual([1, expect.stringContaining("has not ended")]);

  await rig.temporal.workflow.getHandle(open.id).terminate();
  expect(await open.export(tempFolder())).toMatchObject({ entries: length, problems: [] });
  await open.delete();
  expect(await bucket.list(`tasks/${open.id}/`)).toEqual([]);
});

test("a task that Temporal has forgotten is exported from the store alone", async () => {
  const { rig } = office;
  const id = `forgotten-${task.id}`;
  for (const folder of ["", "log/", "packs/", "blobs/"]) {
    for (const name of await bucket.list(prefix + folder)) {
      const bytes = await bucket.get(prefix + folder + name);
      if (bytes) await bucket.put(`tasks/${id}/${folder}${name}`, bytes);
    }
  }
  expect(await runsOf(id)).toEqual([]);
  expect(await rig.deskhand.task(id).export(tempFolder())).toMatchObject({
    entries: log.length,
    problems: [],
  });
});

test("delete removes every run and every object of one task, and nothing of a task whose id begins alike", async () => {
  const { rig } = office;
  await bucket.put(`tasks/${task.id}2/start.json`, (await bucket.get(`${prefix}start.json`))!);
  expect(await runsOf(task.id)).toHaveLength(2);
  expect((await deskhand(["delete", task.id], rig.env)).code).toBe(0);
  expect(await bucket.list(prefix)).toEqual([]);
  expect(await bucket.list(`tasks/${task.id}2/`)).toEqual(["start.json"]);
  await eventually(async () => expect(await runsOf(task.id)).toEqual([]));
  await expect(task.status()).rejects.toThrow("There is no task");
  await expect(task.delete()).rejects.toThrow("There is no task");
});

test("a date that is none deletes nothing", async () => {
  const { deskhand: client } = office.rig;
  for (const time of ["2020-01-01", new Date("last month"), undefined]) {
    await expect(client.deleteEndedBefore(time)[Symbol.asyncIterator]().next()).rejects.toThrow("valid Date");
  }
});

test("a worker with a retention deletes the tasks that ended before it, and no others", async () => {
  const { rig } = office;
  const { task: recent } = await rig.run({ goal: "Finish" }, inOrder([finish()]));
  const { task: open } = await rig.run({ goal: "Wait" }, inOrder([askHuman("Well?")]));
  const backdate = async (key: string, from = key) => {
    const record = JSON.parse(Buffer.from((await bucket.get(from))!).toString());
    await bucket.put(key, Buffer.from(JSON.stringify({ ...record, at: "2020-01-01T00:00:00.000Z" })));
  };
  for (const { id } of [recent, open]) await backdate(`tasks/${id}/start.json`);
  // The sweep goes by id, so this one is judged last.
  for (const name of ["start", "outcome"])
    await backdate(`tasks/zz-old/${name}.json`, `tasks/${recent.id}/${name}.json`);

  const worker = launch(["worker"], {
    ...rig.env,
    DESKHAND_HOME: tempFolder(),
    DESKHAND_QUEUE: "idle",
    DESKHAND_RETENTION: "90d",
  });
  await worker.says("zz-old").finally(() => worker.child.kill());
  expect((await worker.ended).code).toBe(0);
  const kept = await bucket.list("tasks/");
  expect(kept).toEqual(expect.arrayContaining([recent.id, open.id]));
  expect(kept).not.toContain("zz-old");
  await open.cancel();
});
