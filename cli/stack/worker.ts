import { readFileSync, statSync } from "node:fs";
import { hasModelKey, secretsFileOf } from "../../settings/read.js";
import { secretVariables } from "../../settings/secrets.js";
import type { Environment } from "../../settings/settings.js";
import { stackPath } from "../../settings/stack.js";
import { wrongKey } from "../../store/key-check.js";
import { buildStamp, nodeLaunch } from "./daemon.js";
import type { Part } from "./part.js";

/**
 * The variables that a worker or its SDKs read. DESKHAND_HOME is left out, since shells may write the same path
 * differently.
 */
const SETTING =
  /^(DESKHAND_(?!HOME$)|ANTHROPIC_|AWS_|AZURE_|GOOGLE_|CLOUD_ML_|CLOUDSDK_|NODE_EXTRA_CA_CERTS$|XDG_CONFIG_HOME$|(https?|no)_proxy$)/i;

/**
 * Gives each screenshot a memory mapping of its own, which goes back to the system when it is freed. By default glibc
 * puts them in its heaps, which fragment, and keeps about 100 MB that the worker no longer uses.
 */
export const WORKER_MALLOC = { MALLOC_MMAP_THRESHOLD_: `${64 * 1024}` };

/** Where the worker writes its `birth` once it polls. */
export function readyFile(home: string): string {
  return stackPath(home, "worker.ready");
}

/** The worker. Its API key is never written to a file, so a later command reads it from the process's environment. */
export const worker: Part = {
  name: "worker",
  ports: {},
  addresses: () => ({}),

  plan({ settings, stack: { ports }, configures }, old) {
    const env = old ? nextEnvironment(old, settings.env, configures) : settings.env;
    const changed = [env.DESKHAND_MODELS, env.DESKHAND_APPS].map(
      (file) => file && statSync(file, { throwIfNoEntry: false })?.mtimeMs,
    );
    return {
      stamp: [buildStamp(), ports.temporal, ports.store, ...changed].join(),
      outdated: old && [...settingsIn(old), ...settingsIn(env)].some((name) => old[name] !== env[name]),
      async launch() {
        if (old) requireSameKey(old, env);
        return nodeLaunch("dist/cli/stack/worker-main.js", { ...WORKER_MALLOC, ...env });
      },
    };
  },

  async prepare({ settings }, { birth }) {
    if (readFileSync(readyFile(settings.home), "utf8") !== birth) throw new Error("it does not poll");
  },
};

/**
 * The shell's settings replace the worker's, with two exceptions. The worker never loses its API key or a secret, and a
 * command that does not configure the stack removes no setting.
 */
export function nextEnvironment(worker: Environment, shell: Environment, configures: boolean): Environment {
  if (hasModelKey(worker) && !hasModelKey(shell)) return worker;
  if (!configures && settingsIn(worker).some((name) => !shell[name])) return worker;
  const secrets = secretVariables(secretsFileOf(shell)).filter((name) => worker[name]);
  return { ...Object.fromEntries(secrets.map((name) => [name, worker[name]])), ...shell };
}

/**
 * A running worker has the right encryption key. It must not be replaced by one that has another, and so could not
 * start.
 */
export function requireSameKey(worker: Environment, next: Environment): void {
  const [known, given] = [worker, next].map((env) => env.DESKHAND_ENCRYPTION_KEY?.trim());
  if (known && known !== given) throw wrongKey(Boolean(given));
}

export function settingsIn(env: Environment): string[] {
  const secrets = secretVariables(secretsFileOf(env));
  return Object.keys(env).filter((name) => SETTING.test(name) || secrets.includes(name));
}
