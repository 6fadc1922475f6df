import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { openSync, realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { packageFile } from "../../settings/package.js";
import type { Services } from "../../settings/settings.js";
import { environmentFor, tempFolder } from "../support/services.js";

/** Version 0.1.0. A shallow clone lacks it. */
const COMMIT = "9ecc3a2";

const run = promisify(execFile);

/** Builds the release from this repository's history, and returns its folder. */
export async function buildRelease(): Promise<string> {
  const folder = tempFolder();
  const archive = join(tempFolder(), "release.tar");
  await run("git", ["archive", "--output", archive, COMMIT], { cwd: packageFile(".") });
  await run("tar", ["-xf", archive], { cwd: folder });
  symlinkSync(realpathSync(packageFile("node_modules")), join(folder, "node_modules"));
  await run(process.execPath, ["scripts/build.js"], { cwd: folder });
  return folder;
}

/** Runs the release's own worker, library and scripted model. `scriptOf` is given its clerk. */
export async function startRelease(folder: string, services: Services, more: object, scriptOf) {
  const load = (path: string) => import(join(folder, "dist", path));
  const { clerk } = await load("demo/clerk.js");
  const { startScriptedModel } = await load("demo/scripted-model/index.js");
  const { connect } = await load("client/index.js");
  const model = await startScriptedModel({ script: scriptOf(clerk()) });
  const home = tempFolder();
  const output = openSync(join(tempFolder(), "worker.log"), "a");
  const worker = spawn(process.execPath, [join(folder, "dist/cli/main.js"), "worker"], {
    env: {
      ...environmentFor(services),
      DESKHAND_HOME: home,
      ANTHROPIC_BASE_URL: model.url,
      ANTHROPIC_API_KEY: model.apiKey,
      ...more,
    },
    stdio: ["ignore", output, output],
  });
  const deskhand = await connect({ services, catalog: { provider: "anthropic", custom: {} } });

  async function killWorker() {
    if (worker.kill("SIGKILL")) await once(worker, "exit");
  }
  return {
    home,
    deskhand,
    killWorker,
    close: () => killWorker().then(() => Promise.all([deskhand.close(), model.close()])),
  };
}
