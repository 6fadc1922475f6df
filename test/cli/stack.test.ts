import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, readlinkSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { type AddressInfo, createServer } from "node:net";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { afterAll, describe, expect, test } from "@jest/globals";
import { Connection } from "@temporalio/client";
import { withDescendants } from "../../bench/support/processes.js";
import { execute, program } from "../../cli/install/programs.js";
import { stopDaemon } from "../../cli/stack/daemon.js";
import { programForData } from "../../cli/stack/versions.js";
import { environmentOf, identify, listeningPorts } from "../../settings/processes.js";
import { readSettings } from "../../settings/read.js";
import { findServices, workerSettings } from "../../settings/services.js";
import { livePart, readStack, writeStack } from "../../settings/stack.js";
import { openBucket } from "../../store/bucket.js";
import { eventually } from "../support/eventually.js";
import { BASE_ENV, tempFolder } from "../support/services.js";
import { deskhand, json, launch, processesOf } from "./cli.js";

// No task runs here, so nothing calls this address.
const KEY = { ANTHROPIC_API_KEY: "first-key", ANTHROPIC_BASE_URL: "http://127.0.0.1:9" };

async function kill(pid: number) {
  process.kill(pid, "SIGKILL");
  await eventually(() => expect(identify(pid)).toBeUndefined());
}

/** No account has this id. */
const STRANGER = 61_234;

/** Whether a server says anything at all to a process of this user. */
async function isAnswered(port: number, uid?: number): Promise<boolean> {
  const ask = `exec 3<>/dev/tcp/127.0.0.1/${port}; printf 'GET / HTTP/1.1\\r\\nHost: localhost\\r\\n\\r\\n' >&3; head -c 1 <&3`;
  const client = spawn("bash", ["--norc", "-c", ask], { uid, cwd: "/", stdio: ["ignore", "pipe", "ignore"] });
  return (await buffer(client.stdout)).length > 0;
}

