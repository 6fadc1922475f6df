import { deepStrictEqual } from "node:assert";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as XLSX from "@e965/xlsx";
import { afterAll, afterEach, beforeAll, expect, test } from "@jest/globals";
import { parse } from "csv-parse/sync";
import type { Browser, Page } from "playwright-core";
import { parse as parseYaml } from "yaml";
import { withStore } from "../../bench/support/stored.js";
import { VENDORS } from "../../demo/invoice-app/books.js";
import { startSampleApp } from "../../demo/invoice-app/index.js";
import { newLogin, secretsOf } from "../../demo/invoice-app/login.js";
import { askHuman, finish, inOrder } from "../../demo/scripted-model/index.js";
import { teacher } from "../../demo/teacher.js";
import { packageFile } from "../../settings/package.js";
import { RowResult } from "../../task/batch.js";
import { Routine } from "../../task/routine.js";
import { fileOf, tableOf, uniqueName } from "../batch/office.js";
import { eventually } from "../support/eventually.js";
import { type Rig, startRig } from "../support/rig.js";
import { tempFolder } from "../support/services.js";
import { expectAccessible } from "./accessible.js";
import { launchChromium, openPage, serveConsole } from "./console.js";

const ROUTINE = readFileSync(packageFile("examples/invoices.routine.yaml"), "utf8");

let app: Awaited<ReturnType<typeof startSampleApp>>;
let rig: Rig;
let browser: Browser;
let served: Awaited<ReturnType<typeof serveConsole>>;
const faults: string[] = [];
beforeAll(async () => {
  // A code is typed only once, and each batch signs in anew.
  const login = { ...newLogin(), period: 1 };
  app = await startSampleApp(login);
  const totp = `otpauth://totp/clerk?secret=${login.totp}&period=1`;
  rig = await startRig({ secrets: secretsOf({ ...login, totp }, app.host) });
  [browser, served] = await Promise.all([launchChromium(), serveConsole(rig.env)]);
});
afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  deepStrictEqual(faults.splice(0), []);
});
afterAll(() => Promise.all([browser.close(), served.close(), rig.close(), app.close()]));

const visit = (path: string) => openPage(browser, served.link(path), faults);
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const region = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const untilState = (page: Page, state: string) => page.locator(`.meta .badge.${state}`).waitFor();
const idOf = (page: Page) => decodeURIComponent(new URL(page.url()).pathname.split("/").at(-1)!);
const shownRows = (page: Page, name: string) =>
  page.locator(`[aria-label=Rows] [data-name="${name}"]`).allInnerTexts();

async function download(page: Page, link: string): Promise<string> {
  const [file] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: link }).click(),
  ]);
  return readFileSync(await file.path(), "utf8");
}

/** Sends the form for a table as its page does. */
async function send(path: string, fields: Record<string, string>, files: Record<string, string>) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) body.append(name, value);
  for (const [name, text] of Object.entries(files)) body.append("files", new File([text], name));
  const headers = { authorization: `Bearer ${served.token}` };
  return (await fetch(`${served.origin}/api/${path}`, { method: "POST", headers, body })).json();
}

