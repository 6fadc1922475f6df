import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "@jest/globals";
import { environmentOf } from "../../settings/processes.js";
import { livePart, readStack } from "../../settings/stack.js";
import { eventually } from "../support/eventually.js";
import { BASE_ENV, tempFolder } from "../support/services.js";
import { CLI, deskhand } from "./cli.js";

const DISK_BYTES = 64 * 2 ** 20;

test("parts that die on a full disk come back by themselves once it has room, and `status` names the place", async () => {
  const mount = tempFolder();
  // In a mount namespace, any user can have a small disk. We see it through the process that holds it.
  const disk = ["--dev-bind", "/", "/", "--size", `${DISK_BYTES}`, "--tmpfs", mount];
  const script = '"$0" list >/dev/null; echo $$; read -r _; "$0" down >/dev/null';
  const holder = spawn("bwrap", [...disk, "sh", "-c", script, CLI], {
    env: { ...BASE_ENV, DESKHAND_HOME: mount, DESKHAND_CAPACITY: "3" },
    stdio: ["pipe", "pipe", "inherit"],
  });
  try {
    const home = `/proc/${Number((await once(holder.stdout, "data"))[0])}/root${mount}`;
    const { store, worker } = readStack(home)!.parts;
    expect(() => writeFileSync(join(home, "ballast"), Buffer.alloc(DISK_BYTES))).toThrow("ENOSPC");
    for (const part of [store, worker]) process.kill(part!.pid, "SIGKILL");
    // The disk stays full past the watchdogs' first look at it.
    await sleep(6000);
    const { code, stderr } = await deskhand(["status", "any"], { ...BASE_ENV, DESKHAND_HOME: home });
    expect([code, stderr]).toEqual([1, expect.stringContaining(`${home} is full`)]);

    rmSync(join(home, "ballast"));
    const revived = await eventually(() => {
      const parts = ["store", "worker"].map((name) => livePart(readStack(home), name));
      expect(parts).toMatchObject([{ ready: true }, { ready: true }]);
      return parts[1]!;
    });
    expect(environmentOf(revived)).toMatchObject({ DESKHAND_CAPACITY: "3" });
  } finally {
    holder.stdin.end();
    await once(holder, "exit");
  }
});
