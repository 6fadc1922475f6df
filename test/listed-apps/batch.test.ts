import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { finish } from "../../demo/scripted-model/index.js";
import { fileOf, tableOf } from "../batch/office.js";
import { deskhand } from "../cli/cli.js";
import { oversee, playing, runSteps } from "../rows/teacher.js";
import { type Rig, startRig } from "../support/rig.js";
import { tempFolder } from "../support/services.js";
import {
  BOOKS,
  DIALOG,
  HOMEBANK,
  localTask,
  MAIN,
  recordTargets,
  remoteTask,
  transactions,
  transactionsIn,
} from "./homebank.js";
import { appsFile, SECRETS, startRemoteBooks } from "./office.js";

let rig: Rig;
let server: Awaited<ReturnType<typeof startRemoteBooks>>;
beforeAll(async () => {
  server = await startRemoteBooks("vnc");
  const DESKHAND_APPS = appsFile({ homebank: HOMEBANK, erp: server.entry });
  rig = await startRig({ secrets: SECRETS, env: { DESKHAND_APPS } });
});
afterAll(async () => {
  await rig.close();
  server.close();
});

const trying = (routine: object) => ({
  tool: "try_routine",
  input: { routine: JSON.stringify(routine), save: true },
});
const mapped = (regions: object, to: (name: string, region: number[]) => object) =>
  Object.fromEntries(Object.entries(regions).map(([name, region]) => [name, to(name, region)]));

test("the model records targets on two screens of HomeBank, and its routine does the other rows", async () => {
  const [main, dialog] = [MAIN, DIALOG].map((regions) => mapped(regions, (image) => ({ image })));
  const { routine, ...task } = localTask(fileOf("books.xhb", BOOKS), { main, dialog });
  const { script } = playing(
    runSteps({ click: { region: MAIN.new, name: "new" } }),
    runSteps(...Object.values(mapped(DIALOG, (name, region) => ({ expect: { region, name } })))),
    [trying(routine), finish()],
  );
  rig.play(script);
  const good = transactions(2);
  const rows = good.toSpliced(1, 0, { ...good[0]!, number: "BAD", amount: "-1.234" });
  const batch = await rig.deskhand.startBatch(task, tableOf(rows));
  const ended = await oversee(batch);
  expect(ended.by).toBe("model failed routine");
  expect(ended.rows[1].reason).toMatch(/"Amount" holds "-1.23", not "-1.234"/);
  expect(JSON.stringify(await rig.deskhand.task(ended.rows[0].task).log())).toContain(
    "homebank (it also opens .xhb files)",
  );
  const out = tempFolder();
  await batch.download(out);
  expect(transactionsIn(readFileSync(join(out, "books.xhb"), "utf8"))).toEqual(good);
});

test("on a remote desktop the model's input waits for a person, and so does the first save, with its values", async () => {
  const { routine, ...task } = remoteTask("erp", await recordTargets());
  rig.play(playing(runSteps({ press: "Escape" }), [trying(routine), finish()]).script);
  const rows = transactions(2);
  const batch = await rig.deskhand.startBatch({ ...task, approve: { requests: "writes" } }, tableOf(rows));
  const { by, kinds, asked, status } = await oversee(batch);
  expect([status.state, by, kinds]).toEqual([
    "succeeded",
    "model routine",
    ["approval", "action", "routine"],
  ]);
  expect(asked[2].card.values).toEqual([
    { name: "Date", value: "01/02/24" },
    { name: "Amount", value: "-10.25" },
    { name: "Info", value: "RY-0001" },
    { name: "Memo", value: "Toner für Büro 1" },
  ]);
  expect(await server.saved()).toEqual(rows);
});

test.each([
  [{ apps: ["homebnak"] }, /no app "homebnak".*homebank/],
  [{ apps: ["erp"], tools: ["bash"] }, /both bash and the remote desktop erp/],
])("a task with %j fails before the model is asked", async (fields, why) => {
  const { status } = await rig.run({ goal: "Work.", ...fields }, () => finish());
  expect([status.state, status.reason, rig.model.requests]).toEqual([
    "failed",
    expect.stringMatching(why),
    [],
  ]);
});

test("doctor names an app whose password is missing", async () => {
  const DESKHAND_APPS = appsFile({ erp: { ...server.entry, password: "unknown" } });
  const { stdout } = await deskhand(["doctor"], { ...rig.env, DESKHAND_APPS });
  expect(stdout).toMatch(/✗ apps +There is no secret "unknown"/);
});