test("a table goes from a form to its results, and its failed row is run again, with no terminal", async () => {
  rig.play(teacher(ROUTINE));
  const name = uniqueName();
  const csv = (date: string, amount: string) => `Number,Vendor,Date,Total,Description,Amount
A-1,Müller Bürobedarf,2026-12-03,1480.50,Desk chairs,1390.00
A-1,Müller Bürobedarf,2026-12-03,1480.50,<b>Delivery</b>,90.50
A-2,"Acme, Inc.",${date},99.00,Toner,99.00
A-3,Newcomer Ltd,2026-12-14,186.40,Catering,${amount}
`;
  const table = fileOf("invoices.csv", csv("2026-13-07", "much"));
  const page = await visit("/");
  await page.getByRole("link", { name: "New table" }).click();
  await page.getByLabel("Add files").setInputFiles(table);
  await region(page, "Problems").getByText('"Goal" must be filled in.').waitFor();

  await page.getByLabel(/^Name/).fill(name);
  await page
    .getByLabel(/^Goal/)
    .fill(
      "Enter invoice {{number}} from {{vendor}}, dated {{date}}, with {{lines}}. Its total must be {{total}}. The password is {{secret:password}} and the code is {{secret:otp}}.",
    );
  await page.getByLabel("Open first").fill(app.url);
  await page.getByLabel("Requests that never wait").fill(`POST ${app.host}/login*`);
  const choices = {
    "Role of Number": "Key",
    "Role of Description": "Line",
    "Role of Amount": "Line",
    "Type of Date": "date",
    "Type of Total": "number",
    "Type of Amount": "number",
  };
  for (const [label, option] of Object.entries(choices)) await page.getByLabel(label).selectOption(option);
  await button(page, "Check the table").press("Enter");
  await region(page, "Problems").getByText("2 problems").waitFor();
  expect(await region(page, "Problems").getByRole("listitem").allInnerTexts()).toEqual([
    'Row 4 has "2026-13-07" in "date", which is no date.',
    'Row 5 has "much" in "amount", which is no number.',
  ]);
  expect(await button(page, "Start").isDisabled()).toBe(true);
  await expectAccessible(page);

  await button(page, "Remove invoices.csv").click();
  const book = XLSX.utils.book_new(XLSX.utils.aoa_to_sheet(parse(csv("2026-12-07", "186.40"))));
  await page.getByRole("group", { name: "Files" }).evaluate(
    (zone, bytes) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], "invoices.xlsx"));
      zone.dispatchEvent(new DragEvent("drop", { dataTransfer }));
    },
    [...XLSX.write(book, { type: "buffer" })],
  );
  await region(page, "Preview").getByText("3 rows, and nothing wrong").waitFor();
  await region(page, "Preview").getByText("<b>Delivery</b> · 90.50").waitFor();
  await expectAccessible(page);

  async function approve(title: RegExp) {
    await page.getByRole("heading", { name: title }).waitFor();
    await button(page, "Approve").click();
  }
  const entered = () => app.entered().map(({ number }) => number);
  await button(page, "Try one row").press("Enter");
  await approve(/table below needs approval/);
  await approve(/first save needs approval/);
  await untilState(page, "succeeded");
  expect(entered()).toEqual(["A-1"]);
  await page.getByRole("row", { name: /A-1.*approved r1/ }).waitFor();

  await page.goBack();
  await button(page, "Dry run").click();
  await untilState(page, "failed");
  await page.getByRole("row", { name: /A-3.*Newcomer Ltd.*Vendor/ }).waitFor();
  expect(entered()).toEqual(["A-1"]);

  await page.getByRole("link", { name: "Saved" }).click();
  await region(page, name).waitFor();
  await expectAccessible(page);
  await region(page, name).getByRole("link", { name: "Start a table" }).click();
  await button(page, "Start").click();
  await approve(/table below needs approval/);
  await untilState(page, "failed");
  await eventually(async () =>
    expect(await shownRows(page, "State")).toEqual(["Skipped", "Succeeded", "Failed"]),
  );
  const results = parse(await download(page, "results.csv"), { bom: true, columns: true });
  expect(results).toMatchObject([
    { state: "skipped" },
    { state: "succeeded", by: "routine" },
    { state: "failed" },
  ]);
  await expectAccessible(page);

  Array.prototype.push.call(VENDORS, { id: "7099", name: "Newcomer Ltd" });
  await button(page, "Run the failed rows again").click();
  await approve(/table below needs approval/);
  await untilState(page, "succeeded");
  expect(entered()).toEqual(["A-1", "A-2", "A-3"]);
  expect(app.entered()[0]!.lines).toHaveLength(2);

  const batch = idOf(page);
  await page.getByRole("link", { name: "5", exact: true }).click();
  await page.getByRole("list", { name: "Timeline" }).getByText("The row ended").waitFor();
  await expectAccessible(page);
  await page.getByRole("link", { name: "Its batch" }).click();
  await page.waitForURL(`**/${batch}`);
  await page.getByRole("link", { name: "Routine" }).click();
  await region(page, "Versions").getByText("Version 1").waitFor();
});

test("a routine is shown in words with its repairs, and is downloaded, forgotten, and what it may always send taken back", async () => {
  const task = { name: uniqueName(), goal: "Enter {{number}}", open: app.url, secrets: ["password", "otp"] };
  await (await rig.deskhand.savedTasks()).save({
    ...task,
    table: { key: "number", lines: ["description", "amount"] },
    notify: "http://127.0.0.1:1/hook-token",
  });
  const repaired = ROUTINE.replace("name: Add line", "name: <i>New line</i>");
  await withStore(rig.services, async (store) => {
    const records = store(task.name).routines(task.name, app.host);
    for (const text of [ROUTINE, repaired]) {
      const routine = Routine.parse(parseYaml(text));
      await records.keep({ routine, stage: "kept", branches: [], assumed: {}, basis: "", task: "row:a.1" });
    }
    await records.allow({ id: "a1", description: "POST /search" }, "Ana");
  });
  const page = await visit("/saved");
  await region(page, task.name).getByRole("link", { name: "Routine" }).click();
  await region(page, "Steps").getByText(`Choose the row's vendor in the field "Vendor"`).waitFor();
  expect(await page.locator(".change").allInnerTexts()).toEqual([
    expect.stringContaining('Dropped Click the button "Add line"'),
    expect.stringContaining('Added Click the button "<i>New line</i>"'),
  ]);
  await page.getByText("No look-up checks description, amount.").waitFor();
  await expectAccessible(page);
  expect(Routine.parse(parseYaml(await download(page, "Download")))).toEqual(
    Routine.parse(parseYaml(repaired)),
  );
  const saved = await fetch(`${served.origin}/api/saved`, {
    headers: { authorization: `Bearer ${served.token}` },
  });
  expect(await saved.text()).not.toContain("hook-token");

  await button(page, "Take it back").click();
  await page.getByText("Nothing is always allowed.").waitFor();
  page.on("dialog", (dialog) => void dialog.accept());
  await button(page, "Forget").click();
  await page.getByText("There is none.").waitFor();
  const records = await rig.deskhand.records(task);
  expect([await records.routine(), await records.allowed()]).toEqual([undefined, []]);
});

