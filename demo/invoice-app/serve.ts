import { getRequestListener } from "@hono/node-server";
import type { Hono } from "hono";
import { serveOnLoopback } from "../loopback.js";

export function serveApp(app: Hono) {
  // The app shares its process with others, whose Request and Response must stay Node's own.
  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  return serveOnLoopback((request, response) => void listener(request, response));
}
