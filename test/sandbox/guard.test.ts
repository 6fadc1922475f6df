import { once } from "node:events";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { fileNameFor } from "../../sandbox/disk.js";
import { GUARD_SOCKET } from "../../sandbox/guard/protocol.js";
import { livePid } from "../../sandbox/processes.js";
import { type Outcome, SandboxLost } from "../../sandbox/sandbox.js";
import { bootId } from "../../settings/processes.js";
import { tempFolder } from "../support/services.js";
import {
  bash,
  createRig,
  type Desk,
  eventually,
  key,
  open,
  runWorker,
  type Site,
  startSite,
  type,
} from "./rig.js";

const ownPorts: number[] = [];
const rig = createRig({ ownPorts: () => ownPorts });
let site: Site;
beforeAll(async () => {
  process.env.ANTHROPIC_API_KEY = "marked-key";
  site = await startSite();
});
afterAll(async () => {
  await rig.closeAll();
  site.close();
});

const frameOf = (outcome: Outcome) => (outcome.kind === "done" ? outcome.frame : undefined);

/** Counts its runs in a file, and ends only once the test has made the file `NAME.go`. */
const gated = (name: string) =>
  bash(`echo ran >> ${name}; until [ -e ${name}.go ]; do sleep 0.01; done; echo ended`);

describe("a call", () => {
  let desk: Desk;
  const begun = (name: string) => eventually(() => desk.read(name));
  const letGo = (name: string) => writeFileSync(join(desk.folder.work, `${name}.go`), "");
  beforeAll(async () => {
    desk = await rig.start("calls");
  });

  test("runs once, for a caller that hangs up, one that joins it, and one that comes after a restart", async () => {
    const call = { key: "once", epoch: 0, action: gated("once") };
    const hangUp = new AbortController();
    const first = desk.sandbox.run(call, hangUp.signal);
    await begun("once");
    hangUp.abort();
    await expect(first).rejects.toThrow(/abort/);

    const joined = desk.sandbox.run(call);
    letGo("once");
    const outcome = await joined;
    expect(outcome).toMatchObject({ kind: "done", failed: false, text: expect.stringContaining("ended") });
    desk.killGuard();
    expect(await desk.sandbox.run(call)).toEqual(outcome);
    expect(desk.read("once")).toBe("ran\n");
  });

  test("goes on when its worker is killed, and the next worker gets its result", async () => {
    const call = { key: "orphan", epoch: 0, action: gated("orphan") };
    const worker = runWorker(rig.home, `await host.get("calls").run(${JSON.stringify(call)});`);
    await begun("orphan");
    worker.kill("SIGKILL");
    await once(worker, "exit");
    letGo("orphan");
    expect(await desk.sandbox.run(call)).toMatchObject({
      kind: "done",
      text: expect.stringContaining("ended"),
    });
    expect(desk.read("orphan")).toBe("ran\n");
  });

  test("is in doubt, and never runs again, when the guard is killed in the middle of it", async () => {
    const call = desk.run(gated("doubt"), "doubt");
    await begun("doubt");
    desk.killGuard();
    expect(await call).toEqual({ kind: "in_doubt" });
    expect(await desk.run(gated("doubt"), "doubt")).toEqual({ kind: "in_doubt" });
    expect(await desk.act(bash("cat doubt"))).toMatch(/^ran\s*$/);
  });

  test("that only looks runs again when the guard is killed in the middle of it", async () => {
    const call = desk.run({ action: "wait", duration: 0.3 }, "wait");
    await eventually(async () => expect(await desk.sandbox.hasBegun("wait")).toBe(true));
    desk.killGuard();
    expect(await call).toMatchObject({ kind: "done", failed: false });
  });

  test("finds one guard, without the worker's environment, however many callers meet a dead one", async () => {
    desk.killGuard();
    await Promise.all(Array.from({ length: 5 }, () => rig.host.get("calls").traffic()));
    const guards = desk.processes().filter(({ command }) => command.includes("guard.mjs"));
    expect(guards).toHaveLength(1);
    expect(readFileSync(`/proc/${guards[0]!.pid}/environ`, "utf8")).not.toContain("marked-key");
  });

  test("gets its own frame again while it is recent, and a new look after that", async () => {
    const shot = async (name: string) => frameOf(await desk.run({ action: "screenshot" }, name))?.window.app;
    expect(await shot("before")).toBe("");
    expect(frameOf(await desk.run(open("editor")))?.window.app).toBe("editor");
    expect(await shot("before")).toBe("");
    await shot("later");
    expect(await shot("before")).toBe("editor");
  });

  test("has no frame when it fails", async () => {
    expect(await desk.run(open("missing.xlsx"))).toEqual({
      kind: "done",
      failed: true,
      text: expect.any(String),
    });
  });

  test("of a lower epoch is halted, also when queued or after a restart, and runs under the new one", async () => {
    const running = desk.run(gated("running"), "running");
    await begun("running");
    const queued = desk.run(bash("echo ran >> late"), "late");
    await desk.sandbox.halt(2);
    await desk.sandbox.halt(1);
    letGo("running");
    expect([(await running).kind, (await queued).kind]).toEqual(["done", "halted"]);

    desk.killGuard();
    expect(await desk.run(bash("echo ran >> late"), "late", 1)).toEqual({ kind: "halted" });
    expect(await desk.sandbox.hasBegun("late")).toBe(false);
    expect(await desk.run(gated("running"), "running", 0)).toEqual(await running);
    await desk.run(bash("echo ran >> late"), "late", 2);
    expect(desk.read("late")).toBe("ran\n");
  });
});

