import type { Logger } from "pino";
import { Capacity } from "../activities/capacity.js";
import { type Ask, createAsk } from "../activities/model/ask.js";
import { createFetch } from "../network/fetch.js";
import { createHost } from "../sandbox/host.js";
import { readAuthorities } from "../settings/authorities.js";
import { consoleUrl } from "../settings/console.js";
import { hostQueueOf } from "../settings/home.js";
import { readSecrets } from "../settings/secrets.js";
import { METRICS_PORTS } from "../settings/services.js";
import type { WorkerSettings } from "../settings/settings.js";
import { createStore } from "../store/store.js";
import { type Connections, connect } from "./connections.js";
import { drain } from "./drain.js";
import { watchKey } from "./encryption.js";
import { LeaseRenewer } from "./lease-renewer.js";
import { openLiveView } from "./live-view.js";
import { logEvent } from "./logging.js";
import { createMetrics } from "./metrics.js";
import { openMonitor } from "./monitor.js";
import { createQueueWorkers } from "./queues.js";
import { ensureStateAttribute, installRuntime, namespaceId } from "./temporal.js";
import { upgrade } from "./upgrade.js";

export interface RunningWorker {
  /** Settles when the worker has stopped, and rejects where it stopped by itself. */
  done: Promise<void>;
  /** Lets running activities end, or hands them back. Sandboxes live on. */
  stop(): Promise<void>;
  /** Takes no new sandbox, and stops once the last one is closed. */
  drain(): Promise<void>;
}

/** Runs a worker's jobs side by side. When one of them ends, so do the others. */
export async function startWorker(
  settings: WorkerSettings,
  log: Logger,
  ask = createAsk(settings.api, settings.catalog.provider),
): Promise<RunningWorker> {
  installRuntime(log);
  const hostQueue = hostQueueOf(settings.services.queue, settings.home);
  const connections = await connect(settings.services, hostQueue);
  const stopping = new AbortController();
  const started = await startJobs(settings, connections, { hostQueue, ask, log }, stopping.signal).catch(
    async (error: unknown) => {
      // A connection that is still in use will not close, and that must not hide the error.
      await connections.close().catch(() => {});
      throw error;
    },
  );

  const jobs = started.jobs.map((job) => job.finally(() => stopping.abort()));
  const done = Promise.allSettled(jobs).then(async () => {
    await connections.close();
    await Promise.all(jobs);
  });
  function stop(): Promise<void> {
    stopping.abort();
    return done;
  }
  return { done, stop, drain: () => started.drain().then(stop) };
}

/** Wires the parts together. Each job runs until `signal` aborts. */
async function startJobs(
  settings: WorkerSettings,
  connections: Connections,
  { hostQueue, ask, log }: { hostQueue: string; ask: Ask; log: Logger },
  signal: AbortSignal,
) {
  const { services, catalog, home, capacity: maxSandboxes, hostLostMs } = settings;
  const { queue } = services;
  const { connection, client, bucket } = connections;
  const authorities = readAuthorities(settings.env);
  const fleet = `${await namespaceId(client)}/${queue}`;
  await bucket.checkKey();
  await ensureStateAttribute(connection, services.temporal.namespace, log);

  const liveView = await openLiveView(settings.liveView);
  const monitor = await openMonitor(settings.metrics);
  const bareHost = createHost({
    kind: settings.sandbox,
    home,
    fleet,
    capacity: maxSandboxes,
    proxies: settings.proxies,
    authorities,
    // A desktop may not act until the LeaseRenewer has renewed its lease.
    firstActMs: 0,
    secrets: (names) => readSecrets(settings.secretsFile, names),
    ownPorts: () => [...settings.ownPorts(), ...METRICS_PORTS, monitor.port, liveView.port],
  });
  const renewer = new LeaseRenewer(bareHost, client, hostLostMs);
  const capacity = new Capacity(renewer.host);
  const host = { ...renewer.host, open: capacity.open };

  const isDraining = () => capacity.draining;
  const sandboxes = async () => (await host.list()).length;
  const metrics = createMetrics({ client, queue, capacity: maxSandboxes, isDraining, sandboxes });
  const store = createStore(bucket, (task, event) => {
    logEvent(log, task, event);
    metrics.count(event);
  });
  const dependencies = {
    store,
    ask: metrics.metered(ask),
    fetch: createFetch(settings.proxies),
    hasModel: catalog.provider !== "anthropic" || settings.api.apiKey !== undefined,
    catalog,
    apps: settings.apps,
    host,
    hostLostMs,
    home,
    consoleUrl: () => consoleUrl(settings),
  };
  await upgrade(connections, queue, dependencies, log);
  const workers = await createQueueWorkers(settings, connections, {
    hostQueue,
    dependencies,
    capacity,
    measure: metrics.intercept,
  });

  const stopped = new Promise((resolve) => signal.addEventListener("abort", resolve));
  const probes = { temporal: () => namespaceId(client), store: () => bucket.checkKey() };
  const jobs = [
    ...workers.map((worker) => worker.runUntil(stopped)),
    renewer.run(log, signal),
    liveView.serve({ host, hostQueue, client, bucket, log }, signal),
    watchKey(bucket, signal),
    monitor.serve({ registry: metrics.registry, probes, isDraining }, signal),
  ];
  const encrypted = services.encryptionKey !== undefined;
  log.info(
    { queue, hostQueue, capacity: maxSandboxes, encrypted, metrics: monitor.url },
    "The worker is polling.",
  );
  return {
    jobs,
    drain() {
      log.info("The worker is draining.");
      return drain(capacity, host, client, signal);
    },
  };
}
