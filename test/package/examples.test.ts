import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { read } from "@e965/xlsx";
import { describe, expect, test } from "@jest/globals";
import { Client } from "@temporalio/client";
import { encryptionCodec, readTaskFile } from "../../client/index.js";
import { preflight, preflightBatch } from "../../client/preflight.js";
import { askHuman, finish, inOrder, key, type } from "../../demo/scripted-model/index.js";
import { packageFile } from "../../settings/package.js";
import { eventually } from "../support/eventually.js";
import { tempFolder, testServices } from "../support/services.js";
import { useOffice, watched } from "../tasks/office.js";

// With encryption on, a parent needs the codec, and what a plain client starts must still run.
const encryptionKey = "a phrase that only this test knows of";
const office = useOffice({
  services: { ...(await testServices()), encryptionKey },
  env: { DESKHAND_CAPACITY: "1" },
});

function runExample(script: string, args: string[], cwd?: string) {
  return promisify(execFile)(process.execPath, [packageFile(`examples/${script}`), ...args], {
    env: office.rig.env,
    cwd,
  });
}

test("the web form's task file could start as it is", async () => {
  const task = await readTaskFile(packageFile("examples/web-form.yaml"));
  const spec = await preflight(task, {}, { provider: "anthropic", custom: {} });
  expect(spec.inputs.amount).toBe("1480.50");
});

test("the walk-through shows the Redmine example's task file and table, which could start as they are", async () => {
  const [file, table] = [
    packageFile("examples/redmine/tickets.yaml"),
    packageFile("examples/redmine/tickets.csv"),
  ];
  const { rows } = await preflightBatch(
    await readTaskFile(file),
    table,
    {},
    { provider: "anthropic", custom: {} },
  );
  expect(rows.map(({ key }) => key)).toEqual(["OF-101", "OF-102", "OF-103", "OF-104"]);
  const page = readFileSync(packageFile("docs/walkthrough.md"), "utf8");
  expect(page).toContain(readFileSync(table, "utf8"));
  expect(page).toContain(readFileSync(file, "utf8").replace(/^#.*\n/, ""));
});

test("the invoices' task file, routine and table could start as they are", async () => {
  const task = await readTaskFile(packageFile("examples/invoices.yaml"));
  const table = packageFile("examples/invoices.csv");
  const { rows } = await preflightBatch(task, table, {}, { provider: "anthropic", custom: {} });
  expect(rows.map(({ key }) => key)).toEqual(["A-0017", "A-0018", "A-0019", "A-0020", "A-0021", "A-0022"]);
});

test("the client script runs the workbook's task file, whose check reads the saved formula", async () => {
  office.rig.play(
    inOrder([
      [key("ctrl+End"), key("Down"), key("Home"), type("Total\t=SUM(B2:B5)\n"), key("ctrl+s")],
      finish("Added."),
    ]),
  );
  const cwd = tempFolder();
  const { stdout } = await runExample("client.js", [packageFile("examples/workbook.yaml")], cwd);
  expect(stdout).toBe("succeeded: Added. [ 'sales.xlsx' ]\n");
  const [id] = readdirSync(join(cwd, "out"));
  expect(read(readFileSync(join(cwd, "out", id!, "sales.xlsx"))).Sheets.Sales!.B6).toMatchObject({
    f: "SUM(B2:B5)",
  });
  const checks = (await office.rig.deskhand.task(id!).log()).flatMap(({ event }) =>
    event.kind === "checks" ? event.checks : [],
  );
  expect(checks.map(({ passed }) => passed)).toEqual([false, true]);
});

test("a user's own workflow, on a worker of its own, gets the output of a task that is listed as any other", async () => {
  const script = watched([finish("Found.", { output: { price: 12.5 } })]);
  office.rig.play(script);
  const { stdout } = await runExample("parent-workflow/run.js", [office.pad.url, "X-100"]);
  expect(stdout).toBe("X-100 costs 12.5\n");
  expect(script.seen[0]!.opening).toContain("price of part X-100");
  await eventually(async () =>
    expect((await office.rig.deskhand.list({ prefix: "price-X" })).tasks).toMatchObject([
      { id: "price-X-100", state: "succeeded", goal: "Find the price of part X-100." },
    ]),
  );
});

describe("a task that is started with none of Deskhand's options", () => {
  const start = (workflowId: string, ...args: unknown[]) =>
    office.rig.temporal.workflow.start("task", { workflowId, taskQueue: office.rig.services.queue, args });
  function resultOf(id: string) {
    const dataConverter = { payloadCodecs: [encryptionCodec(encryptionKey)] };
    return new Client({ connection: office.rig.temporal.connection, dataConverter }).workflow.result(id);
  }
  const listed = async (prefix: string) =>
    (await office.rig.deskhand.list({ prefix })).tasks.map(({ id, state, goal }) => [id, state, goal]);

  test("is listed and steered, even while it waits for a desktop, and its id never runs twice", async () => {
    const { deskhand, model } = office.rig;
    office.rig.play(inOrder([askHuman("Which?"), finish("First.")]));
    await start("bare-1", { task: { goal: "Ask {{who}}", inputs: { who: "me" } } });
    await deskhand.task("bare-1").wait({ pending: true });
    await start("bare-2", { task: { goal: "Queue" } });
    await eventually(async () =>
      expect(await listed("bare-")).toEqual([
        ["bare-1", "waiting", "Ask me"],
        ["bare-2", "running", "Queue"],
      ]),
    );
    await deskhand.task("bare-2").cancel();
    expect(await deskhand.task("bare-2").wait()).toMatchObject({ state: "cancelled" });
    await deskhand.task("bare-1").answer("r1", "This");
    expect(await resultOf("bare-1")).toMatchObject({ state: "succeeded" });

    await start("bare-1", { task: { goal: "Once more" } });
    await expect(resultOf("bare-1")).rejects.toMatchObject({
      cause: { cause: { message: expect.stringContaining("another id") } },
    });
    expect(model.requests).toHaveLength(2);
    expect(await deskhand.task("bare-1").status()).toMatchObject({ state: "succeeded", summary: "First." });
    await eventually(async () => expect(await listed("bare-1")).toEqual([["bare-1", "succeeded", "Ask me"]]));
  });

  test.each([
    ["no-input", [], /written as \{"task"/],
    ["only-a-goal", ["Do it"], /written as \{"task"/],
    ["no-wrapper", [{ goal: "Do it" }], /written as \{"task"/],
    ["misspelt", [{ task: { gaol: "Do it" } }], /Did you mean "goal"/],
    ["with-files", [{ task: { goal: "Do it", files: "a.txt" } }], /client library/],
  ])("fails at once and says why: %s", async (id, args, why) => {
    await start(id, ...args);
    await expect(resultOf(id)).rejects.toThrow("Workflow execution failed");
    expect(await office.rig.deskhand.task(id).status()).toMatchObject({
      state: "failed",
      reason: expect.stringMatching(why),
    });
  });

  test("fails at once where its id is one that the library would refuse", async () => {
    await start("../up", { task: { goal: "Do it" } });
    await expect(resultOf("../up")).rejects.toMatchObject({
      cause: { cause: { message: expect.stringContaining("letters, digits") } },
    });
  });
});
