import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import type { Size } from "../../task/action.js";
import { INSIDE } from "../protocol.js";
import { DESKTOP_ENVIRONMENT, DISPLAY, PROXY, VNC_SOCKET } from "./environment.js";

/** Starts a program that writes to its standard output when it is ready. `ended` is called if it exits. */
async function start(program: string, flags: string[], ended: (why: string) => void): Promise<ChildProcess> {
  const child = spawn(program, flags, { env: DESKTOP_ENVIRONMENT, stdio: ["ignore", "pipe", "inherit"] });
  child.on("exit", (code, signal) => ended(`${program} ended with ${signal ?? `status ${code}`}.`));
  await once(child, "spawn");
  await once(child.stdout, "data");
  return child;
}

export function startXServer({ width, height }: Size, ended: (why: string) => void): Promise<ChildProcess> {
  const flags = [
    `${DISPLAY} -geometry ${width}x${height} -depth 24 -dpi 96 -s 0 -nolisten tcp -noreset -displayfd 1`,
    // Nothing here draws with OpenGL, and loading it would double the server's memory.
    "-extension GLX",
    `-rfbport -1 -rfbunixpath ${VNC_SOCKET} -rfbunixmode ${0o600} -SecurityTypes None -AlwaysShared`,
    // Only the worker can reach this socket from outside, and it passes input on only during a takeover.
    "-AcceptCutText=0 -SendCutText=0 -AcceptSetDesktopSize=0",
    // Otherwise five viewers that leave during the handshake would lock all others out.
    "-UseBlacklist=0",
  ];
  return start("Xvnc", flags.join(" ").split(" "), ended);
}

export function startWindowManager(ended: (why: string) => void): Promise<ChildProcess> {
  return start("openbox", ["--sm-disable", "--startup", "echo ready"], ended);
}

/** The sandbox's only way out: a loopback port that leads to the guard's proxy. */
export async function bridgeProxy(): Promise<void> {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    const proxy = connect({ path: `${INSIDE.egress}/proxy.sock`, allowHalfOpen: true });
    // A failure closes both ends, which is all that the client needs to hear.
    pipeline(client, proxy, client, () => {});
  });
  await once(server.listen(PROXY), "listening");
}
