// What a part's watchdog turns into when the part has crashed or was killed.
import { setTimeout as sleep } from "node:timers/promises";
import { readSettings } from "../../settings/read.js";
import { partEnvironment, readStack } from "../../settings/stack.js";
import { say } from "../terminal.js";
import { PARTS } from "./parts.js";
import { startParts } from "./stack.js";

/** Keeps a part that crashes again and again from taking the machine, and is well within a desktop's lease. */
const PAUSE_MS = 5000;

await sleep(PAUSE_MS);
const settings = readSettings();
const stack = readStack(settings.home);
// A part that never got ready would only fail again, and the command that started it has said why.
if (Object.values(stack?.parts ?? {}).some(({ ready, watchdog }) => ready && watchdog?.pid === process.pid)) {
  say(`${new Date().toISOString()} The process has died, and is started again.`);
  // Along with any other that has crashed, since it may need them. One that has ended in good order stays down.
  const wanted = PARTS.filter(({ name }) => partEnvironment(stack, name));
  await startParts(settings, wanted, false);
}
