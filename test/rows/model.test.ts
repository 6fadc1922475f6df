import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { serveOnLoopback } from "../../demo/loopback.js";
import {
  askHuman,
  bash,
  finish,
  httpError,
  type Script,
  type,
  type View,
} from "../../demo/scripted-model/index.js";
import { fileOf } from "../batch/office.js";
import { eventually } from "../support/eventually.js";
import { tempFolder } from "../support/services.js";
import { checkOf, ENTER, type Ledger, LOOK_UP, ledgerTask } from "./ledger.js";
import { table, useLedgers } from "./office.js";

const office = useLedgers();

const valuesIn = ({ opening }: View) => /Enter (\S+) from .+ for (\S+)\./.exec(opening)!.slice(1);
const logins = ({ posts }: Ledger) => posts.filter((path) => path === "/login").length;

/** Signs in once where there is a login, fills the form, and says that it is done. It saves again whenever it is told that it is not. */
function clerk(ledger: Ledger, { signsIn = false } = {}): Script {
  const before = logins(ledger);
  return (request) => {
    const [number, amount] = valuesIn(request);
    if (signsIn && logins(ledger) === before) return [type("clerk1\t"), type("{{secret:password}}\n")];
    const hasSaved = request.results.some(
      ({ input, isError }) => !isError && String(input.text).startsWith(number),
    );
    return hasSaved ? finish() : type(`${number}\t\t${amount}\n`);
  };
}

test("a row that is there is skipped once the model has signed in, whatever it typed to do so", async () => {
  const ledger = await office.ledger({ login: "cookie" });
  ledger.entries.push({ number: "1", supplier: "Acme", amount: "1" });
  office.rig.play(clerk(ledger, { signsIn: true }));
  const { states } = await office.run(
    ledgerTask(ledger, undefined, { checks: [checkOf(ledger)] }),
    table("1,Acme,1", "B"),
  );
  expect([states, ledger.values()]).toEqual(["skipped succeeded", ["1 Acme 1", "B Acme 80.00"]]);
});

test("a row waits for a person where the key has stopped working since an earlier row", async () => {
  const ledger = await office.ledger();
  const [script, errors] = [clerk(ledger), [httpError(401)]];
  office.rig.play((request) => (valuesIn(request)[0] === "B" && errors.shift()) || script(request));
  const task = ledgerTask(ledger, undefined, { checks: [checkOf(ledger)] });
  const { batch, status } = await office.run(task, table("A", "B"));
  expect(status.pending).toMatchObject({ kind: "limit", text: expect.stringContaining("401") });
  await batch.approve(status.pending!.id);
  await batch.wait();
  expect((await office.follow(batch)).states).toBe("succeeded succeeded");
});

test("the model's rows share a login in sessionStorage, and a lookUp check sees it", async () => {
  const ledger = await office.ledger({ login: "storage" });
  office.rig.play(clerk(ledger, { signsIn: true }));
  const { rows } = await office.run(
    ledgerTask(ledger, undefined, { checks: [{ lookUp: LOOK_UP }] }),
    table("A", "B"),
  );
  expect(rows).toMatchObject(["1", "2"].map((id) => ({ state: "succeeded", by: "model", output: { id } })));
  expect(logins(ledger)).toBe(1);
});

test("the model is not let save again while its save has yet to show", async () => {
  const ledger = await office.ledger();
  ledger.switches.lagMs = 4000;
  office.rig.play(clerk(ledger));
  const { states } = await office.run(
    ledgerTask(ledger, undefined, { checks: [checkOf(ledger)] }),
    table("A"),
  );
  expect([states, ledger.values(), office.rig.model.requests.length]).toEqual([
    "succeeded",
    ["A Acme 80.00"],
    2,
  ]);
});

test("a list check is not fooled by a longer number, or by the suppliers in its filter", async () => {
  const ledger = await office.ledger();
  ledger.entries.push({ number: "DT-114", supplier: "Delta Telecom", amount: "80.00" });
  office.rig.play(clerk(ledger));
  const checks = [{ http: `${ledger.url}/entries`, contains: ["{{number}}", "{{supplier}}", "{{amount}}"] }];
  expect((await office.run(ledgerTask(ledger, undefined, { checks }), table("114"))).states).toBe(
    "succeeded",
  );
  expect(ledger.values()).toEqual(["DT-114 Delta Telecom 80.00", "114 Acme 80.00"]);
});

test("a row that is cancelled after a write is unknown, and a later batch signs in and settles it without saving", async () => {
  const ledger = await office.ledger({ login: "cookie" });
  const task = ledgerTask(ledger);
  const script = clerk(ledger, { signsIn: true });
  office.rig.play((request) => (ledger.entries.length > 0 ? askHuman("Go on?") : script(request)));
  const { batch } = await office.run(task, table("A"));
  await batch.cancel();
  await batch.wait();
  expect((await office.follow(batch)).states).toBe("unknown");
  expect((await office.run(task, table("A"))).states).toBe("unknown");

  office.rig.play(clerk(ledger, { signsIn: true }));
  expect((await office.run({ ...task, checks: [checkOf(ledger)] }, table("A"))).states).toBe("skipped");
  expect(ledger.entries).toHaveLength(1);
});

