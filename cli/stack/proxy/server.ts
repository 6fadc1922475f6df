import { type ChildProcess, spawn } from "node:child_process";
import { connect, type NetConnectOpts } from "node:net";
import { until } from "../../../sandbox-image/waiting.js";

/** Makes this process end when `child` does, and as it does, so that the watchdog sees a crash as one. */
export function endWith(child: ChildProcess): ChildProcess {
  return child.on("exit", (code) => process.exit(code ?? 1));
}

/**
 * Runs the server that this process stands in front of. The kernel kills it if we are killed, and it starts only
 * when the last holder of `lock` is gone, so two never have one database.
 */
export function startServer(command: string[], lock: string): ChildProcess {
  const locked = ["flock", "--no-fork", lock, ...command];
  return endWith(spawn("setpriv", ["--pdeathsig", "KILL", ...locked], { stdio: "inherit" }));
}

/** It has no limit, since the command that has started the part has one. */
export async function untilListening(address: NetConnectOpts): Promise<void> {
  const answers = () =>
    new Promise<boolean>((resolve) => {
      const socket = connect(address, () => resolve(socket.destroy().destroyed));
      socket.on("error", () => resolve(false));
    });
  await until(Number.POSITIVE_INFINITY, answers);
}
