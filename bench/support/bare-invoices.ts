// The baseline for a routine on the sample app: the same steps and look-ups, written by hand for Playwright alone.
import { deepStrictEqual } from "node:assert";
import type { Page } from "playwright-core";
import type { Invoice, InvoiceApp } from "../../test/support/simple-app/index.js";
import { FIELDS } from "../../test/support/simple-app/look.js";

export async function enterRow(page: Page, app: InvoiceApp, row: Invoice): Promise<void> {
  if (await isThere(page, app, row)) return;
  await page.goto(`${app.url}/invoices/new`);
  for (const field of FIELDS) await page.locator(`form[method=post] [name=${field}]`).fill(row[field]);
  await page.getByRole("button", { name: "Save" }).click();
  if (!(await isThere(page, app, row)))
    throw new Error(`${row.number} was saved, but the app does not list it.`);
}

async function isThere(page: Page, app: InvoiceApp, row: Invoice): Promise<boolean> {
  await page.goto(`${app.url}/invoices?number=${encodeURIComponent(row.number)}`);
  const cells = await page.locator("table td").allTextContents();
  if (cells.length > 0)
    deepStrictEqual(
      cells,
      FIELDS.map((field) => row[field]),
    );
  return cells.length > 0;
}
