import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client, Connection } from "@temporalio/client";
import { connect, type StartOptions, type Task, type TaskFile } from "../../client/index.js";
import {
  type Script,
  type ScriptedModelOptions,
  startScriptedModel,
} from "../../demo/scripted-model/index.js";
import { createHost } from "../../sandbox/host.js";
import { packageFile } from "../../settings/package.js";
import type { Services } from "../../settings/settings.js";
import { environmentFor, tempFolder, testServices } from "./services.js";

interface RigOptions {
  /** The content of the worker's secrets file. */
  secrets?: object;
  /** More of the worker's environment. */
  env?: Record<string, string>;
  model?: Omit<ScriptedModelOptions, "script">;
  services?: Services;
  /** The state folder of the first worker. */
  home?: string;
}

/** The whole product with only the model scripted: real Temporal and S3, `deskhand worker`, and the library. */
export async function startRig(options: RigOptions = {}) {
  let script: Script;
  const services = options.services ?? (await testServices());
  const model = await startScriptedModel({ ...options.model, script: (request) => script(request) });
  const folder = tempFolder();
  const secretsFile = join(folder, "secrets.json");
  writeFileSync(secretsFile, JSON.stringify(options.secrets ?? {}), { mode: 0o600 });
  const env = {
    ...environmentFor(services),
    DESKHAND_SECRETS: secretsFile,
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: model.apiKey,
    ...options.env,
  };

  const workers = [];
  /** A worker on a host of its own. It can be killed and started again. */
  function addWorker(home = tempFolder()) {
    const logFile = join(tempFolder(), "worker.log");
    let child: ChildProcess;
    const worker = {
      home,
      host: createHost({ home, capacity: 0, secrets: async () => [], ownPorts: () => [] }),
      pid: () => child.pid!,
      log: () => readFileSync(logFile, "utf8"),
      start(more: Record<string, string> = {}) {
        const output = openSync(logFile, "a");
        child = spawn(process.execPath, [packageFile("dist/cli/main.js"), "worker"], {
          env: { ...env, DESKHAND_HOME: home, ...more },
          stdio: ["ignore", output, output],
        });
      },
      exitCode: () => child.exitCode,
      /** Returns the exit status. */
      async kill(signal: NodeJS.Signals = "SIGKILL") {
        if (child.kill(signal)) await once(child, "exit");
        return child.exitCode;
      },
      async closeSandboxes() {
        for (const { name } of await worker.host.list()) await worker.host.close(name);
      },
    };
    worker.start();
    workers.push(worker);
    return worker;
  }

  const worker = addWorker(options.home);
  const deskhand = await connect({ services, catalog: { provider: "anthropic", custom: {} } });
  const connection = await Connection.connect({ address: services.temporal.address });
  const temporal = new Client({ connection });

  /** From now on the model follows this script, and its records begin afresh. */
  function play(next: Script) {
    script = next;
    model.requests.length = 0;
  }

  function start(task: TaskFile, next: Script, more: StartOptions = {}): Promise<Task> {
    play(next);
    return deskhand.start(task, { id: `test-${randomUUID().slice(0, 8)}`, ...more });
  }

  return {
    services,
    env: { ...env, DESKHAND_HOME: worker.home },
    secretsFile,
    model,
    worker,
    addWorker,
    deskhand,
    temporal,
    play,
    start,

    /** Runs a task until it ends or needs a person. */
    async run(task: TaskFile, next: Script, more?: StartOptions) {
      const started = await start(task, next, more);
      return { task: started, status: await started.wait({ pending: true }) };
    },

    /** The history of each of a task's runs, oldest first. */
    async histories(id: string) {
      const histories = [];
      let runId: string | undefined;
      do {
        const history = await temporal.workflow.getHandle(id, runId).fetchHistory();
        histories.unshift(history);
        runId = history.events![0]!.workflowExecutionStartedEventAttributes!.continuedExecutionRunId!;
      } while (runId);
      return histories;
    },

    async close() {
      for (const one of workers) {
        await one.kill();
        await one.closeSandboxes();
      }
      await Promise.all([deskhand.close(), connection.close(), model.close()]);
    },
  };
}
export type Rig = Awaited<ReturnType<typeof startRig>>;
