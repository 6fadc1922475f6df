import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "@jest/globals";
import { finish, type Script } from "../../demo/scripted-model/index.js";
import { deskhand } from "../cli/cli.js";
import { tempFolder } from "../support/services.js";
import { ENTER, LOOK_UP, ledgerTask, POST } from "./ledger.js";
import { table, useLedgers } from "./office.js";
import { oversee, playing, readPage, runSteps, teacher, tryRoutine } from "./teacher.js";

const office = useLedgers();

async function run(task, rows: string, script: Script, options = {}) {
  office.rig.play(script);
  const batch = await office.rig.deskhand.startBatch(task, rows, options);
  return { batch, ...(await oversee(batch)), turns: office.rig.model.requests.length };
}

const withStep = (at: number, step: object) => ({ ...ENTER, steps: ENTER.steps.with(at, step) });

test("the model writes a routine on the first row, and later rows and tables are replayed by it", async () => {
  const ledger = await office.ledger({ login: "cookie" });
  const task = ledgerTask(ledger);
  const { script, heard } = playing(readPage(), tryRoutine([ENTER, POST], false), [
    tryRoutine(undefined),
    finish(),
  ]);
  let opening = "";
  const first = await run(
    task,
    table("A-1", "A-2,Delta Telecom,5.50", "A-3,Fjord Shipping"),
    (request) => {
      ({ opening } = request);
      return script(request);
    },
    { parallel: 2 },
  );
  expect([first.by, first.turns]).toEqual(["model routine failed", 3]);
  expect(opening).toMatch(
    /3 rows, and its key is number.*supplier \(text\), here "Acme": "Acme", "Delta Telecom"/s,
  );
  expect(heard[0][0].text).toContain("{label: Password} password");
  expect(heard[1][0]).toMatchObject({
    text: expect.stringContaining("nothing was saved"),
    image: expect.any(String),
  });
  expect(first.status.batch.note).toMatch(/^Row 2: The model has written a routine/);
  expect(await text(first.batch.results())).toMatch(/,amount,id\r\n/);

  const second = await run(task, table("A-1", "B-1"), script);
  expect([second.by, second.turns]).toEqual(["skipped routine", 0]);
  expect(ledger.values()).toEqual(["A-1 Acme 80.00", "A-2 Delta Telecom 5.50", "B-1 Acme 80.00"]);
  expect(ledger.entries.every(({ posted }) => posted)).toBe(true);
});

test("routine show prints what the task file takes, and routine forget drops it", async () => {
  const ledger = await office.ledger();
  const [task, folder] = [ledgerTask(ledger), tempFolder()];
  const file = join(folder, "task.json");
  writeFileSync(file, JSON.stringify(task));
  const routine = (verb: string) => deskhand(["routine", verb, file], office.rig.env);
  await expect(office.rig.deskhand.startBatch(task, table("A-1"), { dryRun: true })).rejects.toThrow(
    "needs a routine",
  );
  await run(task, table("A-1"), teacher(ENTER));
  expect((await run(task, table("A-2"), teacher(), { dryRun: true })).by).toBe("pending");

  writeFileSync(join(folder, "routine.yaml"), (await routine("show")).stdout);
  expect([(await routine("forget")).code, (await routine("show")).code]).toEqual([0, 2]);
  const named = await run({ ...task, routine: join(folder, "routine.yaml") }, table("A-2"), teacher());
  expect([named.by, named.turns]).toEqual(["routine", 0]);
});

test("a routine that would be wrong for other rows is refused with the reason, and saves nothing", async () => {
  const ledger = await office.ledger();
  const refused = [
    [withStep(3, { fill: { label: "Amount" }, with: "80" }), /amount as a constant/],
    [
      {
        ...withStep(2, { click: { label: "Number" } }),
        lookUp: { ...LOOK_UP, expect: LOOK_UP.expect.slice(1) },
      },
      /Nothing uses "supplier"/,
    ],
    [withStep(1, { fill: { label: "Number" }, with: "{{ numbr }}" }), /no column "numbr".*"number"/],
    [withStep(1, { fil: { label: "Number" }, with: "x" }), /unknown field.*"fill"/],
    [
      { ...ENTER, lookUp: { ...LOOK_UP, steps: [{ open: "/entries?q={{ amount }}" }] } },
      /by "amount".*number alone/,
    ],
    [
      {
        ...ENTER,
        lookUp: {
          ...LOOK_UP,
          steps: [...ENTER.steps.slice(0, 2), { click: { role: "button", name: "Save" } }],
        },
      },
      /must not write/,
    ],
    [
      withStep(1, { fill: { label: "Numero" }, with: "{{ number }}" }),
      /does not show the field "Numero".*\{label: Number\}/s,
    ],
    [withStep(-1, { save: { text: "More" } }), /is not saved: Its save sent no write.*\{label: Pay to\}/s],
  ] as const;
  const { script, heard } = playing(...refused.map(([part]) => tryRoutine([part])));
  const { rows } = await run(ledgerTask(ledger), table("A-1", "A-2,Delta Telecom"), script, { limit: 1 });
  expect(heard.map(([result]) => result)).toMatchObject(
    refused.map(([, why]) => ({ isError: true, text: expect.stringMatching(why) })),
  );
  expect([rows[0].state, ledger.entries]).toEqual(["failed", []]);
});

test("a click that saves is found out before the save is clicked too", async () => {
  const ledger = await office.ledger();
  const steps = [
    ...ENTER.steps.slice(0, -1),
    { click: { role: "button", name: "Save" } },
    ENTER.steps[0],
    ENTER.steps.at(-1),
  ];
  const { script, heard } = playing(tryRoutine([{ ...ENTER, steps }]), finish());
  const task = ledgerTask(ledger);
  await run(task, table("A-1"), script);
  expect(heard[0][0].text).toContain("an earlier step saves");
  expect(ledger.values()).toEqual(["A-1 Acme 80.00"]);
  expect((await (await office.rig.deskhand.records(task)).routine()).isDraft).toBe(true);
});

