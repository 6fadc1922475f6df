import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { parse } from "yaml";
import { DYNAMIC_CONFIG } from "../../cli/stack/temporal.js";
import { packageFile } from "../../settings/package.js";
import { readSettings } from "../../settings/read.js";
import { STATE_KEY } from "../../task/workflow.js";
import { tempFolder } from "../support/services.js";

const read = (path: string) => readFileSync(packageFile(path), "utf8");
const compose = read("temporal-docker/compose.yaml");

function initialize(folder = tempFolder()) {
  cpSync(packageFile("temporal-docker/init.js"), join(folder, "init.mjs"));
  execFileSync(process.execPath, [join(folder, "init.mjs")]);
  const file = join(folder, ".env");
  return {
    folder,
    file,
    env: Object.fromEntries(
      readFileSync(file, "utf8")
        .trim()
        .split("\n")
        .map((line) => line.split("=")),
    ),
  };
}

test("Compose's Temporal has the local stack's dynamic settings and search attribute", () => {
  const given = Object.entries(parse(read("temporal-docker/dynamic-config.yaml")));
  expect(Object.fromEntries(given.map(([key, [{ value }]]) => [key, value]))).toEqual(DYNAMIC_CONFIG);
  expect(compose).toContain(`--name ${STATE_KEY.name} --type Keyword`);
});

test("a worker's container is denied what a sandbox's is, but for the mounts that bubblewrap makes", () => {
  const [worker, sandbox] = ["temporal-docker", "sandbox-image"].map(
    (folder) => JSON.parse(read(`${folder}/seccomp.json`)).syscalls[0].names,
  );
  expect(new Set([...worker, "mount", "pivot_root", "umount2"])).toEqual(new Set(sandbox));
});

test("each deployment gets passwords of its own, once, and Deskhand takes the settings that Compose makes of them", () => {
  const { folder, file, env } = initialize();
  expect(statSync(file).mode & 0o077).toBe(0);
  expect(initialize(folder).env).toEqual(env);
  for (const other of Object.values(initialize().env)) expect(Object.values(env)).not.toContain(other);

  const given = { ...env, ANTHROPIC_API_KEY: "key" };
  const filled = compose.replace(/\$\{(\w+):([-?])(.*?)\}/g, (_, name, kind, fallback) => {
    if (kind === "?" && !given[name]) throw new Error(`Nothing sets ${name}.`);
    return JSON.stringify(given[name] ?? fallback);
  });
  const { services } = parse(filled, { merge: true });
  for (const { image, ports = [], environment = services.cli.environment } of Object.values(services)) {
    expect(image ?? readSettings(environment).temporal.address).toMatch(/:v?\d+\.\d+|^temporal:7233$/);
    expect(ports.filter((port) => !port.startsWith("127.0.0.1:"))).toEqual([]);
  }
});
