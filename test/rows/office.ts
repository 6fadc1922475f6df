import { afterAll, afterEach, beforeAll } from "@jest/globals";
import { rowsOf, tableOf } from "../batch/office.js";
import { eventually } from "../support/eventually.js";
import { type Rig, startRig } from "../support/rig.js";
import { type Ledger, PASSWORD, startLedger } from "./ledger.js";

/** A table of rows that are each written as `NUMBER`, `NUMBER,SUPPLIER` or `NUMBER,SUPPLIER,AMOUNT`. */
export function table(...rows: string[]): string {
  const cells = rows.map((row) => row.split(","));
  return tableOf(
    cells.map(([number, supplier = "Acme", amount = "80.00"]) => ({ number, supplier, amount })),
  );
}

/** One rig for a test file, and a ledger for each test that asks for one. */
export function useLedgers(env = {}) {
  const ledgers: Ledger[] = [];
  const office = {
    rig: undefined as unknown as Rig,
    async ledger(options?: Parameters<typeof startLedger>[0]) {
      ledgers.push(await startLedger(options));
      return ledgers.at(-1)!;
    },
    /** Runs a batch until it ends, pauses or needs a person. */
    async run(task, rows: string, options = {}) {
      return office.follow(await office.rig.deskhand.startBatch(task, rows, options));
    },
    async follow(batch) {
      const status = await eventually(async () => {
        const now = await batch.status();
        if (now.state === "running") throw new Error(`The batch is still running: ${JSON.stringify(now)}`);
        return now;
      }, 220_000);
      const rows = await rowsOf(batch);
      return { batch, status, rows, states: rows.map(({ state }) => state).join(" ") };
    },
  };
  beforeAll(async () => {
    office.rig = await startRig({ secrets: { password: { value: PASSWORD, host: "127.0.0.1" } }, env });
  });
  afterEach(() => Promise.all(ledgers.splice(0).map((ledger) => ledger.close())));
  afterAll(() => office.rig.close());
  return office;
}
