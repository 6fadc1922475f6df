import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { connect } from "../../client/index.js";
import { bash, finish, httpError, inOrder, open, requestApproval } from "../../demo/scripted-model/index.js";
import { openBucket } from "../../store/bucket.js";
import { deskhand } from "../cli/cli.js";
import { eventually } from "../support/eventually.js";
import { objectsIn } from "../support/objects.js";
import { type Rig, startRig } from "../support/rig.js";
import { tempFolder, testServices } from "../support/services.js";
import { eventsOf, historyText, watched } from "../tasks/office.js";
import { linesOf, polling } from "./workers.js";

const KEY = "0123456789abcdef-the-key-of-this-test";
const MARK = "Quillfeather";
const GOAL = { goal: `Pay ${MARK}.`, tools: ["bash"] };

/** A signal as the Web UI or a stranger's program sends it. */
function signal(rig: Rig, workflowId: string, signalName: string, data: string, encoding = "json/plain") {
  const payloads = [{ metadata: { encoding: Buffer.from(encoding) }, data: Buffer.from(data) }];
  return rig.temporal.workflowService.signalWorkflowExecution({
    namespace: "default",
    workflowExecution: { workflowId },
    signalName,
    input: { payloads },
  });
}

async function expectJunkIgnored(rig: Rig, task) {
  await signal(rig, task.id, "approve", '{"request":');
  await signal(rig, task.id, "approve", "junk", "binary/unheard-of");
  await signal(rig, task.id, "pause", "junk", "binary/deskhand");
  await signal(rig, task.id, "__temporal_reserved", "{}");
  await eventually(async () => expect(await eventsOf(task, "ignored")).toHaveLength(4));
  expect(await task.status()).toMatchObject({ state: "waiting" });
  expect(await historyText(rig, task.id)).not.toContain("workflowTaskFailedEventAttributes");
}

