import { spawn } from "node:child_process";
import { chmodSync, mkdtempSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** The ports that every local stack tries first. */
const USUAL_PORTS = [3900, 3901, 7233, 7380, 8233];

/** Makes the run's folder. The services in it start on first use, so pure tests do not wait for them. */
export default function setUp() {
  const folder = mkdtempSync(join(tmpdir(), "deskhand-"));
  chmodSync(folder, 0o711);
  process.env.DESKHAND_TEST_FOLDER = folder;
  globalThis.janitor = spawn(process.execPath, [join(import.meta.dirname, "janitor.js"), folder], {
    detached: true,
    stdio: ["pipe", "ignore", "inherit"],
  });
  holdUsualPorts();
}

/**
 * Each test's stack then gets ports of its own. Otherwise a stack that starts in one test takes the port of a part that
 * another test is restarting, and that test's clients reach the wrong stack.
 */
function holdUsualPorts() {
  for (const port of USUAL_PORTS) {
    createServer((socket) => socket.destroy())
      // A port that is in use, such as by the developer's own stack, is held already.
      .on("error", () => {})
      .listen(port, "127.0.0.1")
      .unref();
  }
}
