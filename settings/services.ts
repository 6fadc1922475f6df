import { CONSOLE_PORT } from "./console.js";
import { listeningPorts } from "./processes.js";
import type { Services, Settings, WorkerSettings } from "./settings.js";
import { LOCAL_BUCKET, LOCAL_REGION, livePart, readStack, type Stack } from "./stack.js";

/**
 * The default ports for workers' metrics. Every guard refuses all of them, which also protects the other workers on the
 * machine.
 */
export const METRICS_PORTS = Array.from({ length: 10 }, (_, index) => 7390 + index);

/**
 * The user's own services, or else the local stack's. Undefined while the stack is down, since other programs may have
 * its ports by then.
 */
export function findServices(settings: Settings): Services | undefined {
  const { temporal, store, queue = "deskhand", encryptionKey } = settings;
  if (temporal && store) return { temporal, store, queue, encryptionKey };
  const stack = readStack(settings.home);
  const isUp = ["temporal", "store"].every((name) => livePart(stack, name)?.ready);
  return stack && isUp ? localServices(settings, stack) : undefined;
}

export function requireServices(settings: Settings): Services {
  const services = findServices(settings);
  if (!services) throw new Error('The local stack is down. Run "deskhand up", or set TEMPORAL_ADDRESS.');
  return services;
}

export function localServices(settings: Settings, { ports, credentials, queue }: Stack): Services {
  return {
    temporal: { address: `127.0.0.1:${ports.temporal}`, namespace: "default" },
    store: settings.store ?? {
      bucket: LOCAL_BUCKET,
      prefix: "",
      region: LOCAL_REGION,
      endpoint: `http://127.0.0.1:${ports.store}`,
      credentials,
    },
    queue: settings.queue ?? queue,
    encryptionKey: settings.encryptionKey,
  };
}

export function workerSettings(settings: Settings, services: Services): WorkerSettings {
  const consolePort = settings.console.listen?.port ?? CONSOLE_PORT;
  const ownPorts = () => [
    ...new Set([...stackPorts(settings.home), ...loopbackPorts(services), consolePort]),
  ];
  return { ...settings, services, ownPorts };
}

/** The worker opens ports that the stack's file does not list, so the kernel is asked each time. */
function stackPorts(home: string): number[] {
  const stack = readStack(home);
  if (!stack) return [];
  const live = Object.keys(stack.parts).flatMap((name) => livePart(stack, name) ?? []);
  return [...Object.values(stack.ports), ...live.flatMap(listeningPorts)];
}

function loopbackPorts({ temporal, store }: Services): number[] {
  return [`grpc://${temporal.address}`, ...(store.endpoint ? [store.endpoint] : [])]
    .map((address) => new URL(address))
    .filter(({ hostname }) => isLoopback(hostname))
    .map(({ port, protocol }) => Number(port) || ({ "grpc:": 7233, "https:": 443 }[protocol] ?? 80));
}

function isLoopback(hostname: string): boolean {
  return /^(localhost|127\.[\d.]+|\[::1\])$/.test(hostname);
}