test("a look-up that finds any key or accepts any value is refused, and one that is mended after the save is kept", async () => {
  const ledger = await office.ledger();
  const lookUps = [
    { steps: [{ open: "/entries" }], ready: { css: "table" }, found: { role: "columnheader", name: "Id" } },
    { ...LOOK_UP, expect: [] },
    LOOK_UP,
  ];
  const { script, heard } = playing(...lookUps.map((lookUp) => tryRoutine([{ ...ENTER, lookUp }])), finish());
  const { by } = await run(ledgerTask(ledger), table("A-1", "A-2"), script);
  expect(heard.map(([{ text }]) => text)).toEqual(
    [/made-up key/, /changed values/, /call finish, which keeps it/].map((why) => expect.stringMatching(why)),
  );
  expect([by, ledger.values()]).toEqual(["model routine", ["A-1 Acme 80.00", "A-2 Acme 80.00"]]);
});

test("what the model has saved by hand is not saved again by a routine whose look-up misses it", async () => {
  const ledger = await office.ledger();
  const blind = { ...ENTER, lookUp: { ...LOOK_UP, steps: [{ open: "/entries?q=zz{{ number }}" }] } };
  const { script, heard } = playing(runSteps(...ENTER.steps), tryRoutine([blind]), finish());
  await run(ledgerTask(ledger), table("A-1"), script);
  expect([heard[1][0].text, ledger.entries.length]).toEqual([expect.stringContaining("not saved again"), 1]);
});

test("a row that was there already leaves a draft, which the first missing row proves", async () => {
  const ledger = await office.ledger();
  ledger.entries.push(...["A-1", "A-2"].map((number) => ({ number, supplier: "Acme", amount: "80.00" })));
  const { by, turns } = await run(ledgerTask(ledger), table("A-1", "A-2", "A-3", "A-4"), teacher(ENTER));
  expect([by, turns, ledger.entries.length]).toEqual(["skipped skipped model routine", 2, 4]);
});

test("the model sees the form of the first row that takes a new branch", async () => {
  const ledger = await office.ledger();
  const branch = { if: "amount > 1000", steps: [{ expect: { label: "Amount" } }] };
  const part = { ...ENTER, steps: ENTER.steps.toSpliced(-1, 0, branch) };
  const openings: string[] = [];
  const { by } = await run(
    ledgerTask(ledger),
    table("A-1", "A-2", "A-3,Acme,5000", "A-4,Acme,6000"),
    (request) => {
      openings.push(request.opening);
      return teacher(part)(request);
    },
  );
  expect(by).toBe("model routine model routine");
  expect(openings[1]).toMatch(/if: amount > 1000.*\{label: Amount\} text = "5000.00"/s);
});

test("a broken look-up is mended once for all lanes", async () => {
  const ledger = await office.ledger();
  const task = ledgerTask(ledger);
  const searching = (name: string) => ({
    ...ENTER,
    lookUp: { ...LOOK_UP, steps: [{ open: "/new" }, { expect: { role: "button", name } }, ...LOOK_UP.steps] },
  });
  await run(task, table("A-1"), teacher(searching("Save")));
  ledger.switches.saveLabel = "Book";
  const mended = {
    ...searching("Book"),
    steps: ENTER.steps.with(-1, { save: { role: "button", name: "Book" } }),
  };
  const { by, turns } = await run(task, table("A-2", "A-3", "A-4"), teacher(mended), { parallel: 2 });
  expect([by.split(" ").sort().join(" "), turns, ledger.entries.length]).toEqual([
    "model routine routine",
    1,
    4,
  ]);
});

test("a model that does each row by hand gets its summary of the row before, and the batch says so at once", async () => {
  const ledger = await office.ledger();
  const openings: string[] = [];
  const { by, batch } = await run(ledgerTask(ledger), table("A-1", "A-2"), ({ opening }) => {
    openings.push(opening);
    return [runSteps(...ENTER.steps), finish("Each needs judgment.")];
  });
  expect([by, openings[1]]).toEqual(["model model", expect.stringContaining('"Each needs judgment."')]);
  const notes = (await batch.log()).flatMap(({ event }) => (event.kind === "note" ? event.text : []));
  expect(notes).toEqual([expect.stringMatching(/^Row 2: .*written no routine/)]);
});

test("in a single task a form takes one turn, under the task's secrets and action rules", async () => {
  const ledger = await office.ledger({ login: "cookie" });
  const signIn = [
    { fill: { label: "Password" }, with: "{{secret:password}}" },
    { click: { role: "button", name: "Sign in" } },
  ];
  const { script, heard } = playing(
    runSteps({ fill: { label: "User" }, with: "{{secret:password}}" }),
    runSteps(...signIn, ...ENTER.steps, { read: { role: "alert" }, as: "said" }),
    finish(),
  );
  const inputs = { number: "A-1", supplier: "Acme", amount: "80.00" };
  const approve = { actions: [{ action: "type", text: "A-*" }] };
  const { task, status } = await office.rig.run(ledgerTask(ledger, undefined, { inputs, approve }), script);
  expect(status.pending.text).toContain('Fill the field "Number" with "A-1"');
  await task.approve(status.pending.id);
  expect(await task.wait()).toMatchObject({ state: "succeeded", turns: 3 });
  expect(heard.map(([{ text }]) => text)).toEqual([
    expect.stringContaining("was refused"),
    expect.stringContaining('said = "Saved."'),
  ]);
  expect(ledger.values()).toEqual(["A-1 Acme 80.00"]);
});
