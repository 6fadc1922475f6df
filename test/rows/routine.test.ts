import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { parse } from "csv-parse/sync";
import { tempFolder } from "../support/services.js";
import { checkOf, ENTER, ledgerTask, POST } from "./ledger.js";
import { table, useLedgers } from "./office.js";

const office = useLedgers({ ANTHROPIC_API_KEY: "" });

test("a bad cell fails its row before the save, with its cause, and later rows are entered", async () => {
  const ledger = await office.ledger({ login: "cookie" });
  const rows = table("A,Fjord Shipping", "B,Acme,80.005", "C,Acme,-5", "D,Fjord Software,99");
  const { batch, rows: results, states } = await office.run(ledgerTask(ledger, [ENTER]), rows);

  expect(states).toBe("failed failed failed succeeded");
  expect(ledger.values()).toEqual(["D Fjord Software 99.00"]);
  expect(results.map(({ reason }) => reason)).toEqual([
    expect.stringMatching(/"Fjord Shipping" is not an option .* nearest: "Fjord Software"/),
    expect.stringContaining('holds "80.00", not "80.005"'),
    expect.stringContaining("The amount is negative."),
    null,
  ]);
  const out = tempFolder();
  await batch.download(out);
  expect(parse(readFileSync(join(out, "results.csv")), { bom: true, columns: true })[3]).toMatchObject({
    by: "routine",
    id: "1",
  });

  const log = await office.rig.deskhand.task(results[3].task).log();
  const steps = log.flatMap(({ event }) => (event.kind === "steps" ? event.steps : []));
  expect(steps.map(({ text }) => text)).toContain('Choose "Fjord Software" in the field "Supplier"');
  expect(steps.filter(({ image }) => !image)).toEqual([]);
});

test("a record on the list's second page is found, one that differs is left alone, and a look-alike is no match", async () => {
  const ledger = await office.ledger();
  const others = ["DT-114", "1140", "1141", "1142", "1143", "1144", "114", "7"];
  ledger.entries.push(...others.map((number) => ({ number, supplier: "Acme", amount: "80.00" })));
  const { rows, states } = await office.run(ledgerTask(ledger, [ENTER]), table("114", "7,Acme,70.00", "14"));

  expect(states).toBe("skipped failed succeeded");
  expect([rows[0].output, rows[1].reason]).toEqual([
    { id: "7" },
    expect.stringContaining('Amount is "80.00", not "70.00"'),
  ]);
  expect(ledger.values().slice(others.length)).toEqual(["14 Acme 80.00"]);
});

test.each(["look-up", "checks"])(
  "by its %s, neither an expired login nor a 429 makes a row look missing or present",
  async (by) => {
    const ledger = await office.ledger({ login: "cookie" });
    ledger.entries.push(...["B", "D"].map((number) => ({ number, supplier: "Acme", amount: "80.00" })));
    const mishaps = {
      "GET B": ledger.expireLogins,
      "GET D": () => 429,
      "GET D90817": () => 429,
      "GET E": () => 429,
    };
    let saves = 0;
    ledger.switches.before = (method, { pathname, searchParams }) => {
      if (method === "POST" && pathname === "/entries")
        return [undefined, ledger.expireLogins, undefined, () => 429][saves++]?.();
      const name = `${method} ${searchParams.get("q") ?? pathname.split("/")[2]}`;
      const mishap = mishaps[name];
      delete mishaps[name];
      return mishap?.();
    };
    const task =
      by === "checks"
        ? ledgerTask(ledger, [{ ...ENTER, lookUp: undefined }], { checks: [checkOf(ledger)] })
        : ledgerTask(ledger, [ENTER]);
    const { states } = await office.run(task, table("A", "B", "C", "D", "E"));

    expect(states).toBe("succeeded skipped succeeded skipped succeeded");
    expect([saves, ledger.entries.map(({ number }) => number).join("")]).toEqual([5, "BDACE"]);
  },
);

test("a login in sessionStorage lasts for the batch", async () => {
  const ledger = await office.ledger({ login: "storage" });
  const { states } = await office.run(ledgerTask(ledger, [ENTER]), table("A", "B", "C"));
  expect([states, ledger.posts.filter((path) => path === "/login").length]).toEqual([
    "succeeded succeeded succeeded",
    1,
  ]);
});

test("an app that saves twice on one click is reported, and the batch pauses", async () => {
  const ledger = await office.ledger();
  ledger.switches.savesTwice = true;
  const { batch, status } = await office.run(ledgerTask(ledger, [ENTER]), table("A", "B"));
  expect(status).toMatchObject({ state: "paused", reason: expect.stringContaining("Row 2") });

  await batch.cancel();
  await batch.wait();
  const { rows, states } = await office.follow(batch);
  expect([states, rows[0].reason]).toEqual(["unknown cancelled", expect.stringContaining("2 records")]);
  expect(ledger.entries).toHaveLength(2);
});

