import { once } from "node:events";
import { mkdir, rm } from "node:fs/promises";
import type { Socket } from "node:net";
import { dirname, join } from "node:path";
import { type Proxies, proxyFor } from "../../settings/proxies.js";
import { isRemote } from "../../task/apps.js";
import type { Form } from "../../task/form.js";
import { HostPattern } from "../../task/hosts.js";
import type { Secret } from "../../task/secret.js";
import type { Takeover } from "../../task/takeover.js";
import type { HeldRequest, Release, Setup, Traffic } from "../sandbox.js";
import { type Resolver, systemResolver } from "./addresses.js";
import { destinationOf, type Endpoint } from "./allowlist.js";
import { isBrowserServiceHost } from "./browser-services.js";
import { openCertificate } from "./certificate.js";
import { withTimeout } from "./company-proxy.js";
import { Exceptions } from "./exceptions.js";
import { Gate } from "./gate.js";
import { Grants } from "./grants.js";
import { Holds } from "./holds.js";
import { Journal } from "./journal.js";
import { createMask } from "./mask.js";
import { createProxy } from "./proxy.js";
import { Refusals } from "./refusals.js";
import { serveRemote } from "./remotes.js";
import { Rules } from "./rules.js";
import { Takeovers } from "./takeovers.js";
import { Upstream } from "./upstream.js";

interface EgressOptions extends Pick<Setup, "allow" | "hold" | "except" | "apps"> {
  /** The unix socket to listen on. One that a dead guard left behind is replaced. */
  socket: string;
  /** The proxy's own state folder. The sandbox cannot reach it, and it survives a restart of the guard. */
  state: string;
  /** The ports of Deskhand's own services. This is called for every connection, since a service may have moved. */
  ownPorts: () => number[];
  /** The company's proxies. This is called for every connection, since a password may have changed. */
  proxies?: () => Proxies | undefined;
  /** These are masked in everything that is reported. */
  secrets: Secret[];
  /** The default is the system's resolver. */
  resolve?: Resolver;
  /** Called whenever a request begins to wait for a person; `traffic` already lists it. */
  onHeld?: () => void;
  /** The form that the page showed at its latest input before the request to `url`, masked. */
  lastForm?: (url: string) => Promise<Form | null>;
  /** Called before anything is sent to a server. Data in a tunnel is opaque, so it never counts as a read. */
  onSending?: (isRead: boolean, takeover: Takeover | undefined) => void;
}

/** A sandbox's only way to the network. */
interface Egress {
  /**
   * The value for `Boot.trustedKey`. It stays the same after a restart, and is undefined if the task has no request
   * rule.
   */
  trustedKey: string | undefined;
  traffic(): Traffic;
  /** Resolves once the server has answered, or after a minute. Deciding again returns the first result. */
  decide(id: string, approved: boolean): Promise<Release>;
  /** Approves a held request, and all of that kind from now on. */
  allowAlways(id: string, kind: string): Promise<Release>;
  grants: Pick<Grants, "set" | "setAlways" | "passed">;
  /** Must be called before each input that the task gives. */
  noteInput: Grants["noteInput"];
  /**
   * Called before a check fetches a page. It ends a takeover only if nobody is attending, since the check may have
   * begun before the takeover.
   */
  noteFetch(): void;
  /** These three methods are documented in `Sandbox`. */
  takeOver(takeover: Takeover): void;
  attend(left: AbortSignal): Promise<void>;
  ownRequests(): HeldRequest[];
  /** Ends every connection. */
  close(): Promise<void>;
}

export async function startEgress(options: EgressOptions): Promise<Egress> {
  const { socket, state, hold, ownPorts, resolve = systemResolver, onHeld = () => {} } = options;
  const {
    except = [],
    lastForm = async () => null,
    onSending = () => {},
    proxies = () => undefined,
  } = options;
  await mkdir(state, { recursive: true, mode: 0o700 });
  const allow = options.allow.map((entry) => HostPattern.parse(entry));
  const resolveWithTimeout = withTimeout(resolve);
  const rules = new Rules(hold, (name) => (proxies() ? resolveWithTimeout : resolve)(name));
  const mask = createMask(options.secrets);
  const refusals = new Refusals(join(state, "refused.json"));
  const journal = new Journal(join(state, "requests"));
  const grants = new Grants(join(state, "grants.json"), journal);
  const takeovers = new Takeovers(join(state, "takeover.json"));
  const holds = new Holds(journal, grants, takeovers, onHeld);
  const certificate = hold.length > 0 ? await openCertificate(join(state, "certificate.json")) : undefined;
  const upstream = new Upstream(proxies, (isRead) => onSending(isRead, takeovers.current));
  const upstreamForReads = new Upstream(proxies, () => onSending(true, takeovers.current));

  function findDestination(endpoint: Endpoint, allow: string[], secure = true) {
    const isProxied = proxyFor(proxies(), { ...endpoint, secure }) !== undefined;
    const list = { allow, ownPorts, proxies: proxies(), resolve: isProxied ? resolveWithTimeout : resolve };
    return destinationOf(list, endpoint, secure);
  }

  const server = createProxy({
    async route(endpoint, secure) {
      const verdict = await findDestination(endpoint, allow, secure);
      return "why" in verdict ? verdict : { destination: verdict, rules: await rules.at(verdict) };
    },
    report({ host, port }, { allow, why }) {
      if (isBrowserServiceHost(host)) return;
      refusals.add({ host: mask(`${host}:${port}`), at: Date.now(), allow: allow.map(mask), why: mask(why) });
    },
    gate: new Gate({
      holds,
      grants,
      exceptions: new Exceptions(except),
      takeovers,
      upstream,
      upstreamForReads,
      mask,
      lastForm,
    }),
    upstream,
    certificate: certificate?.context,
  });
  // Connections are tracked here, because the server's own list leaves out tunnels.
  const clients = new Set<Socket>();
  server.on("connection", (client) => {
    clients.add(client.once("close", () => clients.delete(client)));
  });
  await rm(socket, { force: true });
  await once(server.listen(socket), "listening");

  const remotes = await Promise.all(
    (options.apps ?? []).filter(isRemote).map((app) =>
      serveRemote(app, {
        folder: dirname(socket),
        resolve: findDestination,
        upstream,
      }),
    ),
  );

  /** Called when the task acts again. From then on, the page's requests belong to the task. */
  function endTakeover(): void {
    if (!takeovers.current) return;
    holds.dropOwn();
    takeovers.end();
  }

  return {
    trustedKey: certificate?.trustedKey,
    traffic: () => ({ held: holds.list("task"), refused: refusals.list() }),
    decide(id, approved) {
      if (approved && holds.list("task").some((held) => held.id === id)) endTakeover();
      return holds.decide(id, approved);
    },
    allowAlways(id, kind) {
      endTakeover();
      return holds.allow(id, kind);
    },
    grants,
    noteInput(input) {
      endTakeover();
      grants.noteInput(input);
    },
    noteFetch() {
      if (!takeovers.isAttended) endTakeover();
    },
    takeOver(takeover) {
      takeovers.begin(takeover);
      // A person's keys and clicks do not pass through the guard, so the takeover itself counts as input.
      grants.noteInput("other");
    },
    async attend(left) {
      await takeovers.attend(left);
      if (!takeovers.isAttended) holds.dropOwn();
    },
    ownRequests: () => holds.list("person"),
    async close() {
      const closed = once(server.close(), "close");
      for (const client of clients) client.destroy();
      for (const remote of remotes) remote.close();
      upstream.close();
      upstreamForReads.close();
      await closed;
    },
  };
}
