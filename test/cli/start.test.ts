import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "@jest/globals";
import { packageFile } from "../../settings/package.js";
import { environmentFor, tempFolder, testServices } from "../support/services.js";
import { processesOf } from "./cli.js";

async function npmStart(args: string[], cwd: string) {
  const env = {
    ...environmentFor(await testServices()),
    DESKHAND_HOME: cwd,
    npm_config_update_notifier: "false",
  };
  return promisify(execFile)("npm", ["--prefix", packageFile("."), "start", "--silent", "--", ...args], {
    env,
    cwd,
  });
}

test("`npm start` runs the demo without a key, says that the model is scripted, and leaves no desktop", async () => {
  const home = tempFolder();
  const { stdout, stderr } = await npmStart(["--json"], home);
  expect(JSON.parse(stdout)).toMatchObject({ summary: "5 succeeded, 1 failed" });
  expect(stderr).toMatch(/model in this demo is scripted.*│.*1480\.50.*approves by itself/s);
  expect(stderr.match(/(?<=\()\w+(?=\) needs a person)/g)).toEqual(["approval", "routine"]);
  expect(stderr.match(/(?<=^ {2}AP-\d+ +)A-\d+/gm)).toEqual([
    "A-0017",
    "A-0018",
    "A-0019",
    "A-0021",
    "A-0022",
  ]);
  expect(processesOf(home)).toEqual([]);
});

test("`npm start` finds a task file in the caller's folder, and passes the exit status on", async () => {
  const cwd = tempFolder();
  writeFileSync(join(cwd, "task.yaml"), "goal: Do it\nfiles: rates.xlsx\n");
  await expect(npmStart(["task.yaml"], cwd)).rejects.toMatchObject({
    code: 2,
    stderr: expect.stringContaining(join(cwd, "rates.xlsx")),
  });
});