test("where a step of the routine fails, the model does that row, and the routine the next", async () => {
  const ledger = await office.ledger();
  ledger.switches.saveLabel = "Book";
  ledger.switches.saved = () => (ledger.switches.saveLabel = "Save");
  office.rig.play(clerk(ledger));
  const { rows } = await office.run(ledgerTask(ledger, [ENTER]), table("A", "B"));
  expect(rows).toMatchObject([
    {
      state: "succeeded",
      by: "model",
      reason: expect.stringContaining('button "Save"'),
      output: { id: "1" },
    },
    { state: "succeeded", by: "routine" },
  ]);
});

test("a job that only reads has fresh output in each batch, and a model that would save the row again is kept from it", async () => {
  const ledger = await office.ledger();
  ledger.entries.push({ number: "A", supplier: "Acme", amount: "80.00" });
  const task = ledgerTask(ledger, undefined, { checks: [checkOf(ledger)], output: { type: "object" } });
  for (const state of ["Draft", "Posted"]) {
    office.rig.play(() => finish("Read.", { output: { state } }));
    expect((await office.run(task, table("A"))).rows).toMatchObject([
      { state: "succeeded", output: { state } },
    ]);
  }
  office.rig.play(({ turn }) => (turn === 1 ? type("A\t\t80.00\n") : finish("Entered.", { output: {} })));
  expect([(await office.run(task, table("A"))).states, ledger.entries.length]).toEqual(["skipped", 1]);
});

test("without checks, a table stops before rows that were entered under another name, key or spelling", async () => {
  const ledger = await office.ledger();
  const task = ledgerTask(ledger, undefined, { table: undefined });
  office.rig.play(clerk(ledger));
  await office.run(task, table("008"), { key: "number" });
  for (const [changed, rows, options] of [
    [{ name: `${task.name}-2` }, table("008"), { key: "number" }],
    [{}, table("008"), {}],
    [{}, table("008,Acme,81.00"), {}],
    [{}, table("8", "9"), { key: "number" }],
  ] as const) {
    const { status } = await office.run({ ...task, ...changed }, rows, options);
    expect(status).toMatchObject({
      state: "failed",
      reason: expect.stringMatching(/1 row may have been entered.*row 2.*--allow-twins/),
    });
  }
  expect(ledger.entries).toHaveLength(1);
  expect((await office.run(task, table("8"), { key: "number", allowTwins: true })).states).toBe("succeeded");
});

test("a batch that is cancelled at its budget's request gives its files back and calls notify", async () => {
  const called: string[] = [];
  const hook = await serveOnLoopback((_, response) => response.end(String(called.push(""))));
  office.rig.play((request) => [
    bash(`echo ${valuesIn(request)[0]} >> book.txt`),
    ...(valuesIn(request)[0] === "A" ? [finish()] : []),
  ]);
  const task = {
    ...ledgerTask(hook),
    open: undefined,
    secrets: [],
    tools: ["bash"],
    files: [fileOf("book.txt", "")],
    notify: hook.url,
  };
  const first = await office.run(task, table("A"));
  called.length = 0;
  // The second row's first turn spends the budget, and its second waits for more.
  const { batch, status } = await office.run(task, table("A", "B"), { usd: first.status.usage.usd / 10 });
  expect(status.pending.kind).toBe("limit");
  await eventually(() => expect(called).toHaveLength(1));
  await batch.cancel();
  expect(await batch.wait()).toMatchObject({ state: "cancelled", summary: "1 cancelled, 1 skipped" });
  await eventually(() => expect(called).toHaveLength(2));
  const out = tempFolder();
  await batch.download(out);
  expect(readFileSync(join(out, "book.txt"), "utf8")).toBe("A\n");
  await hook.close();
});

test("a single task is verified by a lookUp check, which leaves the model's page alone", async () => {
  const ledger = await office.ledger();
  const inputs = { number: "A", supplier: "Acme", amount: "80.00" };
  const turns = [
    [type("A\t\t"), finish()],
    [type("80\n"), finish()],
  ];
  const task = ledgerTask(ledger, undefined, { inputs, checks: [{ lookUp: LOOK_UP }] });
  const { status } = await office.rig.run(task, ({ turn }) => turns[turn - 1]);
  expect(status).toMatchObject({
    state: "succeeded",
    verified: true,
    turns: 2,
    checks: [{ kind: "lookUp", passed: true }],
  });
  expect(ledger.values()).toEqual(["A Acme 80.00"]);
});