test("a row whose second part is refused is partial, and the next batch does only that part", async () => {
  const ledger = await office.ledger();
  const [task, rows] = [ledgerTask(ledger, [ENTER, POST]), table("A,Acme,13.00", "B")];
  const first = await office.run(task, rows);
  expect([first.states, first.status.state]).toEqual(["partial succeeded", "failed"]);
  expect(first.rows[0].reason).toMatch(/The period is closed.*"Enter it"/);
  expect(await office.rig.deskhand.task(first.rows[0].task).status()).toMatchObject({
    row: { state: "partial" },
  });

  ledger.entries[0]!.from = 1;
  expect((await office.run(task, rows)).states).toBe("succeeded skipped");
  expect(ledger.entries.map(({ posted }) => posted)).toEqual([true, true]);
});

test("a routine that only reads runs every time, and its output is fresh", async () => {
  const ledger = await office.ledger();
  ledger.entries.push({ number: "A", supplier: "Acme", amount: "80.00" });
  const steps = [{ open: "/entries/{{ number }}" }, { read: { label: "State" }, as: "status" }];
  const task = ledgerTask(ledger, [{ name: "Read it", steps }], { checks: [checkOf(ledger)] });
  expect((await office.run(task, table("A"))).rows).toMatchObject([
    { state: "succeeded", output: { status: "Draft" } },
  ]);
  ledger.entries[0]!.posted = true;
  expect((await office.run(task, table("A"))).rows).toMatchObject([
    { state: "succeeded", output: { status: "Posted" } },
  ]);
});

test("rows that were tried on one host are entered on another, and 99 is 99.00", async () => {
  const [trial, real] = [await office.ledger(), await office.ledger()];
  const task = ledgerTask(trial, [ENTER]);
  await office.run(task, table("A,Acme,99.00"));
  expect((await office.run({ ...task, open: real.url }, table("A,Acme,99.00"))).states).toBe("succeeded");
  expect((await office.run(task, table("A,Acme,99"))).rows).toMatchObject([
    { state: "skipped", output: { id: "1" } },
  ]);
  expect([trial.values(), real.values()]).toEqual([["A Acme 99.00"], ["A Acme 99.00"]]);
});

test("a dry run saves nothing and names the rows that would stop, and --limit runs the first that are not done", async () => {
  const ledger = await office.ledger();
  const [task, rows] = [ledgerTask(ledger, [ENTER]), table("A", "B,Fjord Shipping", "C", "D")];
  expect((await office.run(task, rows, { dryRun: true })).states).toBe("pending failed pending pending");
  expect(ledger.posts).toEqual([]);

  const first = await office.run(task, rows, { limit: 1 });
  expect([first.status.state, first.states]).toEqual(["succeeded", "succeeded pending pending pending"]);
  ledger.posts.length = 0;
  expect((await office.run(task, rows, { dryRun: true })).states).toBe("skipped failed pending pending");
  // A row that was then found has shown that this request is no save.
  expect(new Set(ledger.posts)).toEqual(new Set(["/redraw"]));

  expect((await office.run(task, rows, { limit: 2 })).states).toBe("skipped failed succeeded pending");
  expect(ledger.values()).toEqual(["A Acme 80.00", "C Acme 80.00"]);
});

test("without a key, a row whose step fails is failed, and says so", async () => {
  const ledger = await office.ledger();
  ledger.switches.saveLabel = "Book";
  const { rows } = await office.run(ledgerTask(ledger, [ENTER]), table("A"));
  expect(rows).toMatchObject([
    { state: "failed", reason: expect.stringMatching(/does not show the button "Save".*API key/) },
  ]);
  expect(ledger.entries).toEqual([]);
});

test("a step that an action rule names waits for a person, and is not done where they deny it", async () => {
  const ledger = await office.ledger();
  const approve = { actions: [{ action: "type", text: "B" }], requests: `POST ${ledger.host}/entries` };
  const { batch } = await office.run(ledgerTask(ledger, [ENTER], { approve }), table("A", "B"));
  const decide = async (verdict: string, text: string) => {
    const { pending } = await batch.wait({ pending: true });
    expect(pending.text).toContain(text);
    await batch[verdict](pending.id);
  };
  await decide("approve", "Approve 2 rows");
  await decide("approve", "Number: A");
  await decide("deny", 'Fill the field "Number" with "B"');
  await batch.wait();
  expect([(await office.follow(batch)).states, ledger.values()]).toEqual([
    "succeeded failed",
    ["A Acme 80.00"],
  ]);
});
