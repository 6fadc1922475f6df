// The files `*.taught.yaml` were written by a model through the relay, from the task's goal alone.
import { readFileSync } from "node:fs";
import { finish } from "../../demo/scripted-model/index.js";
import { packageFile } from "../../settings/package.js";
import { oversee } from "../rows/teacher.js";
import { startRig } from "../support/rig.js";
import { faultsIn, type TRIALS } from "./entering.js";
import { secretsOf } from "./jobs.js";

type Trial = Awaited<ReturnType<(typeof TRIALS)[keyof typeof TRIALS]>>;

/** The scripted model hands such a routine in, and a person allows what they are offered to. The last row is a second table. */
export async function teach({ app, job }: Pick<Trial, "app" | "job">, file: string, count: number) {
  const rig = await startRig({ secrets: secretsOf(app) });
  try {
    const routine = readFileSync(packageFile(`test/apps/${file}`), "utf8");
    rig.play(({ turn, results }) =>
      turn === 1
        ? [{ tool: "try_routine", input: { routine, save: true } }, finish()]
        : finish(results[0]!.text, { success: false }),
    );
    const task = { ...job.task, routine: undefined, approve: { requests: ["writes"] } };
    const run = async (options = {}) =>
      oversee(
        await rig.deskhand.startBatch(task, job.table, options),
        ({ always }) => (always ? "always" : "approve"),
        400_000,
      );
    const first = await run({ limit: count - 1 });
    const next = await run();
    return {
      rows: [...first.rows.slice(0, -1), next.rows.at(-1)!],
      decisions: [first.asked.length, next.asked.length],
    };
  } finally {
    await rig.close();
  }
}

/** The same, with every row set beside the app's database. */
export async function teachAndReplay(trial: Trial, file: string) {
  try {
    const { rows, decisions } = await teach(trial, file, trial.compare().length);
    const { "Numbers that differ from the database": _, ...faults } = faultsIn(rows, trial.compare());
    return {
      by: rows.map(({ by, state }) => by ?? state).join(" "),
      decisions,
      faults: Object.values(faults).flat(),
    };
  } finally {
    await trial.app.close();
  }
}
