import { deepStrictEqual } from "node:assert";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { text as textOf } from "node:stream/consumers";
import { afterAll, afterEach, beforeAll, expect, test } from "@jest/globals";
import type { Browser, Page } from "playwright-core";
import sharp from "sharp";
import {
  askHuman,
  bash,
  click,
  finish,
  inOrder,
  key,
  reply,
  requestApproval,
  type,
  zoom,
} from "../../demo/scripted-model/index.js";
import { invoices, routineTask, tableOf, uniqueName } from "../batch/office.js";
import { eventually } from "../support/eventually.js";
import { tempFolder } from "../support/services.js";
import { startInvoiceApp } from "../support/simple-app/index.js";
import { eventsOf, gate, useOffice, watched } from "../tasks/office.js";
import { launchChromium, openPage, serveConsole } from "./console.js";

const MARKUP = '</script><img src=x onerror="document.title=1">';
const posts: string[] = [];
const office = useOffice(undefined, {
  "/form": (_, response) =>
    response.end(
      `<form method=post action=/save><input name=amount autofocus><input type=hidden name=memo value='${MARKUP}'>`,
    ),
  "/save": async (request, response) => response.end(`Saved ${posts.push(await textOf(request))}`),
});

let browser: Browser;
let served: Awaited<ReturnType<typeof serveConsole>>;
const faults: string[] = [];
beforeAll(async () => {
  [browser, served] = await Promise.all([
    launchChromium(),
    serveConsole({ ...office.rig.env, DESKHAND_TEMPORAL_UI: "http://127.0.0.1:8233" }),
  ]);
});
afterEach(async () => {
  await Promise.all(browser.contexts().map((context) => context.close()));
  posts.length = 0;
  deepStrictEqual(faults.splice(0), []);
});
afterAll(() => Promise.all([browser.close(), served.close()]));

const visit = (path: string, options?) => openPage(browser, served.link(path), faults, options);
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const untilState = (page: Page, state: string) => page.locator(`.meta .badge.${state}`).waitFor();
const untilShown = (page: Page, selector: string) =>
  page.waitForFunction((image) => document.querySelector<HTMLImageElement>(image)?.naturalWidth, selector);

test("a task started from a goal is followed live, told something, and stepped through", async () => {
  const { rig, pad } = office;
  const told = gate();
  const drag = { action: "left_click_drag" as const, start_coordinate: [100, 400], coordinate: [500, 450] };
  const script = watched([
    reply(`I click ${MARKUP}`, click(300, 200), drag, zoom(0, 100, 640, 500)),
    () => told.opened.then(() => reply("I type.", type("hello"))),
    finish("All typed."),
  ]);
  rig.play(script);
  const page = await visit("/new");
  await page.getByLabel("Goal").fill("Type a greeting");
  await page.getByLabel("Open first").fill(pad.url);
  await button(page, "Start").click();

  const step = page.getByRole("region", { name: "Step" });
  await step.getByAltText("Zoom").waitFor();
  expect(await step.innerText()).toContain(`I click ${MARKUP}`);
  await untilShown(page, ".stage .screen img");
  const marked = (shape: string, ...names: string[]) =>
    Promise.all(names.map((name) => page.locator(shape).first().getAttribute(name)));
  expect(await marked(".mark.left_click circle", "cx", "cy")).toEqual(["300", "200"]);
  expect(await marked(".mark line", "x1", "y1", "x2", "y2")).toEqual(["100", "400", "500", "450"]);
  expect(await marked(".mark rect", "y", "width", "height")).toEqual(["100", "640", "400"]);

  await page.getByLabel("Tell the model").fill("Be brief");
  await button(page, "Tell").click();
  await page.getByPlaceholder("Sent.").waitFor();
  told.open();
  await untilState(page, "succeeded");
  expect(script.seen.at(-1)!.userText).toContain("Be brief");
  expect(pad.text()).toBe("hello");
  const id = new URL(page.url()).pathname.split("/").at(-1);
  expect(await page.getByRole("link", { name: "Temporal" }).getAttribute("href")).toBe(
    `http://127.0.0.1:8233/namespaces/default/workflows/${id}`,
  );

  await page.keyboard.press("ArrowLeft");
  await step.getByRole("heading", { name: "Turn 3" }).waitFor();
  await button(page, "Play").click();
  await step.getByRole("heading", { name: "The task succeeded" }).waitFor();
});

