// Installs the package as its users do, which takes minutes and a registry: `npm run test:package`.
// The git URL and the clone hold the last commit, and the tarball holds the working tree.
import { execFile } from "node:child_process";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, jest, test } from "@jest/globals";
import { finish, startScriptedModel } from "../../demo/scripted-model/index.js";
import { packageFile } from "../../settings/package.js";
import { startPad } from "../support/pad.js";
import { BASE_ENV, tempFolder } from "../support/services.js";

jest.setTimeout(900_000);

const CHECKOUT = packageFile(".");

/** npm needs the user's own settings, but not those that it passes to the script that runs this. */
const USER_ENV = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_(config_(local_)?prefix|package_|lifecycle_)/.test(name),
  ),
);

function run(cwd: string, env: NodeJS.ProcessEnv, file: string, ...args: string[]) {
  return promisify(execFile)(file, args, { cwd, env }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
}

const npm = (cwd: string, ...args: string[]) => run(cwd, USER_ENV, "npm", "--no-audit", "--no-fund", ...args);
const head = async () => (await run(CHECKOUT, USER_ENV, "git", "rev-parse", "HEAD")).stdout.trim();

const CONSUMER = `
import { executeChild } from "@temporalio/workflow";
import { connect, InputError, type Status, type TaskFile } from "deskhand";
import { asChild, type TaskWorkflow } from "deskhand/workflow";

const file: TaskFile = { goal: "Enter it", checks: [{ http: "https://a.test/", contains: "A-17" }] };
const deskhand = await connect();
const task = await deskhand.start(file, { id: "a" });
const status: Status = await task.wait();
const child = await executeChild<TaskWorkflow>("task", asChild(file, { id: "b", taskQueue: "deskhand" }));
console.log(status.usage.usd.toFixed(), child.verified, InputError.name);
// @ts-expect-error
await deskhand.start({ gaol: "Misspelt" });
// @ts-expect-error
child.state === "finished";
`;

test("from a tarball, installed globally and without scripts, deskhand runs its demo on a stack of its own", async () => {
  const folder = tempFolder();
  const [{ filename }] = JSON.parse(
    (await npm(CHECKOUT, "pack", "--json", "--pack-destination", folder)).stdout,
  );
  await npm(folder, "install", "--global", "--ignore-scripts", "--prefix", folder, `./${filename}`);
  const env = { ...BASE_ENV, DESKHAND_HOME: tempFolder() };
  const deskhand = (...args: string[]) => run(folder, env, join(folder, "bin/deskhand"), ...args);
  expect(JSON.parse((await deskhand("demo", "--json")).stdout)).toMatchObject({
    summary: "5 succeeded, 1 failed",
  });
  await deskhand("down");
});

test("from a git URL, a project gets the command, the typed client and what a parent workflow needs", async () => {
  const project = tempFolder();
  const { devDependencies: versions } = (await import("../../package.json", { with: { type: "json" } }))
    .default;
  writeFileSync(join(project, "package.json"), '{"type": "module"}');
  const tools = ["typescript", "@types/node"].map((name) => `${name}@${versions[name]}`);
  await npm(project, "install", `git+file://${CHECKOUT}#${await head()}`, ...tools);

  writeFileSync(join(project, "consumer.ts"), CONSUMER);
  const options = "--noEmit --strict --skipLibCheck false --module node20 --types node".split(" ");
  await run(project, BASE_ENV, "node_modules/.bin/tsc", ...options, "consumer.ts");

  const [pad, model] = await Promise.all([
    startPad(),
    startScriptedModel({ script: () => finish("Found.", { output: { price: 3 } }) }),
  ]);
  const env = {
    ...BASE_ENV,
    DESKHAND_HOME: tempFolder(),
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: model.apiKey,
  };
  const deskhand = async (...args: string[]) =>
    JSON.parse((await run(project, env, "node_modules/.bin/deskhand", ...args, "--json")).stdout);
  try {
    expect(await deskhand("demo")).toMatchObject({ summary: "5 succeeded, 1 failed" });
    const { temporal, queue, console: page } = await deskhand("up");
    expect((await fetch(page)).status).toBe(200);

    cpSync(join(project, "node_modules/deskhand/examples"), project, { recursive: true });
    writeFileSync(join(project, "task.json"), '{"goal": "Look", "output": {"type": "object"}}');
    expect((await run(project, env, "node", "client.js", "task.json")).stdout).toBe("succeeded: Found. []\n");
    const own = { ...BASE_ENV, TEMPORAL_ADDRESS: temporal, DESKHAND_QUEUE: queue };
    expect((await run(project, own, "node", "parent-workflow/run.js", pad.url, "X-1")).stdout).toBe(
      "X-1 costs 3\n",
    );
  } finally {
    await Promise.all([deskhand("down"), pad.close(), model.close()]);
  }
});

test("in a fresh clone, npm start builds once", async () => {
  const clone = tempFolder();
  await run(clone, USER_ENV, "git", "clone", "--quiet", CHECKOUT, ".");
  const { stdout, stderr } = await npm(clone, "start", "--", "--help");
  expect(stdout).toContain("Usage: deskhand run");
  expect(stderr.match(/^Building$/gm)).toHaveLength(1);
});
