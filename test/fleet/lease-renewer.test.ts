import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "@jest/globals";
import { Client, Connection } from "@temporalio/client";
import { createHost } from "../../sandbox/host.js";
import { SandboxLost } from "../../sandbox/sandbox.js";
import { LeaseRenewer } from "../../workers/lease-renewer.js";
import { tempFolder, testServices } from "../support/services.js";

const HOST_LOST_MS = 1000;
/** In Temporal's API. */
const [RUNNING, PAUSED] = [1, 8];

test("a desktop gets no leave to act from an answer that came before a freeze, nor once its workflow has let it go", async () => {
  const { temporal, queue } = await testServices();
  const connection = await Connection.connect(temporal);
  const frozenAfterAnswer = {
    describe: async (input, next) => {
      const answer = await next(input);
      // A workflow that is paused in Temporal itself still claims its sandbox.
      if (answer.workflowExecutionInfo.status === RUNNING) answer.workflowExecutionInfo.status = PAUSED;
      await sleep(HOST_LOST_MS);
      return answer;
    },
  };
  const client = new Client({ connection, interceptors: { workflow: [frozenAfterAnswer] } });
  const workflow = await client.workflow.start("owner", {
    workflowId: queue,
    taskQueue: queue,
    memo: { sandboxes: ["one"] },
  });
  const host = createHost({
    home: tempFolder(),
    capacity: 1,
    firstActMs: 0,
    secrets: async () => [],
    ownPorts: () => [],
  });
  const setup = { owner: queue, display: { width: 640, height: 480 }, allow: [], hold: [], secrets: [] };
  try {
    const sandbox = await new LeaseRenewer(host, client, HOST_LOST_MS).host.open("one", setup, []);
    const press = { key: "1", epoch: 0, action: { action: "key", text: "Return" } };
    await expect(sandbox.run(press)).rejects.toThrow("lease to act has run out");
    await expect(sandbox.decide("any", true)).rejects.toThrow("lease to act has run out");

    await workflow.terminate();
    await expect(sandbox.renew({ actMs: 60_000, liveMs: 60_000 })).rejects.toThrow(SandboxLost);
    expect(await sandbox.hasBegun("1")).toBe(false);
  } finally {
    await Promise.all([host.close("one"), connection.close()]);
  }
});
