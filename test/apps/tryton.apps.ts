import { expect, test } from "@jest/globals";
import { rowsOf } from "../batch/office.js";
import { startRig } from "../support/rig.js";
import { invoiceJob, pdfNameOf, secretsOf } from "./jobs.js";
import { invoiceRows, startTryton } from "./tryton.js";

test("an invoice is entered with its lines and its PDF and posted, a wrong supplier is not saved, and a closed period leaves a draft", async () => {
  const app = await startTryton();
  const rig = await startRig({ secrets: secretsOf(app), env: { ANTHROPIC_API_KEY: "" } });
  try {
    const [one, good, , other] = invoiceRows(4);
    const closed = { ...other!, date: "2026-01-15" };
    const { task, table } = invoiceJob(app, [{ ...one!, supplier: "Fjord Shipping" }, good!, closed]);
    const batch = await rig.deskhand.startBatch(task, table);
    await batch.wait();

    expect(await rowsOf(batch)).toMatchObject([
      {
        state: "failed",
        reason: expect.stringMatching(/"Fjord Shipping" is not an option.*"Fjord Software"/),
      },
      { state: "succeeded", by: "routine", output: { reference: app.invoices()[0]!.number } },
      { state: "partial", reason: expect.stringContaining("period") },
    ]);
    const stored = ({ number, ...row }) => ({
      ...row,
      reference: number,
      attachments: [{ name: pdfNameOf({ number }) }],
    });
    expect(app.invoices()).toMatchObject([
      { ...stored(good), state: "posted" },
      { ...stored(closed), state: "draft" },
    ]);
  } finally {
    await Promise.all([rig.close(), app.close()]);
  }
}, 600_000);
