import { expect, test } from "@jest/globals";
import { readTaskFile } from "../../client/task-file.js";
import { startDemo } from "../../demo/demo.js";
import { packageFile } from "../../settings/package.js";
import { rowsOf, uniqueName } from "../batch/office.js";
import { startRig } from "../support/rig.js";

test("the example's task file enters its table in the sample app without a model, but for an unknown vendor", async () => {
  const demo = await startDemo();
  const rig = await startRig({ secrets: demo.secrets, env: { ANTHROPIC_API_KEY: "" } });
  try {
    const example = await readTaskFile(packageFile("examples/invoices.yaml"));
    const task = { ...example, name: uniqueName(), open: demo.app.url, approve: {} };
    const batch = await rig.deskhand.startBatch(task, demo.table);
    await batch.wait();

    const entered = demo.app.entered();
    expect(
      entered.map(({ number, vendor, date, lines }) => [number, vendor.name, date, lines.length]),
    ).toEqual([
      ["A-0017", "Müller Bürobedarf", "2026-12-03", 2],
      ["A-0018", "Acme, Inc.", "2026-12-07", 1],
      ["A-0019", "O'Neill & Sons", "2026-12-11", 3],
      ["A-0021", "Northwind", "2026-12-18", 1],
      ["A-0022", "Čech a syn", "2026-12-29", 2],
    ]);
    const outcomes = (await rowsOf(batch)).map(({ output, reason }) => output?.reference ?? reason);
    const refusal = expect.stringContaining('"Northwind Foods" is not an option');
    expect(outcomes).toEqual(entered.map(({ document }) => document).toSpliced(3, 0, refusal));
  } finally {
    await Promise.all([rig.close(), demo.close()]);
  }
});
