import { once } from "node:events";
import { readFileSync, symlinkSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import { bash, click, colourAt, type Desk, eventually, key, open, openDesk } from "./desk.js";

let desk: Desk;
beforeAll(async () => {
  desk = await openDesk({ files: { "--help": "text", "$(touch x) 测.txt": "Invoice" } });
});
afterAll(() => desk.close());

test("an idle desktop takes at most 150 MB", async () => {
  await desk.look();
  const kilobytes = desk
    .processes()
    .map(({ pid }) => Number(/Pss:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))![1]));
  expect(kilobytes.reduce((sum, size) => sum + size) / 1024).toBeLessThan(150);
});

test("the empty desktop has no menu or shortcut that starts a program", async () => {
  const [before, processes] = [await desk.look(), desk.processes()];
  for (const action of ["right_click", "middle_click"]) {
    await desk.act({ action, coordinate: [300, 300] });
    expect(Buffer.compare((await desk.look()).pixels, before.pixels)).toBe(0);
  }
  await desk.act(...["super+e", "ctrl+alt+t", "alt+F2", "Print"].map((chord) => key(chord)));
  await desk.look();
  expect(desk.processes()).toEqual(processes);
});

test("the screen is served over VNC on a socket, however many viewers left before their handshake", async () => {
  for (let count = 0; count < 6; count++) {
    const early = connect(join(desk.folder.run, "vnc.sock"));
    expect(String((await once(early, "data"))[0])).toBe("RFB 003.008\n");
    early.destroy();
  }
  const viewer = connect(join(desk.folder.run, "vnc.sock"));
  const exchange = async (bytes) => {
    viewer.write(Buffer.from(bytes));
    return (await once(viewer, "data"))[0];
  };
  await once(viewer, "data");
  await exchange("RFB 003.008\n");
  await exchange([1]);
  const greeting = await exchange([1]);
  viewer.destroy();
  expect([greeting.readUInt16BE(0), greeting.readUInt16BE(2)]).toEqual([1280, 800]);
});

test.each([
  ["xterm", /no file xterm.*browser, calc, writer, editor/],
  ["javascript:alert(1)", /no file/],
  ["file:///etc/passwd", /no file/],
  ["--version", /no file/],
  [".", /no file/],
  ["a\0b", /no file/],
  ["/etc/passwd", /outside \/home\/agent\/work/],
  ["../.cache", /outside/],
])("open refuses %j", async (target, reason) => {
  expect(await desk.call("perform", open(target))).toEqual({
    failed: true,
    text: expect.stringMatching(reason),
  });
});

test("neither open nor the editor tool follows a link out of ~/work", async () => {
  symlinkSync("/etc", join(desk.work, "link"));
  const refused = { failed: true, text: expect.stringContaining("outside") };
  expect(await desk.call("perform", open("link/passwd"))).toEqual(refused);
  expect(
    await desk.call("perform", { action: "edit", edit: { command: "view", path: "link/passwd" } }),
  ).toEqual(refused);
});

test("the editor tool and the shell share ~/work, and the shell reaches the web through the proxy", async () => {
  await desk.act({
    action: "edit",
    edit: { command: "create", path: "~/work/new/a.txt", file_text: "hello" },
  });
  expect(await desk.act(bash("cat new/a.txt"))).toBe("hello");
  desk.site.route("/hello", "Hello from the web");
  const get = `exec 3<>/dev/tcp/127.0.0.1/\${https_proxy##*:}; printf 'GET http://a.test/hello HTTP/1.0\\r\\nHost: a.test\\r\\n\\r\\n' >&3; cat <&3`;
  expect(await desk.act(bash(get))).toContain("Hello from the web");
});

test("open shows each file in its app, takes a name as a name, and returns to an app that is open", async () => {
  await desk.act(
    bash(
      'for type in pdf docx; do soffice --headless --convert-to $type --outdir out *.txt; done; cd out; for f in *; do mv "$f" "a.${f##*.}"; done',
    ),
  );
  const cases = [
    ["--help", "editor", "--help"],
    ["~/work/$(touch x) 测.txt", "editor", "$(touch x) 测.txt"],
    ["out/a.docx", "writer", "a.docx"],
    ["calc", "calc", "Untitled"],
    ["/home/agent/work/out/a.docx", "writer", "a.docx"],
    ["editor", "editor", "测.txt"],
    ["out/a.pdf", "browser", "Chromium"],
  ];
  for (const [target, app, title] of cases) {
    await desk.act(open(target!));
    expect((await desk.call("focus", { field: false })).window).toEqual({
      app,
      title: expect.stringContaining(title!),
    });
  }
  await eventually(async () => expect((await desk.look()).window.title).toBe("a.pdf - Chromium"));
});

test("a 3840x2160 display gives native pixels and takes a click in its last corner", async () => {
  const large = await openDesk({ display: { width: 3840, height: 2160 } });
  try {
    const page = await large.show(`<div onclick="this.style.background = '#00ff00'"
      style="position:fixed;right:0;bottom:0;width:4px;height:4px;background:#123456"></div>`);
    const frame = await large.look();
    expect([colourAt(frame, [3836, 2156]), colourAt(frame, [3835, 2156])]).toEqual(["#123456", "#ffffff"]);
    await large.act(click(await page.at("div")));
    expect(colourAt(await large.look(), [3839, 2159])).toBe("#00ff00");
  } finally {
    await large.close();
  }
});

test("the sandbox ends when its X server dies, and a running action fails", async () => {
  const holding = desk.call("perform", { action: "hold_key", text: "shift", duration: 300 });
  process.kill(desk.processes().find(({ command }) => command.startsWith("Xvnc"))!.pid, "SIGKILL");
  await expect(holding).rejects.toThrow(/hang up|ECONNRESET|EPIPE|ECONNREFUSED/);
  await eventually(async () => expect(await desk.isRunning()).toBe(false));
});
