import { once } from "node:events";
import type { Duplex } from "node:stream";
import { createWebSocketStream, WebSocket } from "ws";
import { hostRecord, signTicket } from "../store/hosts.js";
import { messageOf } from "../task/errors.js";
import { OwnRequests, type TakeoverCommand } from "../task/takeover.js";
import { SandboxLocation } from "../task/workflow.js";
import type { Backend } from "./backend.js";
import { Refused } from "./errors.js";

/** How long to wait for the workflow to locate its desktop, and then for that host to answer. */
const TIMEOUT_MS = 5000;

/** Finds the worker that has the task's desktop, and signs a ticket with the key that it left in the store. */
async function findDesktop(backend: Backend, task: string, drive: boolean) {
  const { temporal } = backend;
  const ask = () => temporal.workflow.getHandle(task).query("desktop");
  const desktop = SandboxLocation.parse(await temporal.withDeadline(Date.now() + TIMEOUT_MS, ask));
  if (!desktop) throw new Refused("The task has no desktop at the moment.");
  if (drive && desktop.takeover === undefined) throw new Refused("The desktop has not been taken over.");
  const host = await hostRecord(await backend.bucket(), desktop.queue).read();
  if (!host) throw new Refused("The desktop's host has not said yet where its live view is.");

  const ticket = { task, sandbox: desktop.sandbox, takeover: drive ? desktop.takeover : undefined };
  return {
    url: host.url,
    headers: { authorization: `Bearer ${await signTicket(ticket, host.key)}` },
    unreachable: (cause: unknown) => {
      throw new Error(`The desktop's host does not answer at ${host.url}: ${messageOf(cause)}`, { cause });
    },
  };
}

export async function openLiveView(backend: Backend, task: string, drive: boolean): Promise<Duplex> {
  const { url, headers, unreachable } = await findDesktop(backend, task, drive);
  const socket = new WebSocket(url, { headers, handshakeTimeout: TIMEOUT_MS, perMessageDeflate: false });
  // The VNC server sends first, so the stream must exist before the socket opens.
  const stream = createWebSocketStream(socket).on("error", () => socket.terminate());
  await once(socket, "open").catch(unreachable);
  return stream;
}

export async function runTakeoverCommand(
  backend: Backend,
  task: string,
  command: TakeoverCommand,
): Promise<OwnRequests> {
  const { url, headers, unreachable } = await findDesktop(backend, task, true);
  const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(command) }).catch(
    unreachable,
  );
  if (!response.ok) throw new Refused(await response.text());
  return OwnRequests.parse(await response.json());
}