test("a task file starts with its inputs and attachments, and its results come only as downloads", async () => {
  const name = "<b>é&.html";
  office.rig.play(inOrder([bash(`cp given.txt '${name}'`), finish()]));
  const page = await visit("/new");
  await button(page, "From a task file").click();
  await page.getByLabel("Task file").fill("goal: Copy {{what}}\ntools: bash\nfiles: [/etc/given.txt]");
  await page.getByLabel("Inputs").fill("what=the page");
  await button(page, "Start").click();
  expect(await page.getByRole("alert").innerText()).toBe(
    'The task lists given.txt. Attach it under "Files".',
  );
  await page
    .getByLabel("Files")
    .setInputFiles({ name: "given.txt", mimeType: "text/plain", buffer: Buffer.from(MARKUP) });
  await button(page, "Start").click();

  await untilState(page, "succeeded");
  expect(await page.getByRole("heading", { level: 1 }).innerText()).toBe("Copy the page");
  const link = page.getByRole("link", { name });
  const [download] = await Promise.all([page.waitForEvent("download"), link.click()]);
  expect(download.suggestedFilename()).toMatch(/é&\.html$/);
  expect(readFileSync(await download.path(), "utf8")).toBe(MARKUP);
  const answer = await page.request.get(served.origin + (await link.getAttribute("href")));
  expect(answer.headers()).toMatchObject({
    "content-type": "application/octet-stream",
    "content-disposition": "attachment",
    "x-content-type-options": "nosniff",
  });
  const asImage = answer.url().replace(/files\/(\w+)\/[^?]*/, "images/$1");
  expect((await page.request.get(asImage)).status()).toBe(404);
});

test("on a phone, a person goes from the list to a held request, decides, and the report shows it offline", async () => {
  const { rig, pad } = office;
  const script = watched([
    [type("12.50"), key("Return")],
    requestApproval("Delete all"),
    askHuman("Which?"),
    finish(MARKUP),
  ]);
  const spec = { goal: `Save ${MARKUP}`, open: `${pad.url}/form`, approve: { requests: "writes" } };
  const { task } = await rig.run(spec, script);
  const page = await visit("/", { viewport: { width: 375, height: 700 }, isMobile: true, hasTouch: true });
  await page.getByLabel("Id begins with").fill(task.id);
  await page.getByRole("link", { name: new RegExp(`${task.id}.*POST`) }).tap();

  const decision = page.getByRole("region", { name: "Decision" });
  await untilShown(page, ".decision img");
  expect(await decision.getByRole("definition").allInnerTexts()).toEqual(["12.50"]);
  await decision.getByText("The request itself").tap();
  expect(await decision.getByRole("definition").allInnerTexts()).toEqual(["12.50", "12.50", MARKUP]);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
  expect(posts).toEqual([]);
  await decision.getByLabel("Note").fill("Checked");
  await decision.getByLabel("Your name").fill("manager");
  await button(page, "Approve").tap();
  await decision.getByText("Delete all").waitFor();
  expect(posts).toEqual([expect.stringContaining("amount=12.50")]);
  await button(page, "Deny and go on").tap();
  await decision.getByLabel("Answer").fill("The second");
  await button(page, "Send answer").tap();
  await untilState(page, "succeeded");
  expect(await eventsOf(task, "decision")).toMatchObject([
    { verdict: "approve", by: "manager", text: "Checked" },
    { verdict: "deny", by: "manager" },
    { verdict: "answer", by: "manager", text: "The second" },
  ]);

  const folder = tempFolder();
  await task.export(folder);
  const report = await openPage(browser, `file://${join(folder, "report.html")}`, faults, { offline: true });
  await report.getByText("The trail was intact").waitFor();
  expect(await report.getByRole("heading", { level: 1 }).innerText()).toBe(spec.goal);
  await button(report, "manager approved r1").click();
  await report.getByRole("region", { name: "Step" }).getByText("Checked").waitFor();
  await untilShown(report, ".stage .screen img");
});