test("a schedule shows its next run in its own time zone, and is paused, run and resumed", async () => {
  rig.play(inOrder([askHuman("Go on?"), finish()]));
  const options = { cron: "30 7 1 7 *", timezone: "Asia/Tokyo", out: tempFolder(), home: rig.worker.home };
  const { id } = await rig.deskhand.addSchedule({ name: uniqueName(), goal: "Report" }, options);
  const page = await visit("/schedules");
  const card = region(page, id);
  const press = (name: string) => card.getByRole("button", { name }).click();
  const nextRun = /July 1, \d+ at 7:30\sAM/;
  const isPaused = async () => (await rig.temporal.schedule.getHandle(id).describe()).state.paused;
  await card.getByText(nextRun).waitFor();
  await press("Pause");
  await card.getByText("None while it is paused").waitFor();
  expect(await isPaused()).toBe(true);

  await press("Run now");
  await card.locator(".badge.waiting").waitFor();
  await press("Run now");
  await card.getByRole("alert").getByText("is still under way").waitFor();
  await expectAccessible(page);
  await press("Resume");
  await card.getByText(nextRun).waitFor();
  expect(await isPaused()).toBe(false);
  await card.getByRole("table").getByRole("link").click();
  await untilState(page, "waiting");
  await expectAccessible(page);
  await rig.deskhand.task(idOf(page)).cancel();
  await rig.deskhand.removeSchedule(id, options);
});

test("a new task loses nothing, sends what it shows, and starts once after a lost reply", async () => {
  rig.play(inOrder([finish()]));
  const [first, second] = [fileOf("a.txt", "old"), fileOf("b.txt", "b")];
  const folder = join(tempFolder(), "scans");
  mkdirSync(folder);
  writeFileSync(join(folder, "c.txt"), "c");
  const page = await visit("/new");
  const add = async (label: string, path: string, shown: string) => {
    await page.getByLabel(label).setInputFiles(path);
    await page.getByText(shown).waitFor();
  };
  await page.getByLabel("Goal").fill("File {{what}}");
  await add("Add files", first, "a.txt 3 B");
  await add("Add files", second, "b.txt 1 B");
  writeFileSync(first, "newer");
  await add("Add files", first, "a.txt 5 B");
  await add("Add a folder", folder, "scans/c.txt");
  await button(page, "From a task file").click();
  await button(page, "From a goal").click();
  await button(page, "Start").click();
  expect(await page.getByRole("alert").innerText()).toBe(
    'The task uses {{what}}, which has no value. Pass what=… under "Inputs".',
  );
  await page.getByLabel("Inputs").fill("what=these");
  await expectAccessible(page);
  await page.goto(served.link("/new"));

  let lost = "";
  await page.exposeFunction("lose", (id: string) => (lost = id));
  await page.evaluate(() => {
    const fetch = window.fetch.bind(window);
    window.fetch = async (...request) => {
      if (request[1]?.method !== "POST") return fetch(...request);
      window.fetch = fetch;
      await window["lose"]((await (await fetch(...request)).json()).id);
      throw new TypeError("Failed to fetch");
    };
  });
  await button(page, "Start").click();
  await page.getByRole("alert").getByText("The console does not answer.").waitFor();
  await button(page, "Start").click();
  await page.getByRole("heading", { name: "File these" }).waitFor();
  expect(idOf(page)).toBe(lost);
  expect((await rig.deskhand.task(lost).origin())!.event).toMatchObject({
    files: [{ path: "a.txt", bytes: 5 }, { path: "b.txt" }, { path: "scans/c.txt" }],
  });
  await page.goBack();
  expect(await page.getByLabel("Goal").inputValue()).toBe("File {{what}}");
  await page.goto(`${served.origin}/?prefix=${lost}`);
  await page.getByRole("list", { name: "Tasks" }).waitFor();
  await expectAccessible(page);
  await page.getByRole("link", { name: "New task" }).click();
  expect(await page.getByLabel("Goal").inputValue()).toBe("");
});

