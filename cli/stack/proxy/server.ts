import { type ChildProcess, spawn } from "node:child_process";
import { connect, type NetConnectOpts } from "node:net";
import { until } from "../../../sandbox-image/waiting.js";

/** Makes this process exit when `child` does, with the same status, so that the watchdog sees a crash. */
export function endWith(child: ChildProcess): ChildProcess {
  return child.on("exit", (code) => process.exit(code ?? 1));
}

/**
 * Runs the server behind this proxy. The kernel kills it if we are killed. It starts only once `lock` is free, so two
 * servers never share a database.
 */
export function startServer(command: string[], lock: string): ChildProcess {
  const locked = ["flock", "--no-fork", lock, ...command];
  return endWith(spawn("setpriv", ["--pdeathsig", "KILL", ...locked], { stdio: "inherit" }));
}

/** This has no timeout, since the command that started the part has one. */
export async function untilListening(address: NetConnectOpts): Promise<void> {
  const answers = () =>
    new Promise<boolean>((resolve) => {
      const socket = connect(address, () => resolve(socket.destroy().destroyed));
      socket.on("error", () => resolve(false));
    });
  await until(Number.POSITIVE_INFINITY, answers);
}