describe("one local stack, step by step", () => {
  const home = tempFolder(" #1?é%20");
  const keyless = { ...BASE_ENV, DESKHAND_HOME: home };
  const env = { ...keyless, ...KEY };
  const workerNow = () => readStack(home)!.parts.worker!;
  const withWatchdogs = (pids: Record<string, number>) =>
    Object.keys(pids)
      .flatMap((name) => withDescendants(readStack(home)!.parts[name]!.watchdog!.pid))
      .sort((a, b) => a - b);
  afterAll(() => deskhand(["down"], env));

  test("two `up`s at once make one stack, even after an `up` was killed half-way", async () => {
    const first = launch(["up"], env);
    await eventually(() => expect(readStack(home)?.parts.store).toBeDefined());
    first.child.kill("SIGKILL");

    const [one, other] = await Promise.all([json(["up"], env), json(["up"], env)]);
    expect(other).toEqual(one);
    await eventually(() => expect(processesOf(home)).toEqual(withWatchdogs(one.pids)));
    expect((await fetch(one.temporalUi)).status).toBe(200);
    expect((await fetch(`${one.store}/deskhand`)).status).toBe(403);
  });

  test("its console opens by the link that `up` prints and not without, and is not given the key", async () => {
    const link = new URL((await json(["up"], env)).console);
    expect([(await fetch(link)).status, (await fetch(link.origin)).status]).toEqual([200, 401]);
    expect(environmentOf(readStack(home)!.parts.console!)).not.toHaveProperty("ANTHROPIC_API_KEY");
  });

  test("Temporal keeps closed workflows for 30 days", async () => {
    const connection = await Connection.connect({ address: (await json(["up"], env)).temporal });
    const { config } = await connection.workflowService.describeNamespace({ namespace: "default" });
    await connection.close();
    expect(Number(config?.workflowExecutionRetentionTtl?.seconds)).toBe(30 * 86_400);
  });

  test("its state is private, and the key is in no file and in no part but the worker", () => {
    const { temporal, store } = readStack(home)!.parts;
    expect(statSync(join(home, "stack")).mode & 0o777).toBe(0o700);
    expect(statSync(join(home, "stack/temporal.db-wal")).isFile()).toBe(true);
    expect(statSync(join(home, "logs")).mode & 0o777).toBe(0o700);
    expect(spawnSync("grep", ["-r", KEY.ANTHROPIC_API_KEY, home]).status).toBe(1);
    expect({ ...environmentOf(temporal!), ...environmentOf(store!) }).not.toHaveProperty("ANTHROPIC_API_KEY");
  });

  test("sandboxes are kept off every port of it", () => {
    const settings = readSettings(env);
    const { parts, ports } = readStack(home)!;
    const open = listeningPorts(parts.worker!);
    expect(open).not.toEqual([]);
    expect(workerSettings(settings, findServices(settings)!).ownPorts()).toEqual(
      expect.arrayContaining([...open, ports.temporal, ports.temporalUi, ports.store, ports.storeRpc]),
    );
  });

  test("of Temporal's ports, only two are open outside its own network namespace", () => {
    const { parts, ports } = readStack(home)!;
    const network = (pid: number) => readlinkSync(`/proc/${pid}/ns/net`);
    const open = (isOutside: boolean) =>
      withDescendants(parts.temporal!.pid)
        .filter((pid) => (network(pid) === network(process.pid)) === isOutside)
        .flatMap((pid) => listeningPorts(identify(pid)!));
    expect(new Set(open(true))).toEqual(new Set([ports.temporal, ports.temporalUi]));
    expect(open(false).length).toBeGreaterThanOrEqual(7);
  });

  test("Temporal and its Web UI answer their owner, and no other user", async () => {
    const { temporal, temporalUi } = readStack(home)!.ports;
    const answers = (uid?: number) =>
      Promise.all([temporal!, temporalUi!].map((port) => isAnswered(port, uid)));
    expect(await answers()).toEqual([true, true]);
    // Only root can be someone else. `peer.test.ts` shows for everyone that the user is told correctly.
    const strangers = process.getuid!() === 0 ? await answers(STRANGER) : [];
    expect(strangers).not.toContain(true);
  });

  test.each([
    [200, "GET", {}],
    [200, "GET", { host: "localhost:1", "sec-fetch-site": "same-origin" }],
    [200, "GET", { "sec-fetch-site": "same-site", "sec-fetch-dest": "document" }],
    [403, "GET", { "sec-fetch-site": "same-site", "sec-fetch-dest": "iframe" }],
    [403, "GET", { "sec-fetch-site": "cross-site", "sec-fetch-dest": "empty" }],
    [403, "GET", { host: "rebound.example:8233", "sec-fetch-site": "same-origin" }],
    [403, "OPTIONS", { origin: "http://127.0.0.1:1" }],
    [403, "POST", { origin: "null" }],
    [403, "POST", { "sec-fetch-site": "cross-site", "sec-fetch-dest": "document" }],
  ])("the Web UI answers %i to a %s with %j", async (status, method, headers) => {
    const url = `http://127.0.0.1:${readStack(home)!.ports.temporalUi}/api/v1/namespaces`;
    const [response] = await once(request(url, { method, headers, agent: false }).end(), "response");
    expect(response.resume().statusCode).toBe(status);
  });

  test("the Web UI's own page and Temporal's CLI can signal a workflow", async () => {
    const { ports } = readStack(home)!;
    const binary = await program("temporal", readSettings(env));
    const cli = (...args: string[]) =>
      execute(
        binary,
        ["workflow", ...args, "--workflow-id=w", `--address=127.0.0.1:${ports.temporal}`],
        BASE_ENV,
      );
    await cli("start", "--type=any", "--task-queue=none");
    await cli("signal", "--name=from-cli");
    const origin = `http://127.0.0.1:${ports.temporalUi}`;
    const { status } = await fetch(`${origin}/api/v1/namespaces/default/workflows/w/signal/from-page`, {
      method: "POST",
      headers: { origin, "sec-fetch-site": "same-origin", cookie: "_csrf=t", "x-csrf-token": "t" },
      body: "{}",
    });
    expect(status).toBe(200);
    expect(await cli("show", "--output=json")).toMatch(/from-cli.*from-page/s);
  });

  test("a `temporal` of another version on PATH never opens the database", async () => {
    const [bin, cache] = [tempFolder(), tempFolder()];
    const script = `#!/bin/sh\necho "$1" >> ${bin}/calls\necho "temporal version 9.0.0 (Server 9.0.0, UI 9.0.0)"\n`;
    writeFileSync(join(bin, "temporal"), script, { mode: 0o755 });
    const real = await program("temporal", readSettings(env));
    const shell = { ...env, PATH: `${bin}:${dirname(real)}:${env.PATH}`, XDG_CACHE_HOME: cache };
    // As if the copy that made the database had been upgraded in place.
    const record = join(home, "stack/temporal.version.json");
    writeFileSync(record, readFileSync(record, "utf8").replace(real, join(bin, "temporal")));
    expect(await programForData("temporal", readSettings(shell))).toBe(real);
    expect(await programForData("temporal", readSettings(shell))).toBe(real);
    expect(readFileSync(join(bin, "calls"), "utf8")).toBe("--version\n");
  });

  test("`doctor` finds nothing wrong", async () => {
    const { findings } = await json(["doctor"], env);
    expect(findings.filter(({ verdict }: { verdict: string }) => verdict !== "ok")).toEqual([]);
    expect(findings).toContainEqual(expect.objectContaining({ subject: "services" }));
  });

  test("dead parts come back on their ports, and the worker stays", async () => {
    const before = await json(["up"], env);
    await Promise.all([kill(before.pids.temporal), kill(before.pids.store)]);
    const after = await json(["up"], env);
    expect({ ...after, pids: after.pids.worker }).toEqual({ ...before, pids: before.pids.worker });
    expect(processesOf(home)).toEqual(withWatchdogs(after.pids));
  });

  test.each(["node_key ../data/garage-marker", "cluster_layout"])(
    "the store starts with its objects where a power cut has emptied %s",
    async (files) => {
      const names = files.split(" ");
      const bucket = openBucket(findServices(readSettings(env))!.store);
      await bucket.put("kept", Buffer.alloc(10_000, names[0]));
      await stopDaemon(readStack(home)!.parts.store!);
      for (const name of names) truncateSync(join(home, "stack/store/metadata", name));
      await json(["list"], env);
      expect(Buffer.from((await bucket.get("kept"))!)).toEqual(Buffer.alloc(10_000, names[0]));
      bucket.close();
    },
  );

  test("parts that are killed together come back with no command, the worker with its key", async () => {
    const { pids } = await json(["up"], env);
    await Promise.all([kill(pids.temporal), kill(pids.worker)]);
    await eventually(() => expect(livePart(readStack(home), "worker")?.ready).toBe(true));
    expect(findServices(readSettings(env))).toBeDefined();
    expect(environmentOf(workerNow())).toMatchObject(KEY);
  });

  test("a worker that has just died gets its key back, also from a shell without it", async () => {
    await kill(workerNow().pid);
    await json(["list"], keyless);
    expect(environmentOf(workerNow())).toMatchObject(KEY);
  });

  test("a drained worker stays down", async () => {
    const { watchdog } = workerNow();
    await json(["drain"], env);
    await eventually(() => expect(identify(watchdog!.pid)).toBeUndefined());
    expect(livePart(readStack(home), "worker")).toBeUndefined();
  });

  test("a part whose port was taken moves, and the worker follows with its key", async () => {
    const before = await json(["up"], env);
    await kill(before.pids.store);
    const squatter = createServer().listen(Number(new URL(before.store).port), "127.0.0.1");
    await once(squatter, "listening");
    const after = await json(["up"], keyless).finally(() => squatter.close());
    expect(after.store).not.toBe(before.store);
    expect(after.pids.worker).not.toBe(before.pids.worker);
    expect(environmentOf(workerNow())).toMatchObject(KEY);
  });

  test("a new key restarts the worker; a shell with fewer settings leaves it alone", async () => {
    const newer = { ...env, ANTHROPIC_API_KEY: "second-key" };
    await json(["list"], { ...newer, DESKHAND_CAPACITY: "3" });
    const worker = workerNow();
    expect(environmentOf(worker)).toMatchObject({ ANTHROPIC_API_KEY: "second-key", DESKHAND_CAPACITY: "3" });

    await Promise.all([json(["list"], keyless), json(["up"], keyless), json(["list"], newer)]);
    expect(workerNow()).toEqual(worker);
  });

  test("a worker of another build is replaced, and keeps its key", async () => {
    const [stack, old] = [readStack(home)!, workerNow()];
    writeStack(home, { ...stack, parts: { ...stack.parts, worker: { ...old, stamp: "an older build" } } });
    await json(["list"], keyless);
    expect(identify(old.pid)).toBeUndefined();
    expect(environmentOf(workerNow())).toMatchObject({ ANTHROPIC_API_KEY: "second-key" });
  });

  test("a secret's variable reaches the worker, and outlasts a new key from a shell without it", async () => {
    const DESKHAND_SECRETS = join(tempFolder(), "secrets.yaml");
    writeFileSync(DESKHAND_SECRETS, "pin: { env: PIN, app: calc }");
    await json(["up"], { ...env, DESKHAND_SECRETS, PIN: "007" });
    await json(["up"], { ...env, DESKHAND_SECRETS, ANTHROPIC_API_KEY: "third-key" });
    expect(environmentOf(workerNow())).toMatchObject({ PIN: "007", ANTHROPIC_API_KEY: "third-key" });
  });

  test("a company's proxy is not asked for the way to this machine", async () => {
    const asked = new Set<string>();
    const proxy = createServer((socket) =>
      socket
        .on("error", () => {})
        .once("data", (head) => {
          asked.add(String(head).split(" ")[1]);
          socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
        }),
    );
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
    // Without a key, doctor leaves the API alone, and nothing listens at this test's address for it.
    await json(["doctor"], { ...keyless, http_proxy: url, https_proxy: url }).finally(() => proxy.close());
    expect([...asked]).toEqual(["deskhand.invalid:443"]);
  });

  test("`worker` takes the place of the one in the background, and stops cleanly", async () => {
    const background = workerNow();
    const foreground = launch(["worker"], env);
    await foreground.says("The worker is polling");
    expect((await json(["up"], env)).pids.worker).toBe(foreground.child.pid);
    expect(identify(background.pid)).toBeUndefined();
    foreground.child.kill("SIGTERM");
    expect((await foreground.ended).code).toBe(0);
  });

  test("`down` ends every part for good, but not a stranger that has come by a part's pid", async () => {
    const stranger = spawn("sleep", ["600"]);
    const stack = readStack(home)!;
    writeStack(home, { ...stack, parts: { ...stack.parts, worker: { ...workerNow(), pid: stranger.pid! } } });
    await kill(stack.parts.console!.pid);
    await json(["down"], env);
    const survived = identify(stranger.pid!) !== undefined;
    stranger.kill();
    expect(survived).toBe(true);
    expect(processesOf(home)).toEqual([]);
    expect(findServices(readSettings(env))).toBeUndefined();
  });
});
