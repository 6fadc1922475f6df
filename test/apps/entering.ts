// Enters a table into a real app through kills, an expired login and bad cells, and sets every state beside the database.
import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Row } from "../../client/index.js";
import { rowsOf } from "../batch/office.js";
import { startMortalRig } from "../support/chaos.js";
import { cardJob, cardOf, invoiceJob, pdfNameOf, secretsOf, ticketJob, ticketOf } from "./jobs.js";
import { pdfOf } from "./pdf.js";
import { startRedmine, ticketRows } from "./redmine.js";
import { cardRows, startRequestTracker } from "./request-tracker.js";
import { invoiceRows, startTryton } from "./tryton.js";

const VICTIMS = ["worker", "guard", "sandbox", "temporal", "store", "executor"] as const;

/** Spreads the bad cells over a table, past its first row. */
function spoil<T>(rows: T[], spoilers: ((row: T) => Partial<T>)[]) {
  const bad = new Map(
    spoilers.map((spoiler, at) => [
      Math.ceil(((at + 0.5) * rows.length) / spoilers.length) % rows.length || 1,
      spoiler,
    ]),
  );
  return {
    rows: rows.map((row, at) => ({ ...row, ...bad.get(at)?.(row) })),
    isBad: (at: number) => bad.has(at),
  };
}

/** For records whose subject begins with their row's ref. */
function compareByRef<T extends { ref: string }>(
  rows: T[],
  records: { id: number; subject: string }[],
  wanted: (row: T, at: number) => object[],
) {
  return rows.map((row, at) => {
    const found = records.filter(({ subject }) => subject.split(" ")[0] === row.ref);
    return {
      found: found.map(({ id: _, ...record }) => record),
      wanted: wanted(row, at),
      reference: found[0] && String(found[0].id),
    };
  });
}

/** Each gives a job, how far the app has come with it, and for each row the records that the app has and must have. */
export const TRIALS = {
  async redmine(count: number, badCells: number) {
    const app = await startRedmine();
    const spoilers = [
      () => ({ assignee: "Anna Ber" }),
      () => ({ priority: "Highest" }),
      // The field takes 255 characters.
      () => ({ title: "Long ".repeat(60).trim() }),
      () => ({ tracker: "Bugs" }),
      () => ({ assignee: "Jurgen Muller" }),
    ];
    const { rows, isBad } = spoil(ticketRows(count), spoilers.slice(0, badCells));
    return {
      app,
      job: ticketJob(app, rows),
      progress: () => app.tickets().length / (count - badCells),
      compare: () => compareByRef(rows, app.tickets(), (row, at) => (isBad(at) ? [] : [ticketOf(row)])),
    };
  },

  async requestTracker(count: number, badCells: number) {
    const app = await startRequestTracker();
    const spoilers = [() => ({ assignee: "Anna Ber" }), () => ({ category: "Legal" })];
    const { rows, isBad } = spoil(cardRows(count), spoilers.slice(0, badCells));
    return {
      app,
      job: cardJob(app, rows),
      progress: () => app.cards().length / (count - badCells),
      compare: () => compareByRef(rows, app.cards(), (row, at) => (isBad(at) ? [] : [cardOf(row)])),
    };
  },

  async tryton(count: number, badCells: number) {
    const app = await startTryton();
    const line = (account: string, amount: string, total = amount) => ({
      lines: [{ account, amount }],
      total,
    });
    const spoilers = [
      () => ({ supplier: "Fjord Shipping" }),
      () => line("Rental", "10.00"),
      () => line("Rent", "10.00", "100.00"),
      () => ({ supplier: "Acme" }),
      () => line("5779", "10.00"),
    ];
    const { rows, isBad } = spoil(invoiceRows(count), spoilers.slice(0, badCells));
    const compare = () =>
      rows.map((row, at) => {
        const found = app.invoices().filter(({ reference }) => reference === row.number);
        const { number: reference, ...rest } = row;
        const attachments = [
          { name: pdfNameOf(row), sha256: createHash("sha256").update(pdfOf(reference)).digest("hex") },
        ];
        return {
          found: found.map(({ number: _, ...invoice }) => invoice),
          wanted: isBad(at) ? [] : [{ ...rest, reference, state: "posted", attachments }],
          reference: found[0]?.number,
        };
      });
    const partsDone = () =>
      app
        .invoices()
        .reduce((sum, { attachments, number }) => sum + 1 + attachments.length + Number(number !== null), 0);
    return {
      app,
      job: invoiceJob(app, rows),
      progress: () => partsDone() / (3 * (count - badCells)),
      compare,
    };
  },
};

interface Options {
  rows: number;
  badCells: number;
  kills: number;
  /** Picks the moment of each kill. */
  random: () => number;
  /** The longest wait between a save and the kill that follows it. */
  spreadMs: number;
  onKill?: (victim: string) => void;
}

export async function enterThroughMishaps(
  name: keyof typeof TRIALS,
  { rows, badCells, kills, random, spreadMs, onKill }: Options,
) {
  const { app, job, progress, compare } = await TRIALS[name](rows, badCells);
  const { rig, kill, stopStack } = await startMortalRig({
    secrets: secretsOf(app),
    env: { ANTHROPIC_API_KEY: "" },
  });
  try {
    const batch = await rig.deskhand.startBatch(job.task, job.table);
    let isOver = false;
    let killed = 0;
    const after = async (share: number) => {
      while (!isOver && progress() < share) await sleep(500);
      await sleep(random() * spreadMs);
    };
    async function killInTurn() {
      for (; killed < kills; killed++) {
        await after((0.9 * (killed + 0.5)) / kills);
        if (isOver) return;
        const victim = VICTIMS[killed % VICTIMS.length]!;
        onKill?.(victim);
        await kill(victim);
      }
    }
    const [status] = await Promise.all([
      batch.wait({ pending: true }).finally(() => (isOver = true)),
      killInTurn(),
      after(0.55).then(app.expireLogins),
    ]);
    const results = await rowsOf(batch);
    return { status, results, killed, faults: faultsIn(results, compare()) };
  } finally {
    await Promise.all([rig.close(), app.close()]);
    await stopStack();
  }
}

export function faultsIn(
  results: Row[],
  compared: { found: object[]; wanted: object[]; reference?: string | null }[],
) {
  const rowsWhere = (test: (row: (typeof compared)[number] & Row) => boolean) =>
    results
      .map((result, at) => ({ ...result, ...compared[at]! }))
      .filter(test)
      .map(({ row, state, reason }) => `Row ${row}, ${state}: ${reason}`);
  return {
    "Good rows missing": rowsWhere(({ found, wanted }) => wanted.length > found.length),
    "Rows entered twice": rowsWhere(({ found }) => found.length > 1),
    "Records with a wrong value": rowsWhere(
      ({ found, wanted }) => found.length > 0 && wanted.length > 0 && !isDeepStrictEqual(found[0], wanted[0]),
    ),
    "Bad rows saved": rowsWhere(({ found, wanted }) => found.length > wanted.length),
    "States that differ from the database": rowsWhere(
      ({ found, state }) => !(found.length > 0 ? ["succeeded", "skipped"] : ["failed"]).includes(state),
    ),
    "Numbers that differ from the database": rowsWhere(
      ({ output, reference }) => (output?.reference ?? null) !== (reference ?? null),
    ),
  };
}
