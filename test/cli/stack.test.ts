import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { statSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "@jest/globals";
import { Connection } from "@temporalio/client";
import { environmentOf, identify, listeningPorts } from "../../settings/processes.js";
import { readSettings } from "../../settings/read.js";
import { findServices, workerSettings } from "../../settings/services.js";
import { livePart, readStack, writeStack } from "../../settings/stack.js";
import { eventually } from "../support/eventually.js";
import { BASE_ENV, tempFolder } from "../support/services.js";
import { deskhand, json, launch, processesOf } from "./cli.js";

// No task runs here, so nothing calls this address.
const KEY = { ANTHROPIC_API_KEY: "first-key", ANTHROPIC_BASE_URL: "http://127.0.0.1:9" };

async function kill(pid: number) {
  process.kill(pid, "SIGKILL");
  await eventually(() => expect(identify(pid)).toBeUndefined());
}

describe("one local stack, step by step", () => {
  const home = tempFolder(" #1?é%20");
  const keyless = { ...BASE_ENV, DESKHAND_HOME: home };
  const env = { ...keyless, ...KEY };
  const workerNow = () => readStack(home)!.parts.worker!;
  const withWatchdogs = (pids: Record<string, number>) =>
    Object.entries(pids)
      .flatMap(([name, pid]) => [pid, readStack(home)!.parts[name]!.watchdog!.pid])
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

  test("sandboxes are kept off every port of it, Temporal's random ones too", () => {
    const settings = readSettings(env);
    const { parts, ports } = readStack(home)!;
    const open = listeningPorts(parts.temporal!);
    expect(open.length).toBeGreaterThanOrEqual(7);
    expect(workerSettings(settings, findServices(settings)!).ownPorts()).toEqual(
      expect.arrayContaining([...open, ports.store, ports.storeRpc]),
    );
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
    let connections = 0;
    const proxy = createServer((socket) => socket.destroy()).on("connection", () => connections++);
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
    await json(["doctor"], { ...env, http_proxy: url, https_proxy: url }).finally(() => proxy.close());
    expect(connections).toBe(0);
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