describe("with a key", () => {
  let rig: Rig;
  beforeAll(async () => {
    rig = await startRig({ services: { ...(await testServices()), encryptionKey: KEY } });
  });
  afterAll(() => rig.close());

  test("a task works and is watched as ever, and its text is in no history, object, name, log or metric", async () => {
    const { metrics } = await polling(rig.worker);
    const scrape = async () => (await fetch(`${metrics}/metrics`)).text();
    const given = join(tempFolder(), `${MARK}.txt`);
    writeFileSync(given, MARK);
    let busy = true;
    const script = watched([
      [bash(`cat ${MARK}.txt > copy.txt`), open(`${metrics}/metrics`)],
      () => (busy ? httpError(529, { message: `${MARK} is busy` }) : requestApproval(`Pay ${MARK}`)),
      finish(`${MARK} has no account.`, { success: false }),
    ]);
    const task = await rig.start({ ...GOAL, files: [given], allow: [new URL(metrics).host] }, script);
    await eventually(async () => expect((await task.status()).reason).toContain(`${MARK} is busy`));
    busy = false;
    expect((await task.wait({ pending: true })).pending.text).toContain(MARK);
    expect(script.seen[1].results[1].text).toContain("a part of Deskhand itself");
    await eventually(async () => expect(await scrape()).toMatch(/^deskhand_tasks\{state="waiting"\} 1$/m));
    expect(await scrape()).toMatch(/^deskhand_sandboxes 1$/m);

    await expectJunkIgnored(rig, task);
    await signal(rig, task.id, "approve", '{"request":"r1"}');
    const status = await task.wait();
    expect(status).toMatchObject({ state: "failed", reason: expect.stringContaining(MARK) });
    const out = tempFolder();
    await task.download(out);
    expect(readFileSync(join(out, "copy.txt"), "utf8")).toBe(MARK);
    const { tasks } = await rig.deskhand.list({ limit: 1000 });
    expect(tasks.find(({ id }) => id === task.id).goal).toBe(GOAL.goal);

    const history = await eventually(async () => {
      const text = await historyText(rig, task.id);
      expect(text).toContain("workflowExecutionFailedEventAttributes");
      return text;
    });
    const objects = await objectsIn(openBucket(rig.services.store));
    const scraped = await scrape();
    expect(objects.length).toBeGreaterThan(10);
    for (const seen of [history, objects.join(), rig.worker.log(), scraped]) {
      for (const secret of [MARK, KEY, rig.model.apiKey, "PNG\r\n"]) expect(seen).not.toContain(secret);
    }
    for (const { hash } of await task.log()) expect(history + objects.join()).not.toContain(hash);

    const value = (name) =>
      Number(
        scraped
          .split("\n")
          .find((line) => line.startsWith(name))
          .split(" ")[1],
      );
    expect(value("deskhand_usd_total")).toBeCloseTo(status.usage.usd, 8);
    expect(value('deskhand_tokens_total{model="claude-opus-5-6",kind="output"}')).toBe(status.usage.output);
    expect(value('deskhand_tasks_ended_total{state="failed"}')).toBe(1);
    expect(value('deskhand_phase_seconds_count{phase="act"}')).toBeGreaterThanOrEqual(3);
    expect(value('deskhand_phase_failures_total{phase="think"}')).toBeGreaterThan(0);
    expect(linesOf(rig.worker).filter((line) => line.task === task.id)).toEqual(
      expect.arrayContaining([
        expect.objectContaining({
          level: "warn",
          phase: "think",
          error: expect.objectContaining({ type: "ApiFailure" }),
        }),
        expect.objectContaining({ msg: "A person decided.", request: "r1", verdict: "approve" }),
        expect.objectContaining({ msg: "A task ended.", state: "failed" }),
      ]),
    );
    expect(await (await fetch(`${metrics}/health`)).json()).toEqual({
      ok: true,
      temporal: true,
      store: true,
      draining: false,
    });
  });

  test.each([
    ["a wrong key", `${KEY}!`, "DESKHAND_ENCRYPTION_KEY is not the key with which your tasks are encrypted."],
    ["no key", "", "Your tasks are encrypted, and DESKHAND_ENCRYPTION_KEY is not set."],
  ])("%s stops a worker and a client with one line, before either writes", async (_, key, message) => {
    const [id] = await openBucket(rig.services.store).list("tasks/");
    // The rightful worker writes its own address anew every few seconds.
    const stored = async () =>
      (await objectsIn(openBucket(rig.services.store))).map(([name, text]) =>
        name.startsWith("hosts/") ? name : name + text,
      );
    const before = await stored();
    const env = { ...rig.env, DESKHAND_HOME: tempFolder(), DESKHAND_ENCRYPTION_KEY: key };
    expect(await deskhand(["worker"], env)).toEqual({ code: 2, stdout: "", stderr: `error: ${message}\n` });

    const services = { ...rig.services, encryptionKey: key || undefined };
    const client = await connect({ services, catalog: { provider: "anthropic", custom: {} } });
    await expect(client.start({ name: rig.services.queue, goal: "Pay." })).rejects.toThrow(message);
    await expect(client.task(id).wait()).rejects.toThrow(message);
    await expect(client.task(id).cancel()).rejects.toThrow(message);
    await client.close();
    expect(await stored()).toEqual(before);
    expect((await rig.temporal.workflow.count(`TaskQueue = '${rig.services.queue}'`)).count).toBe(1);
  });

  // Last, since the tests above count this worker's tasks and dollars.
  test("an export names each object that no longer opens, and goes on", async () => {
    const { task } = await rig.run({ goal: "Nothing" }, () => finish());
    const bucket = openBucket(rig.services.store);
    const prefix = `tasks/${task.id}/`;
    const first = async (folder: string) => folder + (await bucket.list(prefix + folder))[0];
    for (const name of ["start.json", await first("blobs/"), await first("log/")]) {
      await bucket.put(prefix + name, (await bucket.get(prefix + name))!.subarray(0, -1));
    }
    bucket.close();
    const { problems } = await task.export(tempFolder());
    expect(problems.map(({ fault, object }) => `${fault} ${object.split("/")[0]}`)).toEqual([
      "changed start.json",
      "changed log",
      "changed blobs",
    ]);
  });
});

test("the key can be turned on under a waiting task, but not by a client, nor beside a worker without it", async () => {
  const rig = await startRig();
  const services = { ...rig.services, encryptionKey: KEY };
  const keyed = await connect({ services, catalog: { provider: "anthropic", custom: {} } });
  try {
    const { task } = await rig.run(GOAL, inOrder([requestApproval("Pay"), finish("Paid Wrenfield.")]));
    await expectJunkIgnored(rig, task);
    await expect(keyed.task(task.id).approve("r1")).rejects.toThrow("give the workers the key first");
    const env = { ...rig.env, DESKHAND_HOME: tempFolder(), DESKHAND_ENCRYPTION_KEY: KEY };
    expect(await deskhand(["worker"], env)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("runs without it"),
    });

    await rig.worker.kill("SIGTERM");
    rig.worker.start({ DESKHAND_ENCRYPTION_KEY: KEY });
    await polling(rig.worker);
    await keyed.task(task.id).approve("r1");
    expect(await keyed.task(task.id).wait()).toMatchObject({
      state: "succeeded",
      summary: "Paid Wrenfield.",
      sessions: 1,
    });
    expect((await keyed.task(task.id).log())[0].event.spec.goal).toBe(GOAL.goal);
    expect(
      (await historyText(rig, task.id)) + (await objectsIn(openBucket(services.store))).join(),
    ).not.toContain("Wrenfield");
    await expect(task.status()).rejects.toThrow("is not set");
  } finally {
    await Promise.all([keyed.close(), rig.close()]);
  }
});
