// The four ways into Deskhand, each as its user has it, and with nothing cached.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { connect } from "../../client/index.js";
import { packageFile } from "../../settings/package.js";
import { serveConsole } from "../../test/console/console.js";
import type { Rig } from "../../test/support/rig.js";

const CLI = packageFile("dist/cli/main.js");
const TELL_PEAK =
  'data:text/javascript,process.on("exit",()=>console.error(/VmHWM:\\s+(\\d+)/.exec(process.getBuiltinModule("fs").readFileSync("/proc/self/status"))[1]))';

/** Runs Node. Returns the most memory that it held, in megabytes. */
export async function node(args: string[], env: Rig["env"]): Promise<number> {
  const { stderr } = await promisify(execFile)(process.execPath, ["--import", TELL_PEAK, ...args], {
    env,
    maxBuffer: 2 ** 26,
  }).catch((error) => {
    // A task that was cancelled is reported in full, and with the status 1.
    if (error.code !== 1 || error.stderr.includes("error: ")) throw error;
    return error;
  });
  return (Number(stderr.trim().split("\n").at(-1)) * 1024) / 1e6;
}

/** No worker takes what is started through these, so none is busy with it during the next measurement. */
export async function openDoors(rig: Rig, taskFolder: string) {
  const services = { ...rig.services, queue: "nobody" };
  const env = { ...rig.env, DESKHAND_QUEUE: services.queue };
  const agent = new Client({ name: "bench", version: "1" });
  const [library, served] = await Promise.all([
    connect({ services, catalog: { provider: "anthropic", custom: {} } }),
    serveConsole(env),
    agent.connect(new StdioClientTransport({ command: CLI, args: ["mcp", taskFolder], env })),
  ]);
  return {
    cli: (...args: string[]) => node([CLI, ...args], env),
    library,
    async console(path: string, body?: FormData | string) {
      const headers = { authorization: `Bearer ${served.token}` };
      const response = await fetch(`${served.origin}/api/tasks${path}`, {
        headers,
        ...(body && { method: "POST", body }),
      });
      if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
      return response.headers.get("content-type")!.includes("json") ? response.json() : response.blob();
    },
    async mcp(name: string, input = {}) {
      const { isError, content } = await agent.callTool({ name, arguments: input });
      if (isError) throw new Error(`${name}: ${JSON.stringify(content)}`);
    },
    close: () => Promise.all([library.close(), served.close(), agent.close()]),
  };
}
export type Doors = Awaited<ReturnType<typeof openDoors>>;
