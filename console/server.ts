import { readdirSync, readFileSync } from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import { createAdaptorServer } from "@hono/node-server";
import { Hono } from "hono";
import { etag } from "hono/etag";
import { HTTPException } from "hono/http-exception";
import { getMimeType } from "hono/utils/mime";
import { WebSocketServer } from "ws";
import { z } from "zod";
import { type Deskhand, InputError, Refused, UnknownTask } from "../client/index.js";
import type { ConsoleSettings } from "../settings/console.js";
import { listen } from "../settings/listen.js";
import { packageFile } from "../settings/package.js";
import { messageOf } from "../task/errors.js";
import { ownPagesOnly, policy } from "./access.js";
import { jobRoutes } from "./jobs.js";
import { admission } from "./roles.js";
import { Sessions } from "./sessions.js";
import { taskRoutes } from "./tasks.js";
import { describeIssue } from "./wording.js";

/** A viewer sends keys and pointer positions, a few bytes each. */
const MAX_MESSAGE_BYTES = 2 ** 20;

export interface RunningConsole {
  port: number;
  close(): Promise<void>;
}

export async function startConsole(deskhand: Deskhand, settings: ConsoleSettings): Promise<RunningConsole> {
  const server = createAdaptorServer({
    fetch: createApp(deskhand, settings, new Sessions(await deskhand.users(), settings)).fetch,
    websocket: { server: new WebSocketServer({ noServer: true, maxPayload: MAX_MESSAGE_BYTES }) },
    overrideGlobalObjects: false,
  });
  const sockets = new Set<Socket>();
  server.on("connection", (socket: Socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  return {
    port: await listen(server, settings.listen, "DESKHAND_CONSOLE_LISTEN"),
    close() {
      for (const socket of sockets) socket.destroy();
      return new Promise((resolve) => server.close(() => resolve()));
    },
  };
}

function createApp(deskhand: Deskhand, settings: ConsoleSettings, sessions: Sessions) {
  // Read once, so that a running console keeps serving the page that was built with it.
  const folder = packageFile("dist/bundles/console");
  const built = new Map(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]));

  return (
    new Hono()
      .use(policy, ownPagesOnly(settings))
      .get("/assets/:name", etag(), (c) => {
        const name = c.req.param("name");
        const [text, type = "text/plain"] = [built.get(name), getMimeType(name)];
        return text ? c.body(text, 200, { "content-type": type, "cache-control": "no-cache" }) : c.notFound();
      })
      .route("/api", admission(sessions))
      .route("/api/tasks", taskRoutes(deskhand, settings.workflowsUrl))
      .route("/api", jobRoutes(deskhand))
      .all("/api/*", (c) => c.json({ error: "The console has no such address." }, 404))
      // The page holds no data. Without the token it asks for it.
      .get("*", async (c) =>
        c.html(built.get("index.html") ?? "", (await sessions.expects(c)) ? 200 : 401, {
          "cache-control": "no-store",
        }),
      )
      .onError((error, c) => c.json({ error: explain(error) }, statusOf(error)))
  );
}

function explain(error: Error): string {
  if (!(error instanceof z.ZodError)) return messageOf(error);
  return error.issues.map(describeIssue).join(" ");
}

function statusOf(error: Error) {
  if (error instanceof HTTPException) return error.status;
  if (error instanceof InputError || error instanceof z.ZodError || error instanceof SyntaxError) return 400;
  if (error instanceof UnknownTask) return 404;
  return error instanceof Refused ? 409 : 500;
}
