// A part's watchdog execs this script when the part has crashed or was killed.
import { writeFile } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { readSettings } from "../../settings/read.js";
import { partEnvironment, readStack } from "../../settings/stack.js";
import { messageOf } from "../../task/errors.js";
import { isDiskFull } from "./disk-space.js";
import { PARTS } from "./parts.js";
import { startParts } from "./stack.js";

/** This pause keeps a crash loop from overloading the machine, and is much shorter than a desktop's lease. */
const PAUSE_MS = 5000;

const settings = readSettings();
// Whoever restarts the part, including this process, replaces this watchdog in stack.json. That ends the loop.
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
  // Other parts that have crashed are restarted too, since this one may need them. A part that was stopped cleanly
  // stays down.
  const wanted = PARTS.filter(({ name }) => partEnvironment(stack, name));
  const failure = await startParts(settings, wanted, false).then(() => undefined, messageOf);
  if (failure === undefined) break;
  log(failure);
}

/** A log that cannot be written, as over a quota, must not end the watchdog. */
function log(line: string): void {
  writeFile(2, `${new Date().toISOString()} ${line}\n`, () => {});
}