describe("in the browser", () => {
  let desk: Desk;
  const holdShift = { action: "hold_key", text: "shift", duration: 300 } as const;
  const shift = (state: string) => eventually(() => expect(site.events.at(-1)).toBe(state));
  beforeAll(async () => {
    desk = await rig.start("browser", { allow: [site.host], hold: "writes" });
    await desk.act(open(site.url));
    await desk.untilTitle(/^Login/);
  });

  test("no key stays down when the guard is killed", async () => {
    const call = desk.run(holdShift);
    await shift("keydown");
    desk.killGuard();
    expect(await call).toEqual({ kind: "in_doubt" });
    site.events.length = 0;
    await desk.act(type("lower"));
    await desk.untilTitle(/^Login lower/);
  });

  test("a halt cuts a held key short and lets go of it", async () => {
    const call = desk.run(holdShift);
    await shift("keydown");
    await desk.sandbox.halt(1);
    expect(await call).toMatchObject({ kind: "done", text: expect.stringContaining("cut short") });
    await shift("keyup");
  });

  test("a held request blocks calls but not a settled look, until it is decided", async () => {
    await desk.run(key("Return"), "submit", 1);
    const held = await eventually(async () => {
      const { held } = await desk.sandbox.traffic();
      expect(held).toHaveLength(1);
      return held[0]!;
    });
    await eventually(async () => expect((await desk.sandbox.look("settled")).settled).toBe(true));
    expect(await desk.run(key("Tab"), "after", 1)).toEqual({ kind: "blocked" });
    expect(site.posts).toEqual([]);

    expect(await desk.sandbox.decide(held.id, true)).toEqual({ fate: "answered", status: 200 });
    expect(site.posts).toMatchObject([{ user: "lower" }]);
    expect(await desk.run(key("Tab"), "after", 1)).toMatchObject({ kind: "done" });
  });

  test("a port that the stack has moved to is refused from the next renewal", async () => {
    expect(await desk.sandbox.fetch(`${site.url}/who`)).toMatchObject({ status: 200 });
    ownPorts.push(site.port);
    await desk.sandbox.renew({ actMs: 0, liveMs: 0 });
    await desk.sandbox.fetch(`${site.url}/who`).catch(() => {});
    expect((await desk.sandbox.traffic()).refused).toMatchObject([{ host: site.host, allow: [] }]);
  });
});

test("no call begins once the lease to act is over, and a renewal never shortens a lease", async () => {
  const desk = await rig.start("lease");
  writeFileSync(
    desk.folder.lease,
    JSON.stringify({ actUntil: Date.now() - 1, liveUntil: Date.now() + 120_000 }),
  );
  await expect(desk.run(bash("echo ran >> a"), "a")).rejects.toThrow("lease to act");
  expect(await desk.sandbox.hasBegun("a")).toBe(false);

  await desk.sandbox.renew({ actMs: 120_000, liveMs: 40 * 24 * 3600_000 });
  await desk.sandbox.renew({ actMs: 0, liveMs: 0 });
  await desk.run(bash("echo ran >> a"), "a");
  expect(desk.read("a")).toBe("ran\n");
});

test("a link in place of the executor's socket is not followed, and the desktop is ended", async () => {
  const desk = await rig.start("link");
  let connections = 0;
  const decoy = join(tempFolder(), "decoy.sock");
  const server = createServer((socket) => {
    connections++;
    socket.destroy();
  });
  await once(server.listen(decoy), "listening");
  await desk.run(bash(`ln -sf ${decoy} /run/desk/executor.sock`));

  await expect(desk.sandbox.look("glance")).rejects.toThrow(SandboxLost);
  expect([connections, livePid(desk.folder.desktopProcess)]).toEqual([0, undefined]);
  server.close();
});

test("a sandbox of another protocol version is lost, and its files can still be had", async () => {
  const desk = await rig.start("older");
  await desk.act(bash("touch kept"));
  renameSync(join(desk.folder.path, GUARD_SOCKET), join(desk.folder.path, "guard-0.sock"));
  const manifest = JSON.parse(readFileSync(desk.folder.manifest, "utf8"));
  writeFileSync(desk.folder.manifest, JSON.stringify({ ...manifest, version: 0 }));

  await expect(desk.sandbox.focus()).rejects.toThrow("another version");
  expect(livePid(desk.folder.desktopProcess)).toBeUndefined();
  expect((await desk.sandbox.work()).files).toMatchObject([{ path: "kept" }]);
});

test("after a power cut, a desktop's files are not taken, and a journal that is gone does not say no", async () => {
  const desk = await rig.start("cut");
  await desk.run(bash("touch torn"), "call");
  const manifest = JSON.parse(readFileSync(desk.folder.manifest, "utf8"));
  expect(manifest.boot).toBe(bootId());
  writeFileSync(desk.folder.manifest, JSON.stringify({ ...manifest, boot: "an earlier one" }));
  await expect(desk.sandbox.work()).rejects.toThrow(SandboxLost);

  writeFileSync(join(desk.folder.journal, fileNameFor("call")), Buffer.alloc(30));
  expect(await desk.run(bash("touch torn"), "call")).toEqual({ kind: "in_doubt" });
  renameSync(desk.folder.journal, join(desk.folder.path, "lost"));
  await expect(desk.sandbox.hasSent("save")).rejects.toThrow("ENOENT");
});
