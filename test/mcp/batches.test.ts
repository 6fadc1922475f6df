import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { beforeAll, expect, test } from "@jest/globals";
import { bash, finish, type View } from "../../demo/scripted-model/index.js";
import { uniqueName } from "../batch/office.js";
import { eventually } from "../support/eventually.js";
import { tempFolder } from "../support/services.js";
import { useOffice } from "../tasks/office.js";
import { useAgents } from "./agent.js";

const office = useOffice({ env: { DESKHAND_CAPACITY: "1" } });
const serve = useAgents(office);
const outside = tempFolder();
const folder = join(outside, "tasks");
const display = "640x480";

function write(root: string, files: Record<string, string | object>) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), typeof content === "string" ? content : JSON.stringify(content));
  }
}

let agent: Awaited<ReturnType<typeof serve>>;
beforeAll(async () => {
  write(outside, {
    "private.csv": "item,scan\nA,private.txt",
    "private.txt": "private",
    "tasks/scans.json": {
      name: uniqueName(),
      goal: "File {{item}} with {{scan}}.",
      table: { key: "item", types: { scan: "file" } },
      tools: "bash",
      display,
    },
    "tasks/pages.json": {
      goal: "Read {{item}}.",
      open: "{{page}}",
      inputs: { page: office.pad.url },
      allow: "*",
    },
    "tasks/held.json": {
      name: uniqueName(),
      goal: "Enter {{item}}.",
      open: office.pad.url,
      approve: { requests: "writes" },
    },
    "tasks/tables/scans.csv": "item,scan\nA,in/a.txt\nBad,in/b.txt",
    "tasks/tables/in/a.txt": "scan of A",
    "tasks/tables/in/b.txt": "scan of Bad",
    "tasks/tables/up.csv": "item,scan\nA,../held.json",
    "tasks/tables/through-link.csv": "item,scan\nA,in/link.txt",
  });
  symlinkSync(join(outside, "private.txt"), join(folder, "tables/in/link.txt"));
  symlinkSync(join(outside, "private.csv"), join(folder, "tables/link.csv"));
  agent = await serve(folder);
});

const until = (state: string, id: string, server = agent) =>
  eventually(async () => {
    const report = await server.call("follow_task", { id, seconds: 5 });
    expect(report.state).toBe(state);
    return report;
  }, 120_000);

test("it lists the tables in tables/, without links, and none where that folder is itself a link", async () => {
  const { files, tables } = await agent.call("list_task_files");
  expect(tables).toEqual(["scans.csv", "through-link.csv", "up.csv"]);
  expect(files.at(-1)).toMatchObject({ file: "scans.json", table: { types: { scan: "file" } } });

  const linked = tempFolder();
  symlinkSync(outside, join(linked, "tables"));
  expect((await (await serve(linked)).call("list_task_files")).tables).toEqual([]);
});

