// Ubuntu and systemd. Their programs are scripts that note how they were called, so that nothing on this machine changes.
import { spawnSync } from "node:child_process";
import {
  appendFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  realpathSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "@jest/globals";
import { installPackages } from "../../cli/install/packages.js";
import { BASE_ENV, tempFolder } from "../support/services.js";
import { CLI, deskhand, json } from "./cli.js";

function fakePrograms(scripts: Record<string, string>) {
  const bin = tempFolder();
  const log = join(bin, "calls");
  for (const [name, script] of Object.entries(scripts))
    writeFileSync(join(bin, name), `#!/bin/sh\necho "${name} $*" >> ${log}\n${script}\n`, { mode: 0o755 });
  return { bin, calls: () => (existsSync(log) ? readFileSync(log, "utf8") : "") };
}

describe("on Ubuntu", () => {
  /** Only `bin` is on PATH, so that an engine of this machine is not found. */
  function setUp(bin: string, more = {}) {
    const release = join(tempFolder(), "os-release");
    writeFileSync(release, "ID=ubuntu\nID_LIKE=debian\n");
    const view = [
      "--dev-bind",
      "/",
      "/",
      "--ro-bind",
      release,
      realpathSync("/etc/os-release"),
      "--tmpfs",
      "/usr/lib/chromium",
    ];
    const own = {
      TEMPORAL_ADDRESS: "127.0.0.1:9",
      DESKHAND_STORE: "s3://unused",
      DESKHAND_HOME: tempFolder(),
    };
    const env = { ...BASE_ENV, ...own, ...more };
    return spawnSync("bwrap", [...view, "--setenv", "PATH", bin, process.execPath, CLI, "setup"], {
      env,
      encoding: "utf8",
    });
  }

  test("without an engine, nothing is installed, and one command is named", () => {
    const { bin, calls } = fakePrograms({ "apt-get": "", sudo: "" });
    expect(setUp(bin)).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/^error: .*snap.*Run: sudo apt-get install --yes podman\n$/),
    });
    expect(calls()).toBe("");
  });

  test("with an engine, the image is built by itself, and the proxy's password is no argument", () => {
    const { bin, calls } = fakePrograms({
      "apt-get": "",
      docker: '[ "$1" = build ] && [ -n "$https_proxy" ]',
    });
    expect(setUp(bin, { HTTPS_PROXY: "ann:hunter2@127.0.0.1:9" })).toMatchObject({
      status: 0,
      stderr: expect.stringContaining("snap, so desktops run in docker"),
    });
    expect(calls()).toMatch(/^docker image inspect .*\ndocker build --build-arg https_proxy .*\n$/);
    expect(calls()).not.toContain("hunter2");
  });
});

test("apt gets the proxy although sudo clears the environment, and its password is no argument", async () => {
  const { bin, calls } = fakePrograms({
    sudo: 'exec env -i PATH="$PATH" "$@"',
    "apt-get": 'echo "$http_proxy $no_proxy" > "${0%/*}/seen"',
  });
  const env = {
    PATH: `${bin}:${BASE_ENV.PATH}`,
    HTTP_PROXY: "ann:hunter2$x@127.0.0.1:9",
    NO_PROXY: "a.test, b.test",
  };
  await expect(installPackages(["deskhand-absent"], env)).rejects.toThrow("did not install");
  expect(readFileSync(join(bin, "seen"), "utf8")).toBe("http://ann:hunter2$x@127.0.0.1:9/ a.test, b.test\n");
  expect(calls()).not.toContain("hunter2");
});

describe("up --at-boot", () => {
  const [home, config] = [tempFolder(' 50% "$x"'), tempFolder()];
  const wants = '"${3%/*}/default.target.wants"';
  const { bin, calls } = fakePrograms({
    loginctl: "",
    systemctl: `mkdir -p ${wants} && ln -sf "$3" ${wants}`,
  });
  const env = {
    ...BASE_ENV,
    PATH: `${bin}:${BASE_ENV.PATH}`,
    DESKHAND_HOME: home,
    XDG_CONFIG_HOME: config,
    DESKHAND_CAPACITY: "3",
    ANTHROPIC_BASE_URL: "http://127.0.0.1:9",
    ANTHROPIC_API_KEY: "hunter2-key",
    https_proxy: "ann:hunter2@127.0.0.1:9",
    no_proxy: "corp.test",
  };
  afterAll(() => deskhand(["down"], env));

  test("enables a unit with the settings, and leaves the keys to a private file", async () => {
    const { atBoot } = await json(["up", "--at-boot"], env);
    const [unit, keys] = [
      join(config, "systemd/user/deskhand.service"),
      join(config, "deskhand/environment"),
    ];
    expect(atBoot).toEqual({ unit, keys, missing: ["ANTHROPIC_API_KEY", "HTTPS_PROXY"] });
    expect(calls()).toMatch(new RegExp(`^loginctl .*enable-linger \\S+\nsystemctl --user enable ${unit}\n$`));
    expect(statSync(keys).mode & 0o077).toBe(0);

    const text = readFileSync(unit, "utf8");
    expect(text + readFileSync(keys, "utf8")).not.toContain("hunter2");
    expect(text.split("\n")).toEqual(
      expect.arrayContaining([
        `ExecStart=:"${process.execPath}" "${CLI}" up`,
        `Environment="DESKHAND_HOME=${home.replace('50% "$x"', () => '50%% \\"$x\\"')}"`,
        'Environment="DESKHAND_CAPACITY=3"',
        'Environment="NO_PROXY=corp.test"',
        `EnvironmentFile=-${keys}`,
        "WantedBy=default.target",
      ]),
    );

    appendFileSync(keys, "https_proxy='ann:hunter2@127.0.0.1:9'\n");
    const { findings } = JSON.parse((await deskhand(["doctor", "--json"], env)).stdout);
    expect(findings).toContainEqual({
      subject: "boot",
      verdict: "note",
      detail: expect.stringContaining("lack ANTHROPIC_API_KEY."),
    });
  });

  test("starts nothing where there is no systemd", () => {
    const bare = { DESKHAND_HOME: tempFolder(), PATH: tempFolder() };
    const { status, stderr } = spawnSync(process.execPath, [CLI, "up", "--at-boot"], {
      env: bare,
      encoding: "utf8",
    });
    expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining("needs systemd") });
    expect(readdirSync(bare.DESKHAND_HOME)).toEqual([]);
  });
});