test("a person watches, takes over, types and hands back; the model is told, and the keys are not logged", async () => {
  const { rig, pad } = office;
  const script = watched([askHuman("Please log in"), finish()]);
  const { task } = await rig.run({ goal: "Wait for a login", open: pad.url }, script);
  const page = await visit(`/tasks/${task.id}`);
  await button(page, "Live").click();
  const untilLive = (name: string) =>
    page.locator(`[aria-label="${name}"][aria-busy=false] canvas`).waitFor();
  await untilLive("Desktop, view only");
  // The pad is white, and a canvas on which nothing was drawn is not.
  await page.waitForFunction(
    () => document.querySelector("canvas")!.getContext("2d")!.getImageData(600, 400, 1, 1).data[0] > 250,
  );

  await button(page, "Take over").click();
  await untilLive("Desktop");
  await page.locator("canvas").click();
  await page.keyboard.type("hunter2");
  await page.keyboard.press("F8");
  await page.keyboard.press("Tab");
  await page.keyboard.insertText("Ü€测");
  await button(page, "Type").click();
  await eventually(() => expect(pad.text()).toBe("hunter2Ü€测"));
  await button(page, "Hand back").click();
  await page.getByLabel("Answer").fill("Done");
  await button(page, "Send answer").click();
  await untilState(page, "succeeded");

  const [before, after] = script.seen;
  expect(after!.userText).toContain("A person took over the desktop");
  expect(after!.screenshot!.equals(before!.screenshot!)).toBe(false);
  expect(JSON.stringify([await task.log(), after!.body]) + rig.worker.log()).not.toContain("hunter2");
  await button(page, "The owner took over the desktop").waitFor();
});

test("a task is paused, resumed and cancelled from its page", async () => {
  const { task } = await office.rig.run({ goal: "Wait" }, inOrder([askHuman("Well?")]));
  const page = await visit(`/tasks/${task.id}`);
  await button(page, "Pause").click();
  await untilState(page, "paused");
  await button(page, "Resume").click();
  await untilState(page, "waiting");
  page.on("dialog", (dialog) => void dialog.accept());
  await button(page, "Cancel").click();
  await untilState(page, "cancelled");
  expect((await task.status()).state).toBe("cancelled");
});

test("a table is read in full and approved at once, and a replayed row's turns are marked", async () => {
  const { rig } = office;
  const app = await startInvoiceApp({});
  const rows = invoices(4).slice(1);
  const task = { ...routineTask(app), approve: { requests: [`POST ${app.host}/invoices*`] } };
  const batch = await rig.deskhand.startBatch(task, tableOf(rows), { key: "number" });
  const page = await visit(`/tasks/${batch.id}`);
  const table = page.getByRole("table", { name: "Rows" });
  await table.waitFor();
  expect(await table.locator(".cell").allInnerTexts()).toEqual(
    expect.arrayContaining(rows.flatMap(Object.values)),
  );
  expect(app.invoices).toEqual([]);

  await button(page, "Approve").click();
  await page
    .getByRole("region", { name: "Decision" })
    .getByRole("definition")
    .getByText("INV-0002")
    .waitFor();
  await untilShown(page, ".decision img");
  await button(page, "Approve").click();
  await untilState(page, "succeeded");
  expect(app.invoices).toMatchObject(rows);
  await page.getByRole("region", { name: "Progress" }).getByText("3 of 3 rows").waitFor();
  const [results] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "results.csv" }).click(),
  ]);
  const out = tempFolder();
  await batch.download(out);
  expect(results.suggestedFilename()).toBe("results.csv");
  expect(readFileSync(await results.path(), "utf8")).toBe(readFileSync(join(out, "results.csv"), "utf8"));
  await button(page, "succeeded 3").click();
  await table
    .getByRole("row", { name: /INV-0004.*routine/ })
    .getByRole("link")
    .click();
  await page
    .getByRole("list", { name: "Timeline" })
    .getByRole("button", { name: 'Fill the field "Number" with "INV-0004"' })
    .click();
  await page.getByRole("heading", { name: "INV-0004" }).last().waitFor();
  await untilShown(page, ".stage img");
  await app.close();
});

