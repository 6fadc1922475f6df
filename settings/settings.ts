import type { Catalog } from "../conversation/catalog.js";
import type { App } from "../task/apps.js";
import type { Listen } from "./listen.js";
import type { CompanyProxy, Proxies } from "./proxies.js";

/** Where Temporal is. */
export interface TemporalSettings {
  address: string;
  namespace: string;
  apiKey?: string;
  tls?: boolean | { ca?: Buffer; cert?: Buffer; key?: Buffer; serverName?: string };
  proxy?: CompanyProxy;
}

/** Where the bucket is. Without `credentials`, the AWS SDK finds its own. */
export interface StoreSettings {
  bucket: string;
  /** Empty, or ends with a slash. */
  prefix: string;
  region?: string;
  endpoint?: string;
  credentials?: { accessKeyId: string; secretAccessKey: string };
  proxies?: Proxies;
}

/** What clients and workers connect to: the user's own services, or else the local stack's. */
export interface Services {
  temporal: TemporalSettings;
  store: StoreSettings;
  /** The task queue that all workers share. */
  queue: string;
  /** Encrypts what goes to Temporal and the store. */
  encryptionKey?: string;
}

/** How to reach the chosen provider. Without a key or `credentials`, the AWS and Google SDKs find their own. */
export interface ApiSettings {
  /** On Vertex, an access token. */
  apiKey?: string;
  baseUrl?: string;
  region?: string;
  /** The workspace on the Claude API, for a key that spans several. */
  workspace?: string;
  /** The project on Vertex. */
  project?: string;
  /** The AWS credentials for Bedrock. */
  credentials?: { accessKeyId: string; secretAccessKey: string; sessionToken?: string };
  proxies?: Proxies;
}

export type Environment = Record<string, string | undefined>;

/** The environment, parsed once at an entry point and passed down. */
export interface Settings {
  /** The state folder. A worker keeps its sandboxes, its profiles and the name of its host queue there. */
  home: string;
  /** Where downloaded programs go. */
  cache: string;
  /** The user's own Temporal. It requires `store`, and no local stack is started then. */
  temporal?: TemporalSettings;
  /** The user's own bucket. */
  store?: StoreSettings;
  queue?: string;
  api: ApiSettings;
  /** The company's proxies, for all traffic that leaves this machine. */
  proxies?: Proxies;
  catalog: Catalog;
  sandbox: "bubblewrap" | "docker" | "podman";
  /** The most sandboxes that a worker has at a time. */
  capacity: number;
  secretsFile: string;
  /** The apps that the admin lists, in addition to the four that every desktop has. */
  apps: App[];
  /** How long a host may be silent before its tasks move on without it. */
  hostLostMs: number;
  /**
   * Where a worker serves the live view of its desktops. `url` is where consoles reach that, if not at `listen` itself.
   */
  liveView: { listen: Listen; url?: string };
  /** Without `listen`, the local stack picks the console's port. */
  console: { listen?: Listen; url?: string; token?: string; temporalUi?: string };
  /** How long a task is kept after its end. The default is for ever. */
  retentionMs?: number;
  encryptionKey?: string;
  /** Where a worker serves its health and metrics. The default is a port of `METRICS_PORTS`. */
  metrics?: Listen;
  logLevel: "error" | "warn" | "info";
  /** The variables themselves, with paths made absolute, for the processes that we start. */
  env: Environment;
}

export interface WorkerSettings extends Settings {
  services: Services;
  /** Loopback ports that no sandbox may reach. */
  ownPorts(): number[];
}
