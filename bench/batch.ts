// Tables go into Redmine and Tryton through kills, an expired login and bad cells, judged by the apps' databases.
import { enterThroughMishaps } from "../test/apps/entering.js";
import { seeded } from "./support/numbers.js";
import { progress, table } from "./support/report.js";

const KILLS = Number(process.env.KILLS ?? 20);
const BAD_CELLS = 5;

/** A kill comes at any moment up to about one part's time after a save. */
const APPS = [
  { app: "redmine", rows: 300, spreadMs: 2000 },
  { app: "tryton", rows: 30, spreadMs: 15_000 },
] as const;

for (const { app, rows: usual, spreadMs } of APPS.filter(
  ({ app }) => app === (process.env.APP?.toLowerCase() ?? app),
)) {
  const [rows, began] = [Number(process.env.ROWS ?? usual), Date.now()];
  const onKill = (victim: string) => progress(`${Math.round((Date.now() - began) / 1000)} s: ${victim}`);
  const options = { rows, badCells: BAD_CELLS, kills: KILLS, random: seeded().next, spreadMs, onKill };
  const { status, results, killed, faults } = await enterThroughMishaps(app, options);
  for (const { row, state, reason } of results)
    if (state !== "succeeded") progress(`Row ${row}, ${state}: ${reason}`);
  table(
    `${rows} rows into ${app}, with ${killed} kills, an expired login and ${BAD_CELLS} bad cells:`,
    ["Measure", "Result"],
    [
      ["Rows", status.summary ?? status.pending?.text ?? ""],
      ...Object.entries(faults).map(([name, found]) => [name, found.length]),
      ["Minutes", (Date.now() - began) / 60_000],
    ],
  );
  if (Object.values(faults).flat().length > 0) process.exitCode = 1;
}
