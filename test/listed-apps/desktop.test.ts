import { chmodSync } from "node:fs";
import { text as textOf } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { judgeSave } from "../../rows/save.js";
import { HostBusy } from "../../sandbox/sandbox.js";
import type { PageStep } from "../../task/page-step.js";
import { fileOf } from "../batch/office.js";
import { eventually, key, open, type } from "../executor/desk.js";
import { openWith } from "./office.js";
import { PASSWORD, type Server, startServer } from "./servers.js";

type Desk = Awaited<ReturnType<typeof openWith>>;

async function using(opening: Promise<Desk>, work: (desk: Desk) => Promise<void>) {
  const desk = await opening;
  await work(desk).finally(desk.close);
}

describe("a listed program", () => {
  test("is known through its script, opens its files once, and is kept from the browser's folder", async () => {
    const script = fileOf("notes", '#!/bin/sh\nls /run/browser > listed.txt 2>&1\nsetsid mousepad "$@" &\n');
    chmodSync(script, 0o755);
    const entries = {
      notes: { command: [script], opens: [".csv"] },
      broken: { command: ["sh", "-c", "echo No licence >&2; exit 3"] },
    };
    await using(openWith(entries, { files: { "a.CSV": "" } }), async ({ act, run, sandbox }) => {
      await act(open("a.CSV"), open("editor"), open("a.CSV"));
      expect((await sandbox.focus()).window).toMatchObject({
        app: "notes",
        title: expect.stringContaining("a.CSV"),
      });
      expect((await sandbox.tidy([])).map(({ app }) => app).sort()).toEqual(["editor", "notes"]);
      const listing = (await sandbox.work()).files.find(({ path }) => path === "listed.txt");
      expect(await textOf(listing!.read())).toContain("Permission denied");
      expect((await run(open("broken"))).text).toBe("broken ended with status 3. No licence");
    });
  });

  test("that is not installed is named before a desktop starts", async () => {
    await expect(openWith({ erp: { command: ["no-such-erp"] } })).rejects.toThrow(
      "has no program no-such-erp",
    );
  });
});

describe.each(["rdp", "vnc"] as const)("a desktop over %s with a German keyboard", (kind) => {
  let server: Server;
  let desk: Desk;
  beforeAll(async () => {
    server = await startServer(kind, "mousepad note.txt", { "note.txt": "" });
    desk = await openWith({ erp: server.entry });
  });
  afterAll(async () => {
    await desk.close();
    server.close();
  });

  const step = async (step: PageStep) => (await desk.run({ action: "step", step, key: [] })).report;
  const expectSaved = (text: string) =>
    eventually(async () => {
      await desk.act(key("ctrl+s"));
      expect(server.read("note.txt")).toBe(text);
    });

  test("gets text exactly, and gives it back through the clipboard", async () => {
    const text = "Toner für Büro\tLazy-12/3 @{[\\]}~`^\nß € Łódź 日本";
    await desk.act(open("erp"), key("y"), type(text));
    // A key goes to an RDP server as its place on the keyboard.
    const first = kind === "rdp" ? "z" : "y";
    await expectSaved(first + text);
    await eventually(async () =>
      expect(await desk.act(key("ctrl+a"), key("ctrl+c"))).toContain(first + text),
    );
    // What was pasted does not stay on the clipboard, where a secret could be pasted again.
    await desk.act(key("Delete"), type("Büro"), key("ctrl+a"), key("ctrl+c"), key("End"));
    await desk.act(type(" Geheimnis ä "), key("ctrl+v"));
    await expectSaved("Büro Geheimnis ä Büro");
    expect(await desk.run(key("ü"))).toMatchObject({
      failed: true,
      text: expect.stringContaining("Use type"),
    });
  });

  test("is one task's at a time, which can neither type its password nor browse to its host", async () => {
    await expect(desk.host.open("second", desk.setup, [])).rejects.toThrow(HostBusy);
    expect((await desk.run(type("{{secret:remote}}"))).text).toContain('there is no secret "remote"');
    const before = server.link.connections;
    expect(await desk.sandbox.fetch(`http://127.0.0.1:${server.link.port}/`)).toMatchObject({ status: 403 });
    expect(server.link.connections).toBe(before);
  });

  test("refuses input after a cut, also where another window lies below, until it is opened again", async () => {
    await desk.act(open("editor"), open("erp"));
    server.link.cut();
    await eventually(async () => expect((await desk.sandbox.focus()).window.app).toBe("editor"));
    expect(await desk.run(type("lost"))).toMatchObject({
      failed: true,
      text: expect.stringContaining("was cut"),
    });
    expect(await step({ do: "press", key: "ctrl+s", saves: true })).toMatchObject({
      obstacle: { cause: "disconnected" },
    });
    await desk.act(open("erp"), key("ctrl+a"), key("1"));
    await expectSaved("1");
  });

  if (kind === "rdp") {
    test("notices a frozen connection, and does not report a save over it as answered", async () => {
      await desk.act(key("2"), { action: "screenshot" });
      server.link.freeze();
      // After a silence, the freeze is found before the keys are pressed.
      const { obstacle } = await step({ do: "press", key: "ctrl+s", saves: true });
      const { answer } = await step({ do: "answer", signIn: [] });
      expect(["disconnected", "unanswered"]).toContain(obstacle?.cause ?? judgeSave(answer).fate);
      expect((await desk.run(key("3"))).text).toContain("froze");
      expect(server.read("note.txt")).toBe("1");
    });
  }

  test("does not try again after a wrong password or certificate", async () => {
    const entry = kind === "rdp" ? { ...server.entry, fingerprint: "ab".repeat(32) } : server.entry;
    const password = kind === "rdp" ? PASSWORD : "wrong";
    await using(openWith({ erp: entry }, { password }), async ({ run }) => {
      const why = kind === "rdp" ? "does not have the fingerprint" : "refused the password";
      expect((await run(open("erp"))).text).toContain(why);
      const before = server.link.connections;
      expect((await run(open("erp"))).text).toContain(why);
      expect(server.link.connections).toBe(before);
    });
  });
});
