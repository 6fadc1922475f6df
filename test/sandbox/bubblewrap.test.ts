import { execFile, spawn } from "node:child_process";
import { closeSync, cpSync, openSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { afterEach, expect, test } from "@jest/globals";
import { build } from "esbuild";
import { probeSandbox } from "../../sandbox/bubblewrap.js";
import { DENIED } from "../../sandbox/seccomp.js";
import { tempFolder } from "../support/services.js";
import { describeProvider } from "./contract.js";
import { bash, createRig, SETUP, workerSource } from "./rig.js";

describeProvider("bubblewrap");

const { PATH } = process.env;
afterEach(() => {
  process.env.PATH = PATH;
});

test("the probe is silent where sandboxes work, and otherwise it and `open` say why not", async () => {
  expect(await probeSandbox()).toBeUndefined();

  const programs = tempFolder();
  process.env.PATH = programs;
  expect(await probeSandbox()).toMatch(/bwrap: not found/);

  const refusal = "bwrap: setting up uid map: Permission denied";
  writeFileSync(join(programs, "bwrap"), `#!/bin/sh\necho '${refusal}' >&2; exit 1`, { mode: 0o755 });
  process.env.PATH = `${programs}:${PATH}`;
  expect(await probeSandbox()).toBe(refusal);
  const rig = createRig();
  await expect(rig.host.open("refused", SETUP, [])).rejects.toThrow(refusal);
  expect(rig.folders()).toEqual([]);
});

test("bubblewrap and containers deny the same system calls", () => {
  const { syscalls } = JSON.parse(readFileSync("sandbox-image/seccomp.json", "utf8"));
  expect(Object.keys(DENIED)).toEqual(syscalls[0].names);
});

const MIB = 2 ** 20;

test.each([
  ["memory", "for n in 1 2 3; do (dd if=/dev/zero bs=80M count=1 | sleep 99) & done", /200 MiB of memory/],
  ["disk", "fallocate -l 12M a; fallocate -l 12M /run/browser/profile/b", /20 MiB of disk/],
])("a desktop that takes too much %s is ended, says why, and keeps its files", async (name, command, why) => {
  const rig = createRig({ quota: { memoryBytes: 200 * MIB, diskBytes: 20 * MIB } });
  const desk = await rig.start(name, { profile: { name: "erp", disposable: false } });
  await desk.act(bash("echo kept > note"));
  await expect(desk.run(bash(`${command}\nsleep 30`))).rejects.toThrow(why);
  desk.killGuard();
  await expect(desk.sandbox.look("glance")).rejects.toThrow(why);
  expect(desk.read("note")).toBe("kept\n");
  await rig.closeAll();
});

// Run as root, the suite tries both; run by anyone else, it can only be that user.
const users = process.getuid!() === 0 ? [0, 4321] : [process.getuid!()];

test.each(users)("user %i can keep Node, the package and the state in a private folder", async (uid) => {
  const root = tempFolder();
  for (const path of [
    "package.json",
    "dist/bundles/guard.mjs",
    "dist/bundles/executor.mjs",
    "dist/bundles/workbooks.mjs",
    "dist/bundles/playwright",
    "sandbox-image/settings",
  ]) {
    cpSync(path, join(root, path), { recursive: true });
  }
  await build({
    entryPoints: ["sandbox/host.ts"],
    outfile: join(root, "dist/sandbox/host.js"),
    bundle: true,
    platform: "node",
    format: "esm",
  });
  await promisify(execFile)("chmod", ["-R", "go-rwx", root]);
  const node = join(root, "nvm/bin/node");
  // A Node from conda needs the libraries that lie beside it.
  const libraries =
    (await promisify(execFile)("ldd", [process.execPath])).stdout.match(/\S+\/bin\/\.\.\/lib\/\S+/g) ?? [];
  for (const library of libraries) cpSync(realpathSync(library), join(root, "nvm/lib", basename(library)));
  cpSync(process.execPath, node);
  await promisify(execFile)("chown", ["-R", String(uid), root]);

  const script = `
    process.umask(0o077);
    const sandbox = await host.open("mine", setup, [{ path: "a/b.txt", read: async () => Buffer.from("given") }]);
    const command = "cat a/b.txt; ls ${root}; cat /proc/[0-9]*/fd/40; mkdir -p c/d; touch c/d/e; chmod 0 c/d c";
    const { text } = await sandbox.run({ key: "k", epoch: 0, action: { action: "bash", command } });
    const { output } = await sandbox.check("cat a/b.txt; dd if=/dev/null bs=5G 2>&1 | grep -o exhausted", {});
    const { width } = await sandbox.look("glance");
    const fill = { action: "bash", command: "fallocate -l 100M /tmp/a; fallocate -l 100M ~/b; sleep 30" };
    const ended = await sandbox.run({ key: "fill", epoch: 0, action: fill }).catch(String);
    await host.close("mine");
    console.log(JSON.stringify({ text, output, width, ended, left: await host.list() }));`;
  writeFileSync(join(root, "inherited"), "marked-value");
  const inherited = openSync(join(root, "inherited"), "r");
  const source = workerSource(root, root, script, { quota: { memoryBytes: 200 * MIB } });
  const worker = spawn(node, ["--input-type=module", "--eval", source], {
    ...(uid !== process.getuid!() && { uid, gid: uid }),
    cwd: "/",
    // Conda's Node would look for this file in the home that it was copied from.
    env: { PATH: "/usr/bin:/bin", OPENSSL_CONF: "/dev/null" },
    stdio: ["ignore", "pipe", "inherit", ...Array(37).fill("ignore"), inherited],
  });
  closeSync(inherited);

  expect(JSON.parse(await text(worker.stdout!))).toEqual({
    text: expect.stringMatching(/^givennvm\ncat: .*fd\/40.*No such file/),
    output: "givenexhausted\n",
    width: 800,
    ended: expect.stringContaining("200 MiB of memory"),
    left: [],
  });
  expect(readdirSync(join(root, "sandboxes"))).toEqual([]);
});
