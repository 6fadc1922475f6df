import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { userInfo } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "@jest/globals";
import {
  askHuman,
  bash,
  type Call,
  finish,
  key,
  open,
  reply,
  requestApproval,
  type ScriptedModel,
  startScriptedModel,
  type View,
} from "../../demo/scripted-model/index.js";
import type { Environment } from "../../settings/settings.js";
import { eventually } from "../support/eventually.js";
import { BASE_ENV, tempFolder } from "../support/services.js";
import { CLI, deskhand, json, launch, processesOf } from "./cli.js";

const heard = ({ history }: View) =>
  history
    .flat()
    .map(({ text }) => text)
    .join(" | ");

const unlisted = createServer((_, response) => response.end());
await once(unlisted.listen(0, "127.0.0.1"), "listening");
const UNLISTED = `127.0.0.1:${(unlisted.address() as AddressInfo).port}`;

/** By goal, the call of each turn. After the last, the model finishes with all that it has heard. */
const GOALS: Record<string, Call[]> = {
  "Write the report": [bash("cat rates.txt > report.txt"), key("NoSuchKey"), open(`http://${UNLISTED}/`)],
  "Ask first": [requestApproval("Pay 100 EUR\x1b[2K\rPay 1 EUR"), askHuman("Which account?")],
  "Ask thrice": [requestApproval("Pay Acme"), requestApproval("Pay Bolt"), askHuman("Which account?")],
  "Give up": [finish("There is no such form.", { success: false })],
};

const home = tempFolder();
let model: ScriptedModel;
let env: Environment;

beforeAll(async () => {
  model = await startScriptedModel({
    script(view) {
      const [, calls] = Object.entries(GOALS).find(([goal]) => view.opening.includes(goal))!;
      return reply(`Step ${view.turn}\x1b]0;title\x07`, calls[view.turn - 1] ?? finish(heard(view)));
    },
  });
  env = { ...BASE_ENV, DESKHAND_HOME: home, ANTHROPIC_API_KEY: model.apiKey, ANTHROPIC_BASE_URL: model.url };
});

afterAll(async () => {
  await deskhand(["down"], env);
  await model.close();
  unlisted.close();
});

test("`run` starts the stack, shows progress, and puts the files where they overwrite nothing", async () => {
  const cwd = tempFolder();
  writeFileSync(join(cwd, "rates.txt"), "1.25");
  writeFileSync(join(cwd, "task.yaml"), "goal: Write the {{what}}\nfiles: rates.txt\n");
  const args = ["run", "task.yaml", "--input", "what=report", "--tool", "bash", "--id", "report"];
  const { code, stdout, stderr } = await deskhand(args, env, cwd);

  expect(stderr).toMatch(/Turn 1 · \$0\.\d+\n {2}Step 1\\u001b\]0;title\\u0007\n {2}→ bash cat rates/);
  expect(stderr).toMatch(/✗ .*NoSuchKey/);
  expect(stderr).toContain(`--allow ${UNLISTED}`);
  const report = join(cwd, "out/report/report.txt");
  expect(stdout).toContain(report);
  expect(code).toBe(0);
  expect(readFileSync(report, "utf8")).toBe("1.25");

  writeFileSync(report, "edited");
  const requests = model.requests.length;
  expect(await json(args, env, cwd)).toMatchObject({
    id: "report",
    state: "succeeded",
    files: ["report.txt"],
  });
  expect(model.requests).toHaveLength(requests);
  expect(readFileSync(report, "utf8")).toBe("edited");

  expect(await json(["list"], env)).toMatchObject([
    { id: "report", state: "succeeded", goal: "Write the report" },
  ]);
  await json(["wait", "report", "--out", "mine"], env, cwd);
  expect(readdirSync(join(cwd, "mine"))).toEqual(["report.txt"]);
});

