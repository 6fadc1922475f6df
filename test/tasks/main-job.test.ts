import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import sharp from "sharp";
import {
  bash,
  click,
  finish,
  httpError,
  key,
  open,
  screenshot,
  type,
  zoom,
} from "../../demo/scripted-model/index.js";
import { CLERK_GOAL, clerk } from "../support/clerk.js";
import { eventually } from "../support/eventually.js";
import { startPad } from "../support/pad.js";
import { tempFolder } from "../support/services.js";
import { startInvoiceApp } from "../support/simple-app/index.js";
import { eventsOf, historyText, useOffice, watched } from "./office.js";

const office = useOffice(undefined, {
  "/statement.csv": (_, response) =>
    response
      .setHeader("content-disposition", "attachment")
      .setHeader("content-type", "text/csv")
      .end("a,b\n"),
  // Longer than the screen is waited for.
  "/slow.csv": (_, response) => {
    response.setHeader("content-disposition", "attachment").setHeader("content-type", "text/csv").write("a,");
    setTimeout(() => response.end("b\n"), 8000);
  },
  "/broken.csv": (_, response) => {
    response.writeHead(200, {
      "content-disposition": "attachment",
      "content-type": "text/csv",
      "content-length": 99,
    });
    response.write("a,", () => setTimeout(() => response.destroy(), 100));
  },
});
const HALT = "Not executed: an earlier computer action in this turn failed.";

test.each([
  ["computer_toolset_20260801", "claude-opus-5-6"],
  ["computer_20251124", "claude-sonnet-4-6"],
  ["computer_20250124", "claude-haiku-4-5"],
])(
  "an invoice is entered in Chromium with %s, and no screenshot is in the history",
  async (computer, model) => {
    const app = await startInvoiceApp();
    const inputs = {
      number: "007",
      vendor: "Müller & Söhne",
      date: "2027-01-02",
      quantity: "3",
      amount: "12.50",
    };
    const checks = [{ http: `${app.url}/api/invoices/{{number}}`, contains: "{{vendor}}" }];
    const script = watched(clerk());
    const { task, status } = await office.rig.run(
      { goal: CLERK_GOAL, model, open: `${app.url}/invoices/new`, checks },
      script,
      { inputs },
    );
    await app.close();

    expect(app.invoices).toEqual([inputs]);
    expect(status).toMatchObject({
      state: "succeeded",
      verified: true,
      sessions: 1,
      turns: script.seen.length,
    });
    expect(status.usage.usd).toBeGreaterThan(0);
    expect(JSON.stringify(script.seen[0].body)).toContain(computer);
    const history = await historyText(office.rig, task.id);
    expect(history).toContain("left_click");
    expect(history).not.toMatch(/iVBOR|\/9j\/|PNG/);
    expect(history.length).toBeLessThan(150_000);
  },
);

test("a workbook is edited in Calc and exported as PDF through the menus, and both come back", async () => {
  const folder = tempFolder();
  const convert = (format, file) =>
    execFileSync("soffice", [`-env:UserInstallation=file://${folder}/office`, "--convert-to", format, file], {
      cwd: folder,
    });
  writeFileSync(join(folder, "rates.csv"), "Item,Price\nPaper,4\nToner,60\n");
  convert("xlsx", "rates.csv");
  writeFileSync(join(folder, "untouched.txt"), "as it was");

  const { task, status } = await office.rig.run(
    {
      goal: "Add a total and export it.",
      files: [join(folder, "rates.xlsx"), join(folder, "untouched.txt")],
      open: "rates.xlsx",
    },
    watched([
      [
        key("ctrl+Home"),
        { action: "key", text: "Down", repeat: 3 },
        type("Total\t=SUM(B2:B3)\n"),
        key("ctrl+s"),
      ],
      [click(18, 31), click(76, 467)],
      key("Return"),
      [key("ctrl+a"), type("report.pdf"), key("Return")],
      finish("Exported."),
    ]),
  );

  expect(status).toMatchObject({ state: "succeeded", verified: false });
  const out = tempFolder();
  expect((await task.download(out)).toSorted()).toEqual(["rates.xlsx", "report.pdf"]);
  expect(execFileSync("pdftotext", ["-layout", join(out, "report.pdf"), "-"]).toString()).toMatch(
    /Total\s+64/,
  );
  convert("csv", join(out, "rates.xlsx"));
  expect(readFileSync(join(folder, "rates.csv"), "utf8")).toContain("Total,64");
});

