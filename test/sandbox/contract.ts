import { once } from "node:events";
import { existsSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text as textOf } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { runCheck } from "../../sandbox/check.js";
import { fileNameFor, readText } from "../../sandbox/disk.js";
import { sendSignal } from "../../sandbox/processes.js";
import { providerOf } from "../../sandbox/providers.js";
import { type HostOptions, SandboxLost } from "../../sandbox/sandbox.js";
import { DENIED } from "../../sandbox/seccomp.js";
import { tempFolder } from "../support/services.js";
import {
  bash,
  createRig,
  type Desk,
  eventually,
  file,
  open,
  processesIn,
  type Rig,
  runWorker,
  type Site,
  startSite,
} from "./rig.js";

/** What every provider must do. */
export function describeProvider(kind: NonNullable<HostOptions["kind"]>) {
  let rig: Rig;
  let site: Site;
  beforeAll(async () => {
    process.env.HOST_VARIABLE = "marked-value";
    site = await startSite();
    rig = createRig({ kind, home: join(tempFolder(), `a "home", with: ${"x".repeat(140)}${process.pid}`) });
  });
  afterAll(async () => {
    await rig.closeAll();
    site.close();
  });

  describe(`a desktop under ${kind}`, () => {
    let desk: Desk;
    beforeAll(async () => {
      const name = `../a name/with\0any 字 ${"y".repeat(500)}`;
      desk = await rig.start(name, { allow: [site.host] }, [file("in/a.txt", "first")]);
    });

    test("shows a page in the browser", async () => {
      await desk.act(open(site.url));
      await eventually(async () =>
        expect((await desk.sandbox.look("settled")).window.title).toMatch(/^Login/),
      );
    });

    test("opens a spreadsheet", async () => {
      expect(await desk.run(open("calc"))).toMatchObject({ frame: { width: 800, window: { app: "calc" } } });
    });

    test("can change the files that it was given, and they come back", async () => {
      await desk.act(bash("echo ' second' >> in/a.txt; echo new > in/b.txt"));
      const { files } = await desk.sandbox.work();
      const contents = await Promise.all(files.map(async (each) => [each.path, await textOf(each.read())]));
      expect(contents).toEqual([
        ["in/a.txt", "first second\n"],
        ["in/b.txt", "new\n"],
      ]);
    });

    test("sees no variable and no file of the host", async () => {
      const outside = join(rig.home, "..", "host-file");
      writeFileSync(outside, "marked-value", { mode: 0o644 });
      const look = `cat ${outside} ${process.cwd()}/package.json /proc/[0-9]*/environ /etc/passwd | tr '\\0' '\\n' | sort -u`;
      for (const seen of [await desk.act(bash(look)), (await desk.sandbox.check(look, {})).output]) {
        expect(seen).toContain("USER=agent");
        expect(seen).not.toMatch(/marked-value|DESKHAND_TEST_FOLDER|"dependencies"|root:x/);
      }
    });

    test("has no network but its proxy", async () => {
      const reach = `tail -n +3 /proc/net/dev | cut -d: -f1 | grep -c eth; echo > /dev/tcp/127.0.0.1/${site.port}`;
      expect(await desk.act(bash(reach))).toMatch(/^0\n.*Connection refused/s);
      expect((await desk.sandbox.check(reach, {})).output).toMatch(/^0\n.*Connection refused/s);
    });

    test("is not root, has no capabilities, and cannot change its programs or settings", async () => {
      const said = await desk.act(
        bash(
          "grep -E 'CapEff|NoNewPrivs' /proc/self/status; touch /x /usr/bin/x /etc/x /opt/deskhand/x /run/egress/x",
        ),
      );
      expect(said).toMatch(/CapEff:\s+0+\n.*NoNewPrivs:\s+1/s);
      expect(said.match(/Read-only file system/g)).toHaveLength(5);
      const owners = desk.processes().flatMap(({ pid, inside }) => (inside ? (ownerOf(pid) ?? []) : []));
      expect(new Set(owners)).toEqual(new Set([process.getuid!() || 65534]));
    });

    test("cannot use the kernel's keyrings, which it would share with the worker", async () => {
      const askForItsKeyring = `perl -e 'syscall(${DENIED.keyctl[process.arch]}, 0, -1, 1); print $!'`;
      expect(await desk.act(bash(askForItsKeyring))).toBe("Operation not permitted");
      expect((await desk.sandbox.check(askForItsKeyring, {})).output).toBe("Operation not permitted");
    });

    test("is limited in scratch space, file size and processes, and dies before the worker does", async () => {
      const processes =
        kind === "bubblewrap"
          ? "ulimit -u"
          : "cat /sys/fs/cgroup/pids.max /sys/fs/cgroup/pids/pids.max 2>/dev/null; :";
      const said = await desk.act(
        bash(
          `df --output=size -h /tmp /dev/shm ~ | tail -3; ulimit -f; cat /proc/self/oom_score_adj; ${processes}`,
        ),
      );
      expect(said.trim().split(/\s+/)).toEqual(["1.0G", "1.0G", "1.0G", "2097152", "500", "2048"]);
    });

    test("runs a check on a read-only ~/work, with its inputs as text", async () => {
      const env = { INPUT_A: '$(touch x) "é"\n-x' };
      expect(await desk.sandbox.check('test -s in/a.txt && printf %s "$INPUT_A"', env)).toEqual({
        code: 0,
        output: env.INPUT_A,
      });
      expect(await desk.sandbox.check("rm in/a.txt; exit 7", {})).toEqual({
        code: 7,
        output: expect.stringContaining("Read-only"),
      });
    });

    test("ends a check that hangs, or that nobody waits for, with all that it started", async () => {
      const sleepers = () => processesNamed("sleep 987.6");
      const check = { command: "setsid sleep 987.6 & sleep 987.6", env: {}, mask: String };
      const late = await runCheck(providerOf(kind), desk.folder, { ...check, seconds: 0.2 });
      expect(late).toEqual({ code: 124, output: "The check was stopped after 0.2 s." });
      await eventually(() => expect(sleepers()).toBe(0));

      const hangUp = new AbortController();
      const abandoned = desk.sandbox.check(check.command, {}, hangUp.signal);
      await eventually(() => expect(sleepers()).toBe(2));
      hangUp.abort();
      await expect(abandoned).rejects.toThrow(/abort/);
      await eventually(() => expect(sleepers()).toBe(0));
    });

    test("does not take a check that is killed from outside for one that has failed", async () => {
      const sleep = `sleep 876.${process.pid}`;
      const killed = desk.sandbox.check(sleep, {}).catch((error: unknown) => error);
      await eventually(() => expect(processesNamed(sleep)).toBe(1));
      const started = readdirSync("/proc").filter(
        (pid) => /^\d+$/.test(pid) && readText(`/proc/${pid}/cmdline`)?.includes(sleep),
      );
      // The outermost process goes first, before it can report the death of another as an exit code.
      const own = (pid: string) => readText(`/proc/${pid}/status`)?.includes(`PPid:\t${process.pid}\n`);
      for (const pid of [...started.filter(own), ...started]) sendSignal(Number(pid), "SIGKILL");
      expect(await killed).toBeInstanceOf(SandboxLost);
      expect((await desk.sandbox.check("kill -9 $$", {})).code).toBe(137);
    });

    test("leaves no process or folder when it is closed, though its guard is dead", async () => {
      await desk.act(bash("setsid sleep 1000 & mkdir -p shut/in; chmod 0 shut/in shut"));
      desk.killGuard();
      await rig.closeAll();
      await eventually(() => expect(desk.processes()).toEqual([]));
      expect(rig.folders()).toEqual([]);
      await expect(desk.sandbox.hasBegun("any")).rejects.toThrow(SandboxLost);
      await expect(desk.sandbox.work()).rejects.toThrow(SandboxLost);
      await expect(desk.sandbox.traffic()).rejects.toThrow(SandboxLost);
      expect(rig.folders()).toEqual([]);
    });
  });

  test.each([
    ["the executor", /^\S*node \S*executor.mjs/],
    ["the X server", /^Xvnc/],
    ["every process", /./],
  ])("kill -9 of %s loses the desktop, but not its journal or files", async (name, pattern) => {
    const desk = await rig.start(name);
    const call = desk.run(bash("echo kept > begun; sleep 1000"), "under way");
    const outcome = call.catch((error: unknown) => error);
    await eventually(() => expect(desk.read("begun")).toBe("kept\n"));
    const timeOf = (...path: string[]) => statSync(join(...path)).mtimeMs;
    await eventually(() =>
      expect(timeOf(desk.folder.run, "executor.sock")).toBeGreaterThan(timeOf(desk.folder.work, "begun")),
    );
    for (const { pid, command, inside } of desk.processes())
      if (inside && pattern.test(command)) sendSignal(pid, "SIGKILL");

    expect(await outcome).toBeInstanceOf(SandboxLost);
    expect(desk.processes().filter(({ inside }) => inside)).toEqual([]);
    await expect(desk.run(bash("true"), "next")).rejects.toThrow(SandboxLost);
    await expect(desk.sandbox.look("glance")).rejects.toThrow(SandboxLost);
    expect([await desk.sandbox.hasBegun("under way"), await desk.sandbox.hasBegun("next")]).toEqual([
      true,
      false,
    ]);
    expect((await desk.sandbox.work()).files).toMatchObject([{ path: "begun" }]);
    expect(await desk.sandbox.traffic()).toMatchObject({ held: [] });
    await rig.host.close(name);
  });

  test("the files of a desktop that dies in the middle of writing one are not taken", async () => {
    const desk = await rig.start("torn");
    const call = desk.run(bash("while sleep 0.1; do echo half >> books; done")).catch(() => {});
    await eventually(async () => expect((await desk.sandbox.work()).files).toHaveLength(1));
    for (const { pid, inside } of desk.processes()) if (inside) sendSignal(pid, "SIGKILL");
    await call;
    await expect(desk.sandbox.work()).rejects.toThrow("half written");
    await rig.host.close("torn");
  });

  test("a guard ends its sandbox when the lease lapses, with no worker about", async () => {
    const home = tempFolder();
    const worker = runWorker(home, `await host.open("left", setup, []);`, { kind, firstLeaseMs: 300 });
    expect(await once(worker, "exit")).toEqual([0, null]);
    const folder = join(home, "sandboxes", fileNameFor("left"));
    await eventually(() => expect([existsSync(folder), processesIn(folder)]).toEqual([false, []]));
  });

  test("a profile keeps a login for the next task, and a disposable copy changes nothing", async () => {
    const visit = async (name: string, disposable: boolean, login?: string) => {
      const desk = await rig.start(name, {
        allow: [site.host],
        profile: { name: "erp", disposable },
      });
      await desk.act(open("browser"));
      const { body } = await desk.sandbox.fetch(`${site.url}/who`);
      if (login) await desk.sandbox.fetch(`${site.url}/set?${login}`);
      await rig.host.close(name);
      return body;
    };
    expect(await visit("first", false, "clerk")).toBe("nobody");
    expect(await visit("copy", true, "other")).toBe("who=clerk");
    expect(await visit("second", false)).toBe("who=clerk");
    expect(statSync(join(rig.home, "profiles")).mode & 0o777).toBe(0o700);
  });
}

function ownerOf(pid: number) {
  const uid = readText(`/proc/${pid}/status`)?.match(/^Uid:\s+(\d+)/m)?.[1];
  return uid === undefined ? undefined : Number(uid);
}

function processesNamed(command: string) {
  const line = `${command.replaceAll(" ", "\0")}\0`;
  return readdirSync("/proc").filter((pid) => /^\d+$/.test(pid) && readText(`/proc/${pid}/cmdline`) === line)
    .length;
}
