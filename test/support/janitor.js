// Ends the stacks and sandboxes of a test run and removes its folder. It waits for its input to close, which
// also happens when jest is interrupted or killed and runs no teardown.
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";

const folder = process.argv[2];
await text(process.stdin);

const entries = (path) => (existsSync(path) ? readdirSync(path).map((name) => join(path, name)) : []);
const read = (file) => (existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {});

for (const home of entries(folder)) {
  const parts = Object.values(read(join(home, "stack", "stack.json")).parts ?? {});
  const sandboxes = entries(join(home, "sandboxes")).flatMap((sandbox) =>
    ["guard.pid", "desktop.pid"].map((name) => read(join(sandbox, name))),
  );
  const watchdogs = parts.flatMap(({ watchdog }) => watchdog ?? []);
  for (const { pid, birth } of [...watchdogs, ...parts, ...sandboxes]) {
    try {
      const started = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ")[19];
      if (birth.endsWith(`/${started}`)) process.kill(pid, "SIGKILL");
    } catch {
      // It has already ended.
    }
  }
}
rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
