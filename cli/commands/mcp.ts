import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Settings } from "../../settings/settings.js";
import { TaskFolder } from "../mcp/folder.js";
import { createServer } from "../mcp/server.js";
import { amount } from "../task-flags.js";
import { say } from "../terminal.js";

/** Serves until the client closes standard input. Tasks go on without it. */
export async function mcp(
  settings: Settings,
  path: string,
  { usd, batchUsd }: { usd: string; batchUsd?: string },
): Promise<void> {
  const limits = {
    dailyUsd: amount("--usd", usd),
    batchUsd: batchUsd === undefined ? undefined : amount("--batch-usd", batchUsd),
  };
  const folder = await TaskFolder.open(path);
  serveStdio(() => createServer(settings, folder, limits), {
    onerror: ({ message }) => say(message, "red"),
  });
}
