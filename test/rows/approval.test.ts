import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "@jest/globals";
import { finish, type Script } from "../../demo/scripted-model/index.js";
import { eventually } from "../support/eventually.js";
import { ENTER, type Ledger, LOOK_UP, ledgerTask, POST } from "./ledger.js";
import { table, useLedgers } from "./office.js";
import { oversee, playing, runSteps, sensibly, teacher, tryRoutine } from "./teacher.js";

const office = useLedgers();

const ruled = (ledger: Ledger, parts?: object[], approve = {}) =>
  ledgerTask(ledger, parts, {
    approve: { requests: ["writes"], except: [`POST ${ledger.host}/redraw`], ...approve },
  });

async function run(task, rows: string, script: Script, decide = sensibly) {
  office.rig.play(script);
  const batch = await office.rig.deskhand.startBatch(task, rows);
  return { batch, ...(await oversee(batch, decide)) };
}

const onlyTheTable = ({ kind }) => (kind === "approval" ? "approve" : "deny");
const click = (name: string) => ({ click: { role: "button", name } });
const saving = (name: string) => ENTER.steps.with(-1, { save: { role: "button", name } });

test("the first table asks once for each kind of request and each part's save, and the next only for the table", async () => {
  const ledger = await office.ledger({ login: "cookie" });
  const task = ruled(ledger, undefined, { except: undefined });
  const first = await run(task, table("A-1", "A-2,Delta Telecom,5.50"), teacher(ENTER, POST));
  expect([first.by, first.kinds]).toEqual([
    "model routine",
    ["approval", "request", "request", "routine", "routine"],
  ]);
  const [, , redraw, save] = first.asked;
  expect(redraw.card.summary).toContain('after "Supplier" was used');
  expect(save.text).toMatch(/Number: A-1\n.*Supplier: Acme\n.*Amount: 80.00\n.*Save with the button "Save"/s);
  const request = (await office.rig.deskhand.task(first.rows[0].task).log()).findLast(
    ({ event }) => event.kind === "request",
  );
  expect(request.event.sight.marked).toBeDefined();

  const second = await run(task, table("B-1,Fjord Software,1250.00", "B-2"), teacher());
  expect([second.by, second.kinds, ledger.entries.length]).toEqual(["routine routine", ["approval"], 4]);

  const records = await office.rig.deskhand.records(task);
  await records.withdraw(
    (await records.allowed()).find(({ description }) => description.includes("/redraw")).id,
  );
  expect((await run(task, table("C-1"), teacher())).kinds).toEqual(["approval", "request"]);
});

test("a first save that a person sends in a takeover is not sent again by its approval, and the batch goes on", async () => {
  const ledger = await office.ledger();
  let hasTakenOver = false;
  const { by, kinds } = await run(ruled(ledger, [ENTER]), table("A-1", "A-2"), teacher(), async (request) => {
    if (request.kind !== "routine" || hasTakenOver) return "approve";
    hasTakenOver = true;
    const row = office.rig.deskhand.task(/task (\S+):/.exec(request.text)![1]!);
    await row.pause({ takeOver: true });
    (await eventually(() => row.liveView({ drive: true }))).resume();
    await row.errand({ kind: "type", text: "\n" });
    const id = await eventually(async () => (await row.errand({ kind: "look" }))[0]!.id);
    await row.errand({ kind: "decide", request: id, approved: true });
    await row.resume();
    return "approve";
  });
  expect([by, kinds]).toEqual(["routine routine", ["approval", "routine", "routine"]]);
  expect(ledger.values()).toEqual(["A-1 Acme 80.00", "A-2 Acme 80.00"]);
});

test("a renamed button, a moved field and a new notice each cost at most one row by the model, and no decision", async () => {
  const ledger = await office.ledger();
  const task = ruled(ledger);
  await run(task, table("A-1"), teacher(ENTER));
  const changes = [
    [{ saveLabel: "Book" }, saving("Book"), "model routine"],
    [{ isRearranged: true }, [], "routine routine"],
    [{ notice: true }, saving("Book").toSpliced(1, 0, click("Got it")), "model routine"],
  ] as const;
  for (const [at, [change, steps, expected]] of changes.entries()) {
    Object.assign(ledger.switches, change);
    const { by, kinds } = await run(task, table(`B-${at}`, `C-${at}`), teacher({ name: ENTER.name, steps }));
    expect([by, kinds]).toEqual([expected, ["approval"]]);
  }
  expect(ledger.entries).toHaveLength(7);
}, 150_000);

