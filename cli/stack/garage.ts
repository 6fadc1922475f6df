import { readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { syncPath } from "../../settings/durable.js";
import { LOCAL_BUCKET, LOCAL_REGION, stackPath } from "../../settings/stack.js";
import { execute } from "../install/programs.js";
import { nodeLaunch } from "./daemon.js";
import type { Context, Part } from "./part.js";
import { programForData, startedProgram } from "./versions.js";

/**
 * The socket is in the stack's folder. This path to it fits the 107 bytes of a socket address, however long the
 * folder's path is.
 */
const SOCKET = "/proc/self/cwd/store.sock";
const NODE_KEY_BYTES = 64;

/** Garage as the S3 store: one node, behind a proxy that syncs each write before it is acknowledged. */
export const garage: Part = {
  name: "store",
  ports: { store: 3900, storeRpc: 3901 },
  addresses: ({ ports }) => ({ store: `http://127.0.0.1:${ports.store}` }),

  plan: (context) => ({
    stamp: "synced",
    async launch() {
      const { settings, stack } = context;
      writeFileSync(configFile(context), configuration(context), { mode: 0o600 });
      discardTornFiles(metadataFolder(context));
      const server = [await programForData("garage", settings), "--config", configFile(context), "server"];
      const args = [
        "127.0.0.1",
        `${stack.ports.store}`,
        SOCKET,
        join(metadataFolder(context), "db.sqlite-wal"),
        ...server,
      ];
      // By default it logs every request, and in colour even to a file.
      const env = { RUST_LOG: "warn", NO_COLOR: "1" };
      return {
        ...nodeLaunch("dist/cli/stack/proxy/store-main.js", env, args),
        cwd: stackPath(settings.home),
      };
    },
  }),

  async prepare(context) {
    const binary = await startedProgram("garage", context.settings);
    const run = (...args: string[]) => execute(binary, ["--config", configFile(context), ...args]);
    const { accessKeyId, secretAccessKey } = context.stack.credentials;
    const grant = () => run("bucket", "allow", "--read", "--write", "--key", accessKeyId, LOCAL_BUCKET);

    await grant().catch(async () => {
      const [node = ""] = (await run("node", "id", "--quiet")).split("@");
      const steps = [
        // The capacity only weighs nodes against each other; it is no quota.
        ["layout", "assign", "--zone", "local", "--capacity", "1G", node],
        ["layout", "apply", "--version", "1"],
        ["key", "import", "--yes", accessKeyId, secretAccessKey],
        ["bucket", "create", LOCAL_BUCKET],
      ];
      // A step fails if an interrupted command has already done it, so errors are ignored. The final grant works only
      // if all steps are done.
      for (const step of steps) await run(...step).catch(() => {});
      await grant();
    });
    const metadata = metadataFolder(context);
    for (const name of readdirSync(metadata)) syncPath(join(metadata, name));
    for (const folder of [metadata, join(metadata, ".."), stackPath(context.settings.home)]) syncPath(folder);
  },
};

/**
 * Garage writes its small files without syncing them, and does not start where a power cut has emptied one. None of
 * them holds data: with one node and one data folder, it and `prepare` make them anew.
 */
function discardTornFiles(metadata: string): void {
  const hasKey = statSync(join(metadata, "node_key"), { throwIfNoEntry: false })?.size === NODE_KEY_BYTES;
  // `data_layout` is rewritten on each start, and has to agree with a marker in the data folder.
  const names = ["data_layout", ...(hasKey ? [] : ["cluster_layout", "node_key"])];
  for (const name of names) rmSync(join(metadata, name), { force: true });
}

function metadataFolder({ settings }: Context): string {
  return stackPath(settings.home, "store", "metadata");
}

function configFile({ settings }: Context): string {
  return stackPath(settings.home, "garage.toml");
}

function configuration(context: Context): string {
  const {
    settings,
    stack: { ports, rpcSecret },
  } = context;
  return `metadata_dir = ${JSON.stringify(metadataFolder(context))}
data_dir = ${JSON.stringify(stackPath(settings.home, "store", "data"))}
db_engine = "sqlite"
replication_factor = 1
metadata_fsync = true
data_fsync = true
rpc_bind_addr = "127.0.0.1:${ports.storeRpc}"
rpc_public_addr = "127.0.0.1:${ports.storeRpc}"
rpc_secret = "${rpcSecret}"

[s3_api]
s3_region = "${LOCAL_REGION}"
api_bind_addr = "${SOCKET}"
`;
}