test("a server that is not allowed sees no connection, the model and the user learn its host, and a download comes back", async () => {
  let connections = 0;
  const other = createServer((socket) => (connections++, socket.destroy())).listen(0, "127.0.0.1");
  await once(other, "listening");
  const host = `127.0.0.1:${other.address().port}`;
  const script = watched([open(`http://${host}/`), open(`${office.pad.url}/statement.csv`), finish()]);
  const { task, status } = await office.rig.run(
    { goal: "Fetch the statement.", open: office.pad.url },
    script,
  );
  other.close();

  expect(connections).toBe(0);
  expect(script.seen[1].results[0].text).toContain(host);
  expect(await eventsOf(task, "refused")).toMatchObject([{ refusals: [{ host, allow: [host] }] }]);
  expect(script.seen[1].results[0].text).not.toContain("~/work");
  expect(script.seen[2].results[0].text).toContain('New or changed in ~/work: "statement.csv"');
  expect(status.files).toEqual(["statement.csv"]);
});

test("the key and the host's files cannot be seen from inside, and 3 MB of output stays out of the history", async () => {
  const { rig } = office;
  const script = watched([
    bash(
      `env; cat /proc/*/environ /proc/*/cmdline | tr '\\0' ' '; cat ${rig.secretsFile}; ls ${rig.worker.home}`,
    ),
    bash("yes flood | head -c 3000000"),
    finish(),
  ]);
  const { task, status } = await rig.run({ goal: "Look around.", tools: ["bash"] }, script);

  expect(status.state).toBe("succeeded");
  const { text } = script.seen[1].results[0];
  expect(text).toContain("HOME=/home/agent");
  expect(text).not.toContain(rig.model.apiKey);
  expect(text).not.toContain(rig.env.AWS_SECRET_ACCESS_KEY);
  expect(text.match(/No such file/g)).toHaveLength(2);
  expect(script.seen[2].results[0].text).toContain("flood\nflood");
  expect(await historyText(rig, task.id)).not.toMatch(/flood\\+nflood/);
});

test("a bad call is an error result that halts its batch, and every call is answered", async () => {
  const { rig, pad } = office;
  const script = watched([
    [type("a"), bash("touch ~/work/a.txt"), key("NoSuchKey"), type("b"), screenshot(), finish()],
    [click(5000, 10), type("c")],
    zoom(300, 300, 100, 100),
    { action: "wait", duration: 9999 },
    [{ raw: { name: "computer", input: { actions: "[" } } }, type("d")],
    finish("Done.", { output: { id: 7 } }),
    finish("Done.", { output: { id: "A-7" } }),
  ]);
  const output = { type: "object", properties: { id: { type: "string" } }, required: ["id"] };
  const { status } = await rig.run(
    { goal: "Make mistakes.", open: pad.url, tools: ["bash"], output },
    script,
  );

  expect(status).toMatchObject({ state: "succeeded", output: { id: "A-7" } });
  const [first, ...later] = script.seen.at(-1).history;
  expect(first.map(({ isError }) => isError)).toEqual([false, false, true, true, true, true]);
  expect(first[2].text).toContain("a.txt");
  expect(first.slice(3, 5).map(({ text }) => text)).toEqual([HALT, HALT]);
  expect(script.seen[1].screenshot).not.toBe(script.seen[0].screenshot);
  expect(later.flat().filter(({ isError }) => !isError)).toEqual([]);
  expect(pad.text()).toBe("a");
  expect(pad.got("click")).toEqual([]);
});

test("finish waits for a download that is running, and is refused once for one that broke off", async () => {
  const { rig, pad } = office;
  const script = watched([[open(`${pad.url}/broken.csv`), open(`${pad.url}/slow.csv`), finish()], finish()]);
  const { status, task } = await rig.run({ goal: "Download.", open: pad.url }, script);

  expect(status.state).toBe("succeeded");
  expect(script.seen[1].results[2]).toMatchObject({
    isError: true,
    text: expect.stringContaining('"broken.csv"'),
  });
  expect((await eventsOf(task, "checkpoint")).at(-1).files).toMatchObject([{ path: "slow.csv", bytes: 4 }]);
});

test("a batch without a screenshot gets one, or a line where no pixel changed", async () => {
  const script = watched([
    open("editor"),
    type("x"),
    key("ctrl+z"),
    key("ctrl+q"),
    { action: "cursor_position" },
    finish(),
  ]);
  await office.rig.run({ goal: "Type." }, script);

  expect(script.seen[0].screenshot).toBeDefined();
  expect(script.seen[2].results[0].image).toBeDefined();
  expect(script.seen[5].results[0]).toMatchObject({
    image: undefined,
    text: expect.stringMatching(/^X=\d+, Y=\d+\n.*not changed/),
  });
});

