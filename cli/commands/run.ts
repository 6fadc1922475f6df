import { preflight } from "../../client/preflight.js";
import { findApps } from "../../settings/apps.js";
import { hasModelKey } from "../../settings/read.js";
import { readSecrets } from "../../settings/secrets.js";
import type { Settings } from "../../settings/settings.js";
import { partEnvironment, readStack } from "../../settings/stack.js";
import { passwordsOf } from "../../task/apps.js";
import { InputError } from "../../task/errors.js";
import { checkId } from "../../task/id.js";
import { inputsFrom } from "../../task/parse.js";
import type { Spec } from "../../task/spec.js";
import { reachServices, withDeskhand } from "../connect.js";
import { commandLine, sayHowToFollow, sayWhereToWatch } from "../hints.js";
import { checkPrograms } from "../install/apps.js";
import { installDesktop } from "../install/packages.js";
import { type TaskFlags, taskFrom } from "../task-flags.js";
import { type Output, print, say } from "../terminal.js";
import { attend } from "../watch/attend.js";
import { checkOut } from "../watch/files.js";

interface RunOptions extends TaskFlags, Output {
  detach?: boolean;
  id?: string;
  input?: string[];
  out?: string;
}

export async function run(settings: Settings, goalOrFile: string, options: RunOptions): Promise<number> {
  const file = await taskFrom(goalOrFile, options);
  const inputs = inputsFrom(options.input);
  const spec = await preflight(file, inputs, settings.catalog);
  if (options.id !== undefined) checkId(options.id);
  checkOut(options.out);
  await prepareHost(settings, spec);
  if (spec.routine) say("A routine does the rows of a batch. This single task is the model's.", "dim");

  return withDeskhand(
    settings,
    async (deskhand) => {
      const task = await deskhand.start(file, { id: options.id, inputs });
      say(`Task ${task.id}`, "bold");
      sayWhereToWatch(settings, task.id);
      if (!options.detach) return attend(settings, task, options);
      sayHowToFollow(settings, task.id, options.out);
      print(options, options.json && (await task.status()), task.id);
      return 0;
    },
    reachServices(settings, true),
  );
}

/** If the local stack will run the task, makes sure that it has what the task needs. */
export async function prepareHost(settings: Settings, spec: Spec, needsModel = true): Promise<void> {
  if (settings.temporal) return;
  const apps = findApps(settings.apps, spec.apps);
  await checkLocalWorker(settings, [...spec.secrets, ...passwordsOf(apps)], needsModel);
  await installDesktop(settings);
  checkPrograms(apps, settings);
}

/** The local worker gets this shell's settings, so what it would lack is known before it starts. */
async function checkLocalWorker(settings: Settings, secrets: string[], needsModel: boolean): Promise<void> {
  if (needsModel && !hasModelKey(settings.env)) {
    const demo = commandLine(settings, "demo");
    throw new InputError(`ANTHROPIC_API_KEY is not set. Set it, or see an example without a key: ${demo}`);
  }
  const running = partEnvironment(readStack(settings.home), "worker");
  await readSecrets(settings.secretsFile, secrets, { ...running, ...settings.env });
}
