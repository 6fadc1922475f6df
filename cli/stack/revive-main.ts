// What a part's watchdog turns into when the part has crashed or was killed.
import { writeFile } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { readSettings } from "../../settings/read.js";
import { partEnvironment, readStack } from "../../settings/stack.js";
import { messageOf } from "../../task/errors.js";
import { isDiskFull } from "./disk-space.js";
import { PARTS } from "./parts.js";
import { startParts } from "./stack.js";

/** Keeps a part that crashes again and again from taking the machine, and is well within a desktop's lease. */
const PAUSE_MS = 5000;

const settings = readSettings();
// A command or another watchdog that starts the part takes this one off the record, and so does a start of its own.
for (;;) {
  await sleep(PAUSE_MS);
  const stack = readStack(settings.home);
  // A part that never got ready would only fail again, and the command that started it has said why.
  if (
    !Object.values(stack?.parts ?? {}).some(({ ready, watchdog }) => ready && watchdog?.pid === process.pid)
  )
    break;
  if (isDiskFull(settings.home)) continue;
  log("The process has died, and is started again.");
  // Along with any other that has crashed, since it may need them. One that has ended in good order stays down.
  const wanted = PARTS.filter(({ name }) => partEnvironment(stack, name));
  const failure = await startParts(settings, wanted, false).then(() => undefined, messageOf);
  if (failure === undefined) break;
  log(failure);
}

/** A log that cannot be written, as over a quota, must not end the watchdog. */
function log(line: string): void {
  writeFile(2, `${new Date().toISOString()} ${line}\n`, () => {});
}
