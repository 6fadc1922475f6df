import { readFileSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { bash, click, colourAt, type Desk, eventually, key, open, openDesk, type } from "./desk.js";

let desk: Desk;
beforeAll(async () => {
  desk = await openDesk();
  desk.site.route("/after", (_request, response, url) => {
    if (url.searchParams.has("no-store")) response.setHeader("cache-control", "no-store");
    if (url.searchParams.has("stream")) response.writeHead(200).write("first");
    setTimeout(() => response.end("done"), Number(url.searchParams.get("ms")));
  });
  desk.site.route("/unread", (_request, response) =>
    response.writeHead(200, { "cache-control": "no-store" }).end("ok"),
  );
});
afterAll(() => desk.close());

const GREEN = "#00ff00";
const SPINNER = `<div id=spinner style="margin:50px;width:40px;height:40px;border:6px solid #ccc;border-top-color:#00f;
  border-radius:50%;animation:spin 1s linear infinite"></div><style>@keyframes spin { to { rotate: 360deg } }</style>`;

/** A page that runs `script` on a click. Calling `done()` turns it green. */
const onClick = (script: string, rest = "") =>
  `${rest}<script>const done = () => (document.body.style.background = "${GREEN}"); onclick = async () => { ${script} }</script>`;

async function afterClick() {
  await desk.act(click([900, 600]));
  const frame = await desk.look();
  return { settled: frame.settled, colour: colourAt(frame, [1000, 700]) };
}
const FRESH = { settled: true, colour: GREEN };

test.each(["http", "https"])(
  "a slow fetch over %s that shows no sign of loading is waited for",
  async (scheme) => {
    await desk.show(onClick(`await fetch("/after?ms=900"); done()`), scheme);
    expect(await afterClick()).toEqual(FRESH);
  },
);

test.each([
  ["a slow body after quick headers", `await (await fetch("/after?ms=700&stream")).text(); done()`],
  ["a chain of requests", `for (const n of [1, 2, 3]) await fetch("/after?ms=350&" + n); done()`],
  ["a timer", "setTimeout(done, 600)"],
  ["a request after a pause in typing", `setTimeout(() => fetch("/after?ms=300").then(done), 400)`],
  [
    "a slow body that may not be stored",
    `await (await fetch("/after?ms=700&stream&no-store")).text(); done()`,
  ],
  ["a computation that draws nothing", "for (const end = Date.now() + 700; Date.now() < end; ); done()"],
  ["a request whose answer the page never reads", `await fetch("/unread"); done()`],
])("the screenshot shows the result of %s", async (_name, script) => {
  await desk.show(onClick(script), "https");
  expect(await afterClick()).toEqual(FRESH);
});

test("the timers with which keys are paced do not count as the page's pending work", async () => {
  const page = await desk.show(`<input autofocus onkeydown="new MessageChannel().port2.postMessage(0)">`);
  await desk.act(type("a"));
  // A second is the most that it reports, as when no work was ever pending.
  expect(await page.evaluate(`window[Symbol.for("deskhand.pendingWork")]()`)).toBe(1000);
  expect(await page.evaluate(`document.querySelector("input").value`)).toBe("a");
});

test("a WebSocket's reply is waited for, and a socket that never replies lets the screen settle", async () => {
  const sockets = `<script>const [app, stats] = [1, 2].map(() => new WebSocket("wss://" + location.host))</script>`;
  const page = await desk.show(
    onClick(`app.onmessage = done; app.send(600); stats.send("click")`, sockets),
    "https",
  );
  await eventually(async () =>
    expect(await page.evaluate("[app.readyState, stats.readyState]")).toEqual([1, 1]),
  );
  expect(await afterClick()).toEqual(FRESH);
});

test("a slow request of a frame from another site is waited for", async () => {
  const frame = desk.site.page(onClick(`await fetch("/after?ms=700"); done()`));
  await desk.show(`<iframe src="${frame.url}" style="width:100vw;height:99vh;border:0"></iframe>`);
  expect(await afterClick()).toEqual(FRESH);
});

test("a blinking caret does not keep the screen from settling", async () => {
  const caret = `<div id=caret style="margin:50px;width:2px;height:20px;background:#000"></div>
    <script>setInterval(() => (caret.style.opacity ^= 1), 50)</script>`;
  await desk.show(onClick("done()", caret));
  expect(await afterClick()).toEqual(FRESH);
});

test("beside an endless spinner the screen settles, and a slow fetch is still waited for", async () => {
  await desk.show(onClick(`await fetch("/after?ms=700"); done()`, SPINNER));
  expect(await afterClick()).toEqual(FRESH);
});

test("a spinner that a click brings up is waited out", async () => {
  const script = `document.body.innerHTML = ${JSON.stringify(SPINNER)}; setTimeout(() => { spinner.remove(); done() }, 900)`;
  await desk.show(onClick(script));
  expect(await afterClick()).toEqual(FRESH);
});

test("a long poll that is renewed for ever does not keep the screen from settling", async () => {
  await desk.show(
    onClick("done()", `<script>(async () => { for (;;) await fetch("/after?ms=500") })()</script>`),
    "https",
  );
  expect(await afterClick()).toEqual(FRESH);
});

test("a request that the guard holds is not waited for, and what follows its answer is", async () => {
  const held = new Promise<ServerResponse>((resolve) =>
    desk.site.route("/held", (_request, response) => resolve(response)),
  );
  const page = await desk.show(onClick(`await fetch("/held"); await fetch("/after?ms=700"); done()`));
  await desk.act(click([900, 600]));
  const response = await held;
  await page.evaluate("0");
  await desk.call("disregardRequests", null);
  expect((await desk.look()).settled).toBe(true);
  response.end();
  await eventually(() => expect(desk.site.seen).toContain(`${page.url}after?ms=700`));
  expect(colourAt(await desk.look(), [1000, 700])).toBe(GREEN);
});

test("while a request is held the browser draws only for a viewer or a call, and the page goes on running", async () => {
  const isPaused = () => {
    const { pid } = desk.processes().find(({ command }) => command.includes("--type=gpu-process"))!;
    return readFileSync(`/proc/${pid}/stat`, "utf8").includes(") T ");
  };
  const held = new Promise<ServerResponse>((resolve) =>
    desk.site.route("/held", (_request, response) => resolve(response)),
  );
  const page = await desk.show(onClick(`await fetch("/held"); document.body.style.background = "#0000ff"`));
  await desk.act(click([900, 600]));
  const response = await held;
  await page.evaluate("0");
  await desk.call("disregardRequests", null);
  await eventually(() => expect(isPaused()).toBe(true));

  const viewer = connect(join(desk.folder.run, "vnc.sock"));
  await eventually(() => expect(isPaused()).toBe(false));
  viewer.destroy();
  await eventually(() => expect(isPaused()).toBe(true));

  expect(await page.evaluate("done(), document.visibilityState")).toBe("visible");
  expect(colourAt(await desk.look(), [1000, 700])).toBe(GREEN);
  await eventually(() => expect(isPaused()).toBe(true));

  response.end();
  await eventually(() => expect(isPaused()).toBe(false));
  expect(colourAt(await desk.look(), [1000, 700])).toBe("#0000ff");
});

test("a page that is still loading at the cap gives a frame that is marked as still changing", async () => {
  await desk.show(
    onClick(`done(); setInterval(() => fetch("/after?ms=1500"), 500); fetch("/after?ms=1500")`),
    "https",
  );
  expect(await afterClick()).toEqual({ settled: false, colour: GREEN });
  expect((await desk.look()).settled).toBe(true);
});

test("a video gives a current frame that is marked as still changing", async () => {
  const video = `<canvas id=film width=600 height=400></canvas><script>
    const pen = film.getContext("2d");
    (function draw(time) { pen.fillStyle = "hsl(" + time / 3 + " 90% 50%)"; pen.fillRect(0, 0, 600, 400); requestAnimationFrame(draw) })(0)</script>`;
  await desk.show(onClick("done()", video));
  expect(await afterClick()).toEqual({ settled: false, colour: GREEN });
});

test("a page that never stops computing gives a frame at the cap, marked as still changing", async () => {
  await desk.show(onClick(`done(); new Worker(URL.createObjectURL(new Blob(["for (;;);"])))`));
  expect(await afterClick()).toEqual({ settled: false, colour: GREEN });
  await desk.show("");
});

test("a busy job of the shell does not keep the screen from settling", async () => {
  await desk.show(onClick("done()"));
  await desk.act(bash("while :; do :; done &"));
  expect(await afterClick().finally(() => desk.act({ action: "bash_restart" }))).toEqual(FRESH);
});

test("the first screenshot of a starting app, and of its dialog, is the final one", async () => {
  const differences = (a, b) =>
    a.pixels.reduce((count, value, index) => count + Number(value !== b.pixels[index]), 0);
  for (const actions of [[open("calc")], [type("12\n"), key("ctrl+1")], [key("Return")]]) {
    await desk.act(...actions);
    let first = await desk.look();
    // On a crowded machine the app may outlast the cap, and the frame then says so.
    while (!first.settled) first = await desk.look();
    await desk.act({ action: "wait", duration: 1 });
    expect(differences(first, await desk.look())).toBe(0);
  }
});
