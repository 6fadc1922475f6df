import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { tempFolder } from "../support/services.js";
import { bash, click, colourAt, type Desk, eventually, key, open, openDesk, type } from "./desk.js";

function serveCookies({ site }: Desk) {
  const cookies = ["session=1; HttpOnly; SameSite=Strict", "lasting=2; Max-Age=9999"];
  site.route("/login", (_request, response) =>
    response.writeHead(200, { "set-cookie": cookies }).end("Hello"),
  );
  site.route("/whoami", (request, response) => response.end(request.headers.cookie ?? "nobody"));
}
const whoAmI = async (desk: Desk) => (await desk.call("fetch", { url: "https://erp.test/whoami" })).body;

describe("one browser", () => {
  let desk: Desk;
  beforeAll(async () => {
    desk = await openDesk({ files: { "green #1.html": `<body bgcolor="#00ff00">` } });
    serveCookies(desk);
  });
  afterAll(() => desk.close());
  const fetch = (url: string) => desk.call("fetch", { url });

  test("fetch works before the browser is open, and takes the keyboard from no app", async () => {
    await desk.act(open("editor"));
    expect(await fetch("https://erp.test/whoami")).toEqual({
      status: 200,
      url: "https://erp.test/whoami",
      body: "nobody",
    });
    expect((await desk.look()).window.app).toBe("editor");
    await desk.act(key("ctrl+q"));
  });

  test("fetch sends the browser's cookies to their own host only, follows redirects and leaves the screen alone", async () => {
    desk.site.route("/go", (_request, response, url) =>
      response.writeHead(302, { location: url.search.slice(1) }).end(),
    );
    await desk.act(open("https://erp.test/login"));
    const { window } = await desk.look();
    expect(await fetch("https://erp.test/go?/whoami")).toEqual({
      status: 200,
      url: "https://erp.test/whoami",
      body: "session=1; lasting=2",
    });
    expect((await fetch("https://erp.test/go?https://other.test/whoami")).body).toBe("nobody");
    expect((await desk.look()).window).toEqual(window);
  });

  test.each([
    ["an error page", 404, {}, "gone", "gone"],
    ["no content", 204, {}, "", ""],
    ["a demand for a password", 401, { "www-authenticate": "Basic" }, "who?", "who?"],
    ["an attachment", 200, { "content-disposition": "attachment; filename=a.csv" }, "a,b", "a,b"],
    [
      "Latin-1",
      200,
      { "content-type": "text/plain; charset=iso-8859-1" },
      Buffer.from("Spaß", "latin1"),
      "Spaß",
    ],
    ["3 MB of text", 200, { "content-type": "application/json" }, "测".repeat(1e6), "测".repeat(1e6)],
  ])("fetch returns %s as it is, and saves nothing", async (_name, status, headers, sent, body) => {
    desk.site.route("/answer", (_request, response) => response.writeHead(status, headers).end(sent));
    expect(await fetch("http://erp.test/answer")).toEqual({ status, body, url: "http://erp.test/answer" });
    expect(readdirSync(desk.work)).toEqual(["green #1.html"]);
  });

  test("fetch asks the server every time, for any type of content", async () => {
    let count = 0;
    desk.site.route("/count", (request, response) =>
      response.writeHead(200, { "cache-control": "max-age=999" }).end(`${++count} ${request.headers.accept}`),
    );
    await fetch("http://erp.test/count");
    expect((await fetch("http://erp.test/count")).body).toBe("2 */*");
  });

  test("fetch says why it has no answer", async () => {
    desk.site.route("/huge", "x".repeat(9 * 2 ** 20));
    await expect(fetch("https://refused.test:444/")).rejects.toThrow(/ERR_TUNNEL_CONNECTION_FAILED/);
    await expect(fetch("file:///etc/passwd")).rejects.toThrow(/not an http or https URL/);
    expect(await fetch("http://erp.test/huge")).toMatchObject({ tooLarge: true, body: "" });
  });

  test("a page fills the screen below the address bar, with no warning about the guard's certificate", async () => {
    const page = await desk.show("", "https");
    expect(await page.evaluate("[innerWidth, screen.height - innerHeight < 100, isSecureContext]")).toEqual([
      1280,
      true,
      true,
    ]);
  });

  test("after a login nothing covers the page: no offer to save the password, translate or fill in", async () => {
    const form = `<html lang=de><form method=post><input name=user autofocus><input name=p type=password><button></button></form>`;
    desk.site.route("/form", (request, response) =>
      response
        .writeHead(200, { "content-type": "text/html" })
        .end(`<body bgcolor="#00ff00">${request.method === "GET" ? form : "Willkommen"}`),
    );
    const isClear = (frame) =>
      [
        [60, 140],
        [1000, 140],
        [1000, 250],
        [640, 250],
      ].every((point) => colourAt(frame, point as never) === "#00ff00");
    await desk.act(open("https://erp.test/form"), type("clerk\tsesame\n"), { action: "wait", duration: 0.5 });
    expect(isClear(await desk.look())).toBe(true);
    await desk.act(open("https://erp.test/form"), type("cl"), { action: "wait", duration: 0.5 });
    expect(isClear(await desk.look())).toBe(true);
  });

  test("a slow download is whole in ~/work by the next screenshot", async () => {
    desk.site.route("/export", (_request, response) => {
      response
        .writeHead(200, {
          "content-type": "text/plain",
          "content-disposition": "attachment; filename=out.txt",
        })
        .write("first ");
      setTimeout(() => response.end("last"), 700);
    });
    const page = await desk.show("<a href=/export>Export</a>");
    await desk.act(click(await page.at("a")));
    await desk.look();
    expect(readFileSync(join(desk.work, "out.txt"), "utf8")).toBe("first last");
  });

  test("a click on a finished download opens it", async () => {
    await desk.act(click([1000, 115]));
    await eventually(async () => expect((await desk.look()).window.title).toMatch(/out.txt - Mousepad/));
  });

  test("another app can neither read nor change the browser's data", async () => {
    const preferences = "/run/browser/profile/Default/Preferences";
    await desk.act(key("ctrl+o"), type(`${preferences}\n`), key("Escape"));
    expect((await desk.look()).window.title).toMatch(/out.txt - Mousepad/);
    await desk.act(key("ctrl+q"));

    const ways = `ls /run/browser; cat ${preferences} /proc/$$/root${preferences}; mv ${preferences} /tmp; : > ${preferences}`;
    const said = await desk.act(bash(`/opt/deskhand/settings/bin/confined sh -c "${ways}"`));
    expect(said.match(/Permission denied/g)).toHaveLength(5);
  });

  test("a name, then Return, confirms the browser's dialogs to upload a file and to save a PDF", async () => {
    const page = await desk.show("<input id=file type=file autofocus>");
    await desk.act(key("space"), type("/home/agent/work/out.txt"), key("Return"));
    await eventually(async () => expect(await page.evaluate("file.files[0]?.name")).toBe("out.txt"));
    await desk.act(key("ctrl+p"));
    await eventually(async () => {
      if ((await desk.look()).window.title !== "Save File") await desk.act(key("Return"));
      expect((await desk.look()).window.title).toBe("Save File");
    });
    await desk.act(type("printed\n"));
    await eventually(() => expect(readFileSync(join(desk.work, "printed.pdf"), "latin1")).toMatch(/^%PDF/));
  });

  test.each([
    [
      "several files",
      "multiple",
      [click([500, 102]), click([500, 127], "shift"), key("alt+o")],
      ["green #1.html", "out.txt"],
    ],
    [
      "a folder",
      "webkitdirectory",
      [type("/home/agent/work/scans/"), key("Delete"), click([1150, 770]), click([800, 218])],
      ["scans/may/1.txt"],
    ],
  ])(
    "%s can be uploaded through a frame's input that is in no document",
    async (_name, attribute, choice, names) => {
      if (attribute !== "multiple") await desk.act(bash("mkdir -p scans/may; echo 1 > scans/may/1.txt"));
      desk.site.route(
        "/frame",
        `<body style="height:99vh" onclick="
      Object.assign(document.createElement('input'), { type: 'file', ${attribute}: true, onchange: ({ target }) =>
        parent.postMessage([...target.files].map((file) => file.webkitRelativePath || file.name), '*') }).click()">`,
      );
      const page = await desk.show(
        `<body onmessage="window.names = event.data"><iframe src=https://other.test/frame></iframe>`,
        "https",
      );
      await desk.act(click(await page.at("iframe")), ...choice);
      await eventually(async () => expect(await page.evaluate("window.names")).toEqual(names));
    },
  );

  test("in the upload dialog a double click enters a folder, and it or Return chooses a file", async () => {
    const page = await desk.show("<input id=file type=file autofocus>");
    const row = (at: number): [number, number] => [500, 102 + 25 * at];
    const twice = (at: number) => ({ action: "double_click", coordinate: row(at) });
    async function showWork() {
      await desk.act(key("space"));
      await desk.look();
      await desk.act(click([140, 115]));
    }
    const chosen = () => page.evaluate("file.files[0]?.name");

    await showWork();
    await desk.act(click(row(1)), key("Return"));
    await eventually(async () => expect(await chosen()).toBe("out.txt"));
    await showWork();
    await expect(desk.act(click(row(3)), key("Return"))).rejects.toThrow("Double-click the folder");
    await desk.act(twice(3), twice(0), twice(0));
    await eventually(async () => expect(await chosen()).toBe("1.txt"));
  });

  test("no file can be dragged out of the browser's dialog", async () => {
    await desk.show("<title>Behind</title>");
    await desk.act(key("ctrl+o"), {
      action: "left_click_drag",
      start_coordinate: [400, 102],
      coordinate: [30, 500],
    });
    await desk.act(key("Escape"));
    expect((await desk.look()).window.title).toBe("Behind - Chromium");
  });

  test("a page gets no file from outside ~/work, and no dialog of its own", async () => {
    const page = await desk.show("<input id=file type=file autofocus oncancel='window.cancelled = true'>");
    await desk.act(key("space"), type("/run/browser/profile/Default/Preferences\n"));
    expect((await desk.look()).window.title).toBe("about:blank - Chromium");
    await desk.act(key("Return"));
    await eventually(async () =>
      expect(await page.evaluate("[window.cancelled, file.files.length, typeof showOpenFilePicker]")).toEqual(
        [true, 0, "undefined"],
      ),
    );
  });

  test.each(["http", "https"])(
    "a workbook from a plain-HTTP host arrives from an %s page",
    async (scheme) => {
      desk.site.route(`/${scheme}.xlsx`, (_request, response) =>
        response.writeHead(200, { "content-type": "application/octet-stream" }).end("book"),
      );
      const page = await desk.show(`<a href=http://files.test/${scheme}.xlsx>Export</a>`, scheme);
      await desk.act(click(await page.at("a")));
      await eventually(() => expect(readFileSync(join(desk.work, `${scheme}.xlsx`), "utf8")).toBe("book"));
    },
  );

  test("ctrl+s saves the page in ~/work", async () => {
    desk.site.route("/receipt", "<p>Receipt 17");
    await desk.act(open("https://erp.test/receipt"), key("ctrl+s"), type("kept\n"));
    await eventually(() =>
      expect(readFileSync(join(desk.work, "kept.html"), "utf8")).toContain("Receipt 17"),
    );
  });

  test("files are shown from ~/work and from nowhere else", async () => {
    await desk.act(open("green #1.html"));
    expect(colourAt(await desk.look(), [50, 700])).toBe("#00ff00");
    await desk.act(key("ctrl+l"), type("file:///home/agent/work/../../../run/browser/\n"));
    expect((await desk.look()).window.title).not.toContain("Index of");
    await desk.act(key("ctrl+l"), type("file:///home/agent/work/\n"));
    expect((await desk.look()).window.title).toContain("Index of");
  });

  test("neither DevTools nor a javascript: URL opens", async () => {
    const page = await desk.show("<script>ran = false</script>");
    const size = await page.evaluate("[innerWidth, innerHeight]");
    await desk.act(key("ctrl+l"), type("javascript:void(ran = true)\n"), click([600, 600]), key("F12"));
    expect((await desk.look()).window.title).not.toContain("DevTools");
    expect(await page.evaluate("[ran, innerWidth, innerHeight]")).toEqual([false, ...size]);
    await desk.act(key("Escape"));
  });

  test("only the eight newest tabs that open made stay open", async () => {
    const alive = new Set<string>();
    desk.site.route("/tab", `<script>new EventSource("/alive")</script>`);
    desk.site.route("/alive", (_request, response, url) => {
      response.writeHead(200, { "content-type": "text/event-stream" }).write("\n");
      alive.add(url.host);
      response.on("close", () => alive.delete(url.host));
    });
    const hosts = Array.from({ length: 10 }, (_, index) => `tab${index}.test`);
    await desk.act(...hosts.map((host) => open(`http://${host}/tab`)));
    await eventually(() => expect([...alive].sort()).toEqual(hosts.slice(2)));
  });

  test("the browser opens again after its last window was closed, and after it was killed", async () => {
    await desk.act(key("ctrl+shift+w"));
    await desk.look();
    expect(await whoAmI(desk)).toBe("session=1; lasting=2");
    await desk.act(open("browser"));
    expect((await desk.look()).window.title).toBe("about:blank - Chromium");
    process.kill(
      desk.processes().find(({ command }) => command.includes("--no-startup-window"))!.pid,
      "SIGKILL",
    );
    await eventually(async () => expect((await desk.look()).window.app).toBe(""));
    expect(await (await desk.show("")).evaluate("innerWidth")).toBe(1280);
  });
});

test("a kept profile holds its cookies after SIGTERM and after a crash, and brings back no tab", async () => {
  const profile = join(tempFolder(), "profile");
  const first = await openDesk({ profile });
  try {
    serveCookies(first);
    await first.act(open("https://erp.test/login"));
    await first.look();
  } finally {
    await first.close(30_000);
  }

  // Each of these ends with SIGKILL, which leaves the profile locked for the next.
  for (let boot = 0; boot < 2; boot++) {
    const later = await openDesk({ profile });
    try {
      serveCookies(later);
      await later.act(open("browser"));
      expect((await later.look()).window.title).toBe("about:blank - Chromium");
      expect((await whoAmI(later)).split("; ").sort()).toEqual(["lasting=2", "session=1"]);
      expect(later.site.seen.join()).not.toContain("/login");
    } finally {
      await later.close();
    }
  }
});
