import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { fileNameFor } from "../../sandbox/disk.js";
import { sampleOf } from "../../sandbox/egress/samples/sample.js";
import { folderAt } from "../../sandbox/folder.js";
import { createHost } from "../../sandbox/host.js";
import { killProcess } from "../../sandbox/processes.js";
import { tempFolder } from "../support/services.js";
import { afterTest, clientOf, firstHeld, startSite } from "./rig.js";

test("a grant given to a sandbox outlasts its guard, and covers one write", async () => {
  const site = await startSite();
  const host = `127.0.0.1:${site.port}`;
  const home = tempFolder();
  const sandboxes = createHost({ home, capacity: 1, ownPorts: () => [], secrets: async () => [] });
  afterTest(() => sandboxes.close("a"));
  const setup = {
    owner: "task",
    display: { width: 800, height: 600 },
    allow: [host],
    hold: "writes",
    secrets: [],
  };
  const sandbox = await sandboxes.open("a", setup, []);
  const folder = folderAt(join(home, "sandboxes", fileNameFor("a")));
  const { post } = clientOf(join(folder.egress, "proxy.sock"));

  const values = [{ name: "number", type: "text", texts: ["A-17"], of: "row" }];
  const request = {
    method: "POST",
    url: `http://${host}/invoices`,
    fields: [{ name: "number", value: "A-17" }],
  };
  const saves = [[sampleOf(request, values, null)]];
  await sandbox.grant({ row: "row-1", part: "", number: 0, by: "model", approval: "model", saves, values });
  await killProcess(folder.guardProcess);
  // Any call starts the guard again.
  await sandbox.traffic();
  expect((await post(`http://${host}/invoices`)).text).toBe("saved");

  const again = post(`http://${host}/invoices`);
  const { id } = await firstHeld(() => sandbox.traffic());
  expect(await sandbox.decide(id, false)).toEqual({ fate: "denied" });
  expect((await again).status).toBe(403);
  expect(site.requests).toHaveLength(1);
});