test("on a 3840x2160 display, a zoom comes from native pixels and clicks stay in the screenshot's coordinates", async () => {
  const { rig } = office;
  const stripes = "background:repeating-linear-gradient(90deg,#000 0 1px,#fff 1px 2px)";
  const page = await startPad({
    "/": (_, response) =>
      response.end(
        `<body style="margin:0;height:100vh;${stripes}" onclick="fetch('/event?page=1&count=1&kind=click&data='+event.screenX+','+event.screenY)">`,
      ),
  });
  let view;
  const script = watched([
    async ({ screenshot }) => {
      view = await sharp(screenshot).metadata();
      return [
        zoom(view.width - 40, view.height - 20, view.width, view.height),
        click(view.width - 10, view.height - 10),
      ];
    },
    finish(),
  ]);
  await rig.run({ goal: "Zoom.", open: page.url, display: "3840x2160" }, script);
  await page.close();

  expect(view.width).toBeLessThanOrEqual(2000);
  // Scaled down, one-pixel stripes are a flat grey.
  const { channels } = await sharp(Buffer.from(script.seen[1].results[0].image, "base64")).stats();
  expect(channels[0].stdev).toBeGreaterThan(60);
  const [x, y] = page.got("click")[0].split(",").map(Number);
  expect(Math.abs(x - ((view.width - 10) * 3840) / view.width)).toBeLessThanOrEqual(2);
  expect(Math.abs(y - ((view.height - 10) * 2160) / view.height)).toBeLessThanOrEqual(2);
});

test("a 401 fails the task at once and says why", async () => {
  const { status } = await office.rig.run({ goal: "Anything." }, () => httpError(401));
  expect(status).toMatchObject({ state: "failed", reason: expect.stringContaining("ANTHROPIC_API_KEY") });
  expect(office.rig.model.requests).toHaveLength(1);
});

test("a task whose key stops working after a reply waits for a person, and then goes on", async () => {
  const answers = [screenshot(), httpError(401), httpError(403), finish()];
  const { task, status } = await office.rig.run({ goal: "Anything." }, () => answers.shift()!);
  expect(status.pending).toMatchObject({ kind: "limit", text: expect.stringContaining("ANTHROPIC_API_KEY") });
  await task.approve("r1");
  await eventually(() => task.approve("r2"));
  expect(await task.wait()).toMatchObject({ state: "succeeded", turns: 2, sessions: 1 });
});

test("a task that is cancelled in mid-batch runs no more of it, returns its files and leaves no sandbox", async () => {
  const { rig, pad } = office;
  const hold = { action: "hold_key", text: "shift", duration: 300 };
  const script = watched([[bash("echo so far > notes.txt"), hold, type("never")]]);
  const task = await rig.start({ goal: "Wait.", open: pad.url, tools: ["bash"] }, script);
  await eventually(() => expect(pad.got("keydown")).toEqual(["Shift"]));
  await task.cancel();

  expect(await task.wait()).toMatchObject({ state: "cancelled", files: ["notes.txt"] });
  expect(pad.text()).toBe("");
  expect((await eventsOf(task, "results"))[0].results[0].failed).toBe(false);
  expect(await rig.worker.host.list()).toEqual([]);
  await expect(task.tell("Hello")).rejects.toThrow("was cancelled");
});

test("an id never starts a second task, even after Temporal has forgotten the first", async () => {
  const { rig } = office;
  const { task } = await rig.run({ goal: "Once." }, () => finish("First."));
  await rig.temporal.workflow.getHandle(task.id).result();
  await eventually(async () =>
    expect((await rig.deskhand.list({ state: "succeeded", limit: 1000 })).tasks).toContainEqual(
      expect.objectContaining({ id: task.id, goal: "Once." }),
    ),
  );
  await rig.temporal.workflowService.deleteWorkflowExecution({
    namespace: "default",
    workflowExecution: { workflowId: task.id },
  });

  const again = await rig.run({ goal: "Twice." }, () => finish("Second."), { id: task.id });
  expect(again.status).toMatchObject({ state: "succeeded", summary: "First." });
  expect(rig.model.requests).toEqual([]);
  await expect(rig.deskhand.task("no-such-task").status()).rejects.toThrow("There is no task no-such-task");
});