test("a task that fails gives status 1, and so does an unknown one", async () => {
  const failed = await deskhand(["run", "Give up", "--json"], env);
  expect(failed.code).toBe(1);
  expect(JSON.parse(failed.stdout)).toMatchObject({ state: "failed" });
  expect(await deskhand(["status", "nobody"], env)).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringMatching(/^error: .*nobody.*\n$/),
  });
});

test("without a terminal `run` says how to decide, Ctrl-C detaches, and other shells settle the task", async () => {
  const keyless = { ...BASE_ENV, DESKHAND_HOME: home };
  const run = launch(["run", "Ask first", "--id", "asks"], env);
  await run.says("deskhand approve asks r1");
  run.child.kill("SIGINT");
  const { code, stderr } = await run.ended;
  expect(code).toBe(130);
  expect(stderr).toContain("deskhand wait asks");
  expect(stderr).not.toMatch(/[^\P{Cc}\n]/u);

  await eventually(async () => expect(await json(["list", "--waiting"], keyless)).not.toEqual([]));
  expect((await deskhand(["list", "--waiting"], keyless)).stdout).toMatch(/asks +waiting .* Ask first\n +r1/);
  expect((await deskhand(["approve", "asks", "r2"], keyless)).code).toBe(1);
  await json(["deny", "asks", "r1", "--note", "too much"], keyless);
  const { pending } = await json(["wait", "asks", "--pending"], keyless);
  expect(pending).toMatchObject({ id: "r2", kind: "question" });
  await json(["answer", "asks", "r2", "savings", "--by", "ops"], keyless);

  const waited = await deskhand(["wait", "asks"], keyless);
  expect(waited.stderr).toContain(`r1 was denied by ${userInfo().username}`);
  expect(waited.stderr).toContain("r2 was answered by ops");
  expect(waited.stdout).toMatch(/too much.*savings/s);
});

test("on a terminal `run` asks in place, and drops a prompt that is settled elsewhere", async () => {
  const socket = join(tempFolder(), "tmux");
  const tmux = (...args: string[]) =>
    execFileSync("tmux", ["-u", "-S", socket, ...args], { env, encoding: "utf8" });
  const screen = () => tmux("capture-pane", "-p", "-J");
  const shows = (text: string) => eventually(() => expect(screen()).toContain(text));
  const command = `"$0" run "Ask thrice" --id thrice; echo "status $?"; cat`;
  tmux("new-session", "-d", "-x", "200", "-y", "100", "sh", "-c", command, CLI);
  try {
    await shows("Task thrice");
    tmux("send-keys", "y", "Enter");
    await shows("Approve r1?");
    expect(screen()).toContain("Pay Acme");
    expect(existsSync(/The screen: (\S+)/.exec(screen())![1]!)).toBe(true);
    tmux("send-keys", "n wrong vendor", "Enter");

    await shows("Approve r2?");
    await json(["approve", "thrice", "r2", "--by", "ops"], env);
    await shows("Your answer to r3:");
    expect(screen()).not.toContain("Approve r2?");
    tmux("send-keys", "savings", "Enter");
    await shows("status 0");
    expect(screen()).toMatch(/Summary.*wrong vendor.*savings/s);
  } finally {
    tmux("kill-session");
  }
});

test("a task can be steered, `down` leaves no process of it, and it is still there afterwards", async () => {
  await json(["run", "Ask first", "--id", "steered", "--detach"], env);
  await json(["wait", "steered", "--pending"], env);
  await json(["tell", "steered", "Mind the VAT"], env);
  await json(["pause", "steered"], env);
  await json(["resume", "steered"], env);
  expect(processesOf(home).length).toBeGreaterThan(4);

  await json(["down"], env);
  expect(processesOf(home)).toEqual([]);

  expect(await json(["status", "steered"], env)).toMatchObject({ state: "waiting", pending: { id: "r1" } });
  await json(["cancel", "steered"], env);
  const { code, stdout, stderr } = await deskhand(["wait", "steered"], env);
  expect(stdout).toContain("cancelled");
  expect(stderr).toMatch(/Told by .*: Mind the VAT/);
  expect(code).toBe(1);
});
