// A click and its settled screenshot in HomeBank, locally and over RDP and VNC on loopback.
import { setTimeout as sleep } from "node:timers/promises";
import type { Point } from "../../task/action.js";
import { click, open } from "../../test/executor/desk.js";
import { BOOKS, HOMEBANK } from "../../test/listed-apps/homebank.js";
import { openWith } from "../../test/listed-apps/office.js";
import { startServer } from "../../test/listed-apps/servers.js";
import { median } from "./numbers.js";
import { ratio, table } from "./report.js";

const TIMES = 20;

/** A frame is stale where the screen is another this much later, without more input. */
const LATER_MS = 700;

/** The points of each kind are clicked in turn. */
const KINDS: Record<string, Point[]> = {
  "Switches a list": [
    [50, 447],
    [50, 407],
  ],
  "Opens or closes a dialog": [
    [555, 65],
    [522, 688],
  ],
  "Changes nothing": [
    [900, 200],
    [1000, 250],
  ],
};

async function measure(way: "local" | "rdp" | "vnc") {
  const files = { "books.xhb": BOOKS };
  const server = way === "local" ? undefined : await startServer(way, "homebank books.xhb", files);
  const desk = await openWith({ app: server?.entry ?? HOMEBANK }, { files });
  try {
    await desk.act(open(server ? "app" : "books.xhb"), { action: "wait", duration: 2 });
    const results = [];
    for (const points of Object.values(KINDS)) {
      const [times, stale] = [[] as number[], [] as boolean[]];
      for (let at = 0; at < TIMES; at++) {
        const began = performance.now();
        await desk.act(click(points[at % points.length]!));
        const seen = Buffer.from((await desk.sandbox.look("settled")).pixels);
        times.push(performance.now() - began);
        await sleep(LATER_MS);
        stale.push(!seen.equals((await desk.sandbox.look("settled")).pixels));
      }
      results.push({ ms: median(times), stale: stale.filter(Boolean).length });
    }
    return results;
  } finally {
    await desk.close();
    server?.close();
  }
}

export async function compareClicks(): Promise<void> {
  const [local, rdp, vnc] = [await measure("local"), await measure("rdp"), await measure("vnc")];
  table(
    `A click and its settled frame at the sandbox, as the median of ${TIMES} in milliseconds:`,
    ["The click", "Local", "RDP", "Ratio", "VNC", "Ratio", "Stale frames: local, RDP, VNC"],
    Object.keys(KINDS).map((kind, at) => {
      const [here, ...far] = [local[at]!, rdp[at]!, vnc[at]!];
      const stale = [here, ...far].map(({ stale }) => stale).join(", ");
      return [kind, here.ms, ...far.flatMap(({ ms }) => [ms, ratio(ms, here.ms)]), stale];
    }),
  );
}