test("a row's own request is decided on its batch's page, with its screenshot", async () => {
  const { rig } = office;
  rig.play(inOrder([requestApproval("Pay it"), finish()]));
  const batch = await rig.deskhand.startBatch(
    { name: uniqueName(), goal: "Pay {{who}}" },
    tableOf([{ who: MARKUP }]),
  );
  const page = await visit(`/tasks/${batch.id}`);
  await page.getByRole("heading", { name: /^Row 2 .*asks for approval/ }).waitFor();
  await button(page, "Pause").click();
  await page.getByRole("table", { name: "Rows" }).locator(".badge.paused").waitFor();
  await untilShown(page, ".decision img");
  expect(await page.locator(".cell").innerText()).toBe(MARKUP);
  await button(page, "Approve").click();
  await button(page, "Resume").click();
  await untilState(page, "succeeded");
  await page.getByRole("cell", { name: "approved r1" }).waitFor();
});

test("an action's card marks where it aims, and the live view says that its desktop is gone", async () => {
  const { rig, pad } = office;
  const spec = { goal: "Click", open: pad.url, approve: { actions: [{ action: "left_click" as const }] } };
  const { task } = await rig.run(spec, inOrder([click(300, 200), finish()]));
  const page = await visit(`/tasks/${task.id}`);
  const shown = await page.request.get(
    served.origin + (await page.locator(".decision img").getAttribute("src")),
  );
  const around = { left: 283, top: 200, width: 1, height: 1 };
  expect(
    (
      await sharp(await shown.body())
        .extract(around)
        .removeAlpha()
        .raw()
        .toBuffer()
    ).toString("hex"),
  ).toBe("e11d48");
  await rig.worker.closeSandboxes();
  await button(page, "Live").click();
  await page.getByText("The desktop does not answer.").waitFor();
  await task.cancel();
});

test("without the token the page asks for it, refuses a wrong one, and keeps the right one out of the address", async () => {
  const page = await openPage(browser, `${served.origin}/tasks/nobody`, faults);
  await page.getByLabel("Token").fill("x".repeat(24));
  await button(page, "Sign in").click();
  await page.getByRole("alert").getByText("That token is not this console's.").waitFor();
  await page.getByLabel("Token").fill(served.token);
  await button(page, "Sign in").click();
  await page.getByText("There is no task nobody.").waitFor();
  expect(page.url()).toBe(`${served.origin}/tasks/nobody`);
  expect(await page.evaluate(() => document.cookie)).toBe("");
});

test("another site's page cannot decide or watch, even in a browser that is signed in", async () => {
  const { rig, pad } = office;
  const { task } = await rig.run({ goal: "Wait" }, inOrder([requestApproval("Pay")]));
  const page = await visit("/");
  // Another port of the same host, to which the browser does send the cookie.
  await page.goto(pad.url);
  const api = `${served.origin}/api/tasks/${task.id}`;
  const watched = await page.evaluate(async (url) => {
    await fetch(`${url}/approve`, {
      method: "POST",
      mode: "no-cors",
      credentials: "include",
      body: '{"request":"r1"}',
    }).catch(() => {});
    const socket = new WebSocket(`${url.replace("http", "ws")}/live`);
    return new Promise((resolve) =>
      Object.assign(socket, { onopen: () => resolve(true), onerror: () => resolve(false) }),
    );
  }, api);
  expect(watched).toBe(false);
  expect((await task.status()).pending).toMatchObject({ id: "r1" });
  await task.cancel();
});
