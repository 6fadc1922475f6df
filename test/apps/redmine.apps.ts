import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { parse } from "csv-parse/sync";
import { seeded } from "../../bench/support/numbers.js";
import { deskhand } from "../cli/cli.js";
import { startRig } from "../support/rig.js";
import { tempFolder } from "../support/services.js";
import { enterThroughMishaps, TRIALS } from "./entering.js";
import { secretsOf, ticketJob, ticketOf } from "./jobs.js";
import { startRedmine, ticketRows } from "./redmine.js";
import { teachAndReplay } from "./taught.js";

test("the command enters tickets without a model, and Redmine's numbers are in results.csv", async () => {
  const app = await startRedmine();
  const rig = await startRig({ secrets: secretsOf(app), env: { ANTHROPIC_API_KEY: "" } });
  try {
    const [rows, out] = [ticketRows(7), tempFolder()];
    const { file, table, task } = ticketJob(app, rows);
    const batch = (...flags: string[]) => deskhand(["batch", file, table, "--out", out, ...flags], rig.env);
    expect([(await batch("--dry-run", "--limit", "2")).code, app.tickets()]).toEqual([0, []]);

    const { code, stderr } = await batch();
    expect([code, stderr]).toEqual([0, expect.stringContaining("No look-up shows description")]);
    expect(app.tickets()).toEqual(rows.map((row, at) => ({ id: at + 1, ...ticketOf(row) })));
    const results = parse(readFileSync(join(out, "results.csv")), { bom: true, columns: true });
    expect(results.map(({ reference }) => reference).join("")).toBe("1234567");

    // Under another name Deskhand remembers nothing, so only the look-up can know them.
    const renamed = await rig.deskhand.startBatch({ ...task, name: `${task.name}-2` }, table);
    expect([(await renamed.wait()).summary, app.tickets().length]).toEqual(["7 skipped", 7]);
  } finally {
    await Promise.all([rig.close(), app.close()]);
  }
});

test("through kills, an expired login and bad cells, each good ticket is entered once and every state is true", async () => {
  const options = { rows: 20, badCells: 5, kills: 6, random: seeded().next, spreadMs: 0 };
  const { status, faults } = await enterThroughMishaps("redmine", options);
  expect([status.summary, Object.values(faults).flat()]).toEqual(["15 succeeded, 5 failed", []]);
}, 400_000);

test("a routine that a model wrote enters tickets after four decisions, and the next table after one", async () => {
  expect(await teachAndReplay(await TRIALS.redmine(3, 0), "redmine.taught.yaml")).toEqual({
    by: "model routine routine",
    decisions: [4, 1],
    faults: [],
  });
});
