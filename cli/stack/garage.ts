import { writeFileSync } from "node:fs";
import { LOCAL_BUCKET, LOCAL_REGION, stackPath } from "../../settings/stack.js";
import { execute, program } from "../install/programs.js";
import type { Context, Part } from "./part.js";

/** Garage as the S3 store: one node, which syncs each write before it answers. */
export const garage: Part = {
  name: "store",
  ports: { store: 3900, storeRpc: 3901 },
  addresses: ({ ports }) => ({ store: `http://127.0.0.1:${ports.store}` }),

  plan: (context) => ({
    stamp: "",
    async launch() {
      writeFileSync(configFile(context), configuration(context), { mode: 0o600 });
      return {
        command: [await program("garage", context.settings), "--config", configFile(context), "server"],
        // By default it logs every request, and in colour even to a file.
        env: { RUST_LOG: "warn", NO_COLOR: "1" },
      };
    },
  }),

  async prepare(context) {
    const binary = await program("garage", context.settings);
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
      // A step fails where an interrupted command has already done it. The grant needs them all, so it is the test.
      for (const step of steps) await run(...step).catch(() => {});
      await grant();
    });
  },
};

function configFile({ settings }: Context): string {
  return stackPath(settings.home, "garage.toml");
}

function configuration({ settings, stack: { ports, rpcSecret } }: Context): string {
  return `metadata_dir = ${JSON.stringify(stackPath(settings.home, "store", "metadata"))}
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
api_bind_addr = "127.0.0.1:${ports.store}"
`;
}
