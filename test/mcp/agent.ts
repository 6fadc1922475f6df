import { afterAll, expect } from "@jest/globals";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { CLI } from "../cli/cli.js";
import type { Rig } from "../support/rig.js";

/** Returns a function that runs `deskhand mcp` on a folder, and connects the MCP SDK's client to it. */
export function useAgents(office: { rig: Rig }) {
  const clients: Client[] = [];
  afterAll(() => Promise.all(clients.map((client) => client.close())));
  return async function serve(path: string, ...flags: string[]) {
    const client = new Client({ name: "test", version: "1" });
    clients.push(client);
    await client.connect(
      new StdioClientTransport({ command: CLI, args: ["mcp", path, ...flags], env: office.rig.env }),
    );
    const raw = (name: string, input = {}) => client.callTool({ name, arguments: input });
    return {
      client,
      raw,
      async call(name: string, input = {}) {
        const { isError, content, structuredContent } = await raw(name, input);
        if (isError) throw new Error(content[0].text);
        expect(JSON.parse(content[0].text)).toEqual(structuredContent);
        return structuredContent;
      },
    };
  };
}
