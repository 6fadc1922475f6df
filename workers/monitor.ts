import { once } from "node:events";
import { createServer, type RequestListener, type Server } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { getRequestListener } from "@hono/node-server";
import { Hono } from "hono";
import type { Registry } from "prom-client";
import { type Listen, listen, urlOf } from "../settings/listen.js";
import { METRICS_PORTS } from "../settings/services.js";

const VARIABLE = "DESKHAND_METRICS_LISTEN";

/** Shorter than the time that health checks commonly allow. */
const PROBE_MS = 3000;

export interface Watched {
  registry: Registry;
  /** What the worker needs, each by its name with a call that fails where that is out of reach. */
  probes: Record<string, () => Promise<unknown>>;
  isDraining(): boolean;
}

/** Opens the port for `/health` and `/metrics`. */
export async function openMonitor(address: Listen | undefined) {
  // The port is open before the worker is ready, and an early request must not be left hanging.
  const starting: RequestListener = (_, response) => void response.writeHead(503).end();
  const server = createServer(starting).unref();
  const port = await (address ? listen(server, address, VARIABLE) : listenOnLoopback(server, METRICS_PORTS));
  return {
    port,
    url: urlOf({ host: address?.host ?? "127.0.0.1", port }),
    async serve(watched: Watched, signal: AbortSignal): Promise<void> {
      const listener = getRequestListener(routes(watched).fetch, { overrideGlobalObjects: false });
      server.off("request", starting).on("request", (request, response) => void listener(request, response));
      if (!signal.aborted) await once(signal, "abort");
      server.close().closeAllConnections();
    },
  };
}

/** Takes the first of `ports` that is free, or else any. */
function listenOnLoopback(server: Server, [port = 0, ...others]: number[]): Promise<number> {
  const listening = listen(server, { host: "127.0.0.1", port }, VARIABLE);
  return port === 0 ? listening : listening.catch(() => listenOnLoopback(server, others));
}

function routes(watched: Watched): Hono {
  const { registry, probes } = watched;
  return new Hono()
    .get("/metrics", async (c) =>
      c.text(await registry.metrics(), 200, { "content-type": registry.contentType }),
    )
    .get("/health", async (c) => {
      const answers = await Promise.all(
        Object.entries(probes).map(async ([name, probe]) => [name, await answersInTime(probe)] as const),
      );
      const ok = answers.every(([, answered]) => answered);
      return c.json({ ok, ...Object.fromEntries(answers), draining: watched.isDraining() }, ok ? 200 : 503);
    });
}

function answersInTime(probe: () => Promise<unknown>): Promise<boolean> {
  return Promise.race([probe().then(() => true), sleep(PROBE_MS, false, { ref: false })]).catch(() => false);
}
