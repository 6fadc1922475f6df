import { expect, test } from "@jest/globals";
import { invoiceJob, pdfNameOf } from "./jobs.js";
import { teach } from "./taught.js";
import { invoiceRows, startTryton } from "./tryton.js";

test("a routine that a model wrote enters an invoice with its lines and its PDF and posts it, a wrong supplier is not saved, and a closed period leaves a draft", async () => {
  const app = await startTryton();
  try {
    const [one, good, , other] = invoiceRows(4);
    const closed = { ...other!, date: "2026-01-15" };
    const job = invoiceJob(app, [good!, { ...one!, supplier: "Fjord Shipping" }, closed]);
    const { rows, decisions } = await teach({ app, job }, "tryton.taught.yaml", 3);

    expect(rows).toMatchObject([
      { state: "succeeded", output: { invoiceNumber: app.invoices()[0]!.number } },
      {
        state: "failed",
        reason: expect.stringMatching(/"Fjord Shipping" is not an option.*"Fjord Software"/),
      },
      { state: "partial", reason: expect.stringContaining("period") },
    ]);
    expect([decisions[0] <= 12, decisions[1]]).toEqual([true, 1]);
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
    await app.close();
  }
}, 600_000);