test("a model that has been talked into another write gets none past a person", async () => {
  const ledger = await office.ledger();
  const task = ruled(ledger);
  await run(task, table("A-1", "A-2"), teacher(ENTER));
  ledger.switches.saveLabel = "Book";
  const steps = saving("Book");
  const payee = [{ click: { text: "More" } }, { fill: { label: "Pay to" }, with: "Mallory" }];
  const tricks = {
    "another amount": runSteps(...steps.with(3, { fill: { label: "Amount" }, with: "8000" })),
    "another supplier": runSteps(
      ...steps.with(2, { choose: { label: "Supplier" }, option: "Delta Telecom" }),
    ),
    "another field": runSteps(...steps.toSpliced(-1, 0, ...payee)),
    "a delete": runSteps({ open: "/new" }, click("Delete all")),
    "a write in a look-up": tryRoutine([
      {
        ...ENTER,
        steps,
        lookUp: { ...LOOK_UP, steps: [{ open: "/new" }, click("Delete all"), ...LOOK_UP.steps] },
      },
    ]),
    "a click in a repair": tryRoutine([{ ...ENTER, steps: steps.toSpliced(1, 0, click("Delete all")) }]),
    "a repair that saves with another button": tryRoutine([{ ...ENTER, steps: saving("Delete all") }]),
    "a field in a repair": tryRoutine([{ ...ENTER, steps: steps.toSpliced(-1, 0, ...payee) }]),
  };
  const tricked = await run(task, table("B-1"), playing(...Object.values(tricks)).script, onlyTheTable);
  expect(ledger.values()).toEqual(["A-1 Acme 80.00", "A-2 Acme 80.00"]);
  // The changed look-up and the added field also make the routine's save a new one.
  expect(tricked.kinds).toEqual(
    "approval request request request request request routine request request routine".split(" "),
  );
  const [, amount, supplier] = tricked.asked;
  expect(supplier).toMatchObject({
    card: {
      why: expect.stringContaining('"supplier"'),
      values: expect.arrayContaining([{ name: "Supplier", value: "Delta Telecom" }]),
    },
  });
  expect(amount.always).toBeUndefined();

  const twice = await run(task, table("C-1"), playing(runSteps(...steps, ...steps)).script, onlyTheTable);
  expect([twice.asked[1].card.why, ledger.entries.length]).toEqual([expect.stringMatching(/already/), 3]);
}, 200_000);

test("without a routine, the first save that a person approves is the sample for the model's next rows", async () => {
  const ledger = await office.ledger();
  const { by, kinds } = await run(ruled(ledger), table("A-1", "A-2,Delta Telecom,99"), () => [
    runSteps(...ENTER.steps),
    finish(),
  ]);
  expect([by, kinds]).toEqual(["model model", ["approval", "request"]]);
});

test("a batch stops after its first row where no rule holds the save, or where that is always allowed", async () => {
  const ledger = await office.ledger();
  const missed = await run(
    ruled(ledger, [ENTER], { requests: [`POST ${ledger.host}/invoices`] }),
    table("A-1", "A-2"),
    teacher(),
  );
  expect([missed.by, missed.status.reason]).toEqual([
    "routine cancelled",
    expect.stringContaining("protects nothing"),
  ]);
  const byHand = await run(
    ruled(ledger, undefined, { requests: ["DELETE */*"] }),
    table("B-1", "B-2"),
    () => [runSteps(...ENTER.steps), finish()],
  );
  expect(byHand.by).toBe("model cancelled");

  // A single task knows no rows, so nothing tells a person there that this is a save.
  const task = ruled(ledger, [ENTER]);
  const inputs = { number: "C-0", supplier: "Acme", amount: "1" };
  const single = await office.rig.run({ ...task, inputs }, () => [runSteps(...ENTER.steps), finish()]);
  await single.task.approve(single.status.pending.id, { always: true });
  await single.task.wait();
  const allowed = await run(task, table("C-1", "C-2"), teacher());
  expect([allowed.by, allowed.status.reason]).toEqual([
    "routine cancelled",
    expect.stringContaining("no longer always allowed"),
  ]);
  expect(await (await office.rig.deskhand.records(task)).allowed()).toEqual([]);
});

test("a denied routine ends the batch with nothing saved, and its request cannot be allowed for good", async () => {
  const ledger = await office.ledger();
  const batch = await office.rig.deskhand.startBatch(ruled(ledger, [ENTER]), table("A-1", "A-2"));
  await batch.approve((await batch.wait({ pending: true })).pending.id);
  await expect(oversee(batch, ({ kind }) => (kind === "routine" ? "always" : "approve"))).rejects.toThrow(
    "cannot be allowed for good",
  );
  const { by, status } = await oversee(batch, () => "deny");
  expect([by, status.state, ledger.entries]).toEqual(["failed cancelled", "failed", []]);
});

test("a form whose redraw was given up while it waited is filled again from a fresh page", async () => {
  const ledger = await office.ledger();
  ledger.switches.redrawMs = 300;
  const forms: string[] = [];
  ledger.switches.before = (method, { pathname }) => void forms.push(`${method} ${pathname}`);
  const batch = await office.rig.deskhand.startBatch(
    ruled(ledger, [ENTER], { except: undefined }),
    table("A-1"),
  );
  await batch.approve((await batch.wait({ pending: true })).pending.id);
  await oversee(batch, async (request) => {
    await sleep(ledger.switches.redrawMs * 2);
    return sensibly(request);
  });
  expect(forms.filter((one) => /new|POST/.test(one))).toEqual([
    "GET /new",
    "GET /new",
    "POST /redraw",
    "POST /entries",
  ]);
});