test("a table's form reads only the files that come with it, and its rows' files go on to the next batch", async () => {
  const outside = fileOf("outside.yaml", "parts: []");
  const task = `name: ${uniqueName()}\ngoal: File {{n}} {{pdf}}\napprove: { requests: writes }\ntable: { key: n, types: { pdf: file } }\n`;
  const files = { "job/t.csv": "n,pdf\nA,scans/a.pdf\n", "job/scans/a.pdf": "%PDF" };
  const problemsOf = async (fields: object, more = {}) => {
    const answer = await send(
      "tables/check",
      { taskFile: task, table: "job/t.csv", ...fields },
      { ...files, ...more },
    );
    return answer.problems?.join(" ") ?? answer.error;
  };
  const lacking = 'The task lists outside.yaml. Attach it under "Files".';
  const image = `parts: [{ name: A, steps: [{ click: { image: ${outside} } }] }]`;
  expect(await problemsOf({})).toBe("");
  expect(await problemsOf({ table: outside })).toBe(lacking);
  expect(await problemsOf({ taskFile: `${task}files: ${outside}` })).toBe(lacking);
  expect(await problemsOf({ taskFile: `${task}routine: ${outside}` })).toBe(lacking);
  expect(await problemsOf({ taskFile: `${task}routine: r.yaml` }, { "r.yaml": image })).toBe(
    `r.yaml:1: ${lacking}`,
  );
  expect(await problemsOf({ inputs: `pdf=../../../..${outside}` })).toContain("Attach it");
  expect(await problemsOf({}, { "job/t.csv": `n,pdf\nA,../../../..${outside}` })).toContain(
    "outside the table's folder",
  );
  expect(await problemsOf({}, { "../up.txt": "" })).toContain("needs a plain name");
  expect(await problemsOf({ parallel: "99" })).toBe('"Desktops" takes at most 32.');
  expect(
    await problemsOf({}, { "job/t.csv": "n,pdf\nA,b.pdf\nB,#N/A\nC,scans/a.pdf\nC,scans/a.pdf" }),
  ).toMatch(/^Row 2 names the file "b.pdf".* Row 3 has a cell.* Row 5 has the duplicate key/);

  const first = rig.deskhand.batch((await send("tables", { taskFile: task, table: "job/t.csv" }, files)).id);
  await first.wait({ pending: true });
  await expect(first.runAgain()).rejects.toThrow("has not ended yet");
  await first.cancel();
  await first.wait();
  const again = () => send(`tables/${first.id}/again?nonce=0123456789`, {}, {});
  const { id } = await again();
  expect(await again()).toEqual({ id });
  const second = rig.deskhand.batch(id);
  const { batch } = await second.wait({ pending: true });
  await withStore(rig.services, async (store) => {
    const stored = store(id).batch;
    const [file] = (await stored.row(await stored.table(batch!.table), 0)).files!;
    expect(Buffer.from(await second.file(file!)).toString()).toBe("%PDF");
  });
  await second.cancel();
});

test("a wide batch shows every cell, keeps its filter and page, and says when it gets no answer", async () => {
  const columns = "number vendor street city country date due terms account project memo amount".split(" ");
  const rows = Array.from({ length: 650 }, (_, at) =>
    Object.fromEntries(columns.map((name) => [name, `${name} of invoice ${at}`])),
  );
  const task = {
    name: uniqueName(),
    goal: columns.map((name) => `{{${name}}}`).join(" "),
    approve: { requests: "writes" as const },
  };
  const batch = await rig.deskhand.startBatch(task, tableOf(rows), { key: "number" });
  await batch.wait({ pending: true });
  await withStore(rig.services, async (store) => {
    const results = (failed: number) =>
      Array.from({ length: 200 }, (_, at) =>
        RowResult.parse({ state: at < failed ? "failed" : "succeeded", usd: 0.25, task: "nobody" }),
      );
    await store(batch.id).batch.pack([
      [0, results(99)],
      [1, results(3)],
    ]);
    await store(batch.id).batch.result(400).write({ state: "failed" });
  });
  const page = await openPage(browser, `${served.link(`/tasks/${batch.id}`)}&state=failed`, faults);
  await button(page, "Next").click();
  await eventually(async () => expect(await shownRows(page, "Row")).toEqual(["203", "204", "402"]));
  expect(await shownRows(page, "Cost")).toEqual(["$0.25", "$0.25", ""]);
  await expectAccessible(page);
  await page.getByRole("link", { name: "203" }).click();
  await page.getByText("There is no task nobody.").waitFor();
  await page.clock.install();
  await page.goBack();
  await eventually(async () => expect(await shownRows(page, "Row")).toEqual(["203", "204", "402"]));

  await new Promise((resolve) => void page.route(`**/api/tasks/${batch.id}?*`, resolve));
  await page.clock.fastForward(10_000);
  await page.getByRole("alert").getByText("may be out of date").waitFor();
  await batch.cancel();
});
