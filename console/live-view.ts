import { pipeline } from "node:stream";
import { upgradeWebSocket } from "@hono/node-server";
import type { Context } from "hono";
import { createWebSocketStream, WebSocket } from "ws";
import type { Task } from "../client/index.js";
import { messageOf } from "../task/errors.js";
import { admitted } from "./roles.js";

/** A WebSocket's close code for a fault on the server's side. Its reason holds up to 123 bytes. */
const FAILED = 1011;
const REASON_BYTES = 120;

/** The close code for a socket that may no longer be open. */
const FORBIDDEN = 1008;

/** An open live view is closed within this time after its user signs out or is removed. */
const READMIT_MS = 1000;

/** Joins noVNC in the page to a task's screen. What may pass is decided on the sandbox's host. */
export function liveView(taskOf: (c: Context) => Task) {
  return upgradeWebSocket((c) => {
    const [task, drive] = [taskOf(c), c.req.query("drive") !== undefined];
    const { isStillAdmitted } = admitted(c);
    return {
      onOpen(_, { raw: socket }) {
        if (!(socket instanceof WebSocket)) throw new Error("The server's sockets are not those of ws.");
        const viewer = createWebSocketStream(socket).on("error", () => socket.terminate());
        const readmit = async () => {
          // If the store does not answer, the view stays open until the next check.
          if (await isStillAdmitted().catch(() => true)) return;
          socket.close(FORBIDDEN, "You were signed out.");
          viewer.destroy();
        };
        const timer = setInterval(() => void readmit(), READMIT_MS);
        socket.on("close", () => clearInterval(timer));
        task.liveView({ drive }).then(
          (screen) => {
            viewer.on("end", () => viewer.destroy());
            pipeline(screen, viewer, screen, () => {});
          },
          (error: unknown) =>
            socket.close(FAILED, Buffer.from(messageOf(error)).toString("utf8", 0, REASON_BYTES)),
        );
      },
    };
  });
}