test("no table, cell, input or option gives a batch more than its task file has", async () => {
  const secret = join(outside, "private.txt");
  const pages = (more: object) => ({ file: "pages.json", ...more });
  const refusals = [
    [{}, /either "table" or "csv"/],
    [{ table: "scans.csv", csv: "item\nA" }, /either "table" or "csv"/],
    [{ table: "../../private.csv" }, /no table/],
    [{ table: join(outside, "private.csv") }, /no table/],
    [{ table: "link.csv" }, /no table/],
    [{ table: "up.csv" }, /outside the table's folder/],
    [{ table: "through-link.csv" }, /outside the table's folder/],
    [{ csv: `item,scan\nA,${secret}` }, /^csv: Row 2 .* not a path relative to the table/],
    [{ csv: `item,scan\nA,${relative(join(tmpdir(), "any"), secret)}` }, /outside the table's folder/],
    [{ csv: "item,scan\nA,in/a.txt" }, /does not exist/],
    [{ csv: "item\nA", inputs: { scan: secret } }, /must be a column/],
    [{ csv: "item\nA", inputs: { " SCAN": secret } }, /must be a column/],
    [pages({ csv: `item,page\nA,${office.pad.url}\nB,https://other.test/` }), /Row 3 leads to other\.test/],
    [pages({ csv: "item\nA", inputs: { page: "https://other.test/" } }), /leads to other\.test/],
    [pages({ csv: `item,page\n{{secret:otp}},${office.pad.url}` }), /names a secret/],
    [pages({ csv: `page\n${office.pad.url}`, inputs: { item: "{{secret:otp}}" } }), /must not name a secret/],
    [pages({ csv: `item,page\n${"a".repeat(10_001)},${office.pad.url}` }), /characters/],
    [{ table: "scans.csv", inputs: { unused: "1" } }, /unused/],
    ...Object.entries({ usd: 1000, parallel: 8, again: true, redo: ["A"], allowTwins: true }).map(
      ([name, value]) => [{ table: "scans.csv", [name]: value }, new RegExp(name)] as const,
    ),
  ] as const;
  for (const [input, why] of refusals)
    await expect(agent.call("start_batch", { file: "scans.json", key: "k", ...input })).rejects.toThrow(why);
  expect(await agent.call("list_tasks")).toEqual({ tasks: [] });
});

test("an agent starts a batch once, follows it, and reads each row's state, files and screen", async () => {
  office.rig.play(({ opening, turn }: View) =>
    turn === 1 ? bash("cat ?.txt > copy.md") : finish("Filed.", { success: !opening.includes("File Bad") }),
  );
  const order = { file: "scans.json", key: "scans", table: "scans.csv" };
  const [{ id, batch }, repeat] = await Promise.all([
    agent.call("start_batch", order),
    agent.call("start_batch", order),
  ]);
  expect([repeat.id, batch.total]).toEqual([id, 2]);
  await expect(agent.call("start_batch", { ...order, limit: 1 })).rejects.toThrow(/other options/);
  await expect(
    agent.call("start_task", { file: "held.json", key: "scans", inputs: { item: "A" } }),
  ).rejects.toThrow(/is a batch/);

  expect(await until("failed", id)).toMatchObject({
    batch: { ended: { succeeded: 1, failed: 1 }, active: [] },
    next: expect.stringContaining("list_rows"),
  });
  expect((await agent.call("list_rows", { id })).rows).toMatchObject([
    { row: 2, state: "succeeded", by: "model", untrusted: { values: { scan: "a.txt" }, files: ["copy.md"] } },
    { row: 3, state: "failed", untrusted: { key: "Bad", reason: expect.any(String) } },
  ]);
  expect((await agent.call("list_rows", { id, state: "failed" })).rows).toMatchObject([{ row: 3 }]);
  expect((await agent.call("read_file", { id, row: 2, path: "copy.md" })).untrusted.text).toBe("scan of A");
  expect((await agent.raw("last_screenshot", { id, row: 2 })).content[1].type).toBe("image");
  await expect(agent.call("last_screenshot", { id })).rejects.toThrow(/Name one of its rows/);
  await expect(agent.call("last_screenshot", { id, row: 9 })).rejects.toThrow(/no row 9/);
  await eventually(async () =>
    expect((await agent.call("list_tasks")).tasks).toMatchObject([{ id, rows: 2 }]),
  );

  const second = await agent.call("start_batch", { ...order, key: "scans-again" });
  expect((await until("failed", second.id)).batch.ended).toMatchObject({ skipped: 1 });
  await expect(agent.call("last_screenshot", { id: second.id, row: 2 })).rejects.toThrow(/has not run row 2/);

  const stranger = await serve(outside);
  for (const name of ["follow_task", "list_rows", "cancel_batch"])
    await expect(stranger.call(name, { id })).rejects.toThrow(/a batch that start_batch began/);
});

test("a table waits for a person's approval, and the agent can page through it and cancel it, unless a person has paused it", async () => {
  office.rig.play(() => finish());
  const csv = ["item", ...Array.from({ length: 150 }, (_, index) => `item-${index}`)].join("\n");
  const order = { file: "held.json", key: "held", csv };
  const { id } = await agent.call("start_batch", order);
  expect(await until("waiting", id)).toMatchObject({
    needsPerson: { kind: "approval" },
    next: expect.stringContaining("You cannot"),
    untrusted: { request: expect.stringContaining("Approve 150 rows") },
  });
  await expect(agent.call("start_batch", { ...order, csv: `${csv}0` })).rejects.toThrow(/other rows/);

  const first = await agent.call("list_rows", { id });
  const rest = await agent.call("list_rows", { id, offset: first.nextOffset });
  expect([first.rows.length, rest.rows.length, rest.nextOffset]).toEqual([100, 50, null]);
  expect(rest.rows[0]).toMatchObject({ row: 102, state: "pending" });

  const batch = office.rig.deskhand.batch(id);
  await batch.pause({ by: "Ann" });
  await expect(agent.call("cancel_batch", { id })).rejects.toThrow(/only a person can cancel/);
  await batch.resume({ by: "Ann" });
  await agent.call("cancel_batch", { id });
  expect((await until("cancelled", id)).batch.ended).toMatchObject({ cancelled: 150 });
  expect(await agent.call("cancel_batch", { id })).toMatchObject({ state: "cancelled" });
  expect(JSON.stringify(await batch.log())).toContain("MCP agent");
  expect(office.rig.model.requests).toEqual([]);
});

test("a batch waits for a person once it has spent its budget, and its cost counts towards the day's", async () => {
  const own = tempFolder();
  write(own, { "plain.json": { name: uniqueName(), goal: "Note {{item}}.", display } });
  office.rig.play(() => finish());
  const thrifty = await serve(own, "--usd", "0.0001", "--batch-usd", "0.0001");
  const start = (key: string) => thrifty.call("start_batch", { file: "plain.json", key, csv: "item\nA\nB" });
  const { id } = await start("first");
  expect(await until("waiting", id, thrifty)).toMatchObject({
    needsPerson: { kind: "limit" },
    untrusted: { request: expect.stringContaining("of its $0.0001") },
  });
  await eventually(async () =>
    expect((await office.rig.deskhand.list({ prefix: id, state: "waiting" })).tasks).toHaveLength(1),
  );
  await expect(start("second")).rejects.toThrow(/in 24 hours/);
  expect(await start("first")).toMatchObject({ id });
  await thrifty.call("cancel_batch", { id });
  await until("cancelled", id, thrifty);
});

test("without --batch-usd a batch has its task file's budget, and a single task cannot be cancelled", async () => {
  const own = tempFolder();
  const approve = { requests: "writes" };
  write(own, {
    "held.json": {
      name: uniqueName(),
      goal: "Enter {{item}}.",
      open: office.pad.url,
      approve,
      limits: { usd: 3 },
      display,
    },
  });
  office.rig.play(() => finish());
  const server = await serve(own);
  const { id } = await server.call("start_batch", { file: "held.json", key: "batch", csv: "item\nA" });
  const batch = office.rig.deskhand.batch(id);
  const table = await batch.file({ hash: (await batch.status()).batch!.table });
  expect(JSON.parse(Buffer.from(table).toString()).rules).toMatchObject({ usd: 3, parallel: 1 });
  await server.call("cancel_batch", { id });

  const task = await server.call("start_task", { file: "held.json", key: "task", inputs: { item: "A" } });
  await expect(server.call("cancel_batch", { id: task.id })).rejects.toThrow(/single task/);
  await until("succeeded", task.id, server);
});
