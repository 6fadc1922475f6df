// The baseline for a routine on Tryton: the same steps and look-ups, written by hand for Playwright alone.
import { deepStrictEqual, strictEqual } from "node:assert";
import { basename } from "node:path";
import type { Locator, Page } from "playwright-core";
import type { InvoiceRow, Tryton } from "../../test/apps/tryton.js";

type Row = InvoiceRow & { pdf: string };

/** A part has one save. Its steps go on from the page that its look-up left. */
interface Part {
  name: string;
  isDone: (page: Page, app: Tryton, row: Row) => Promise<boolean>;
  run: (page: Page, row: Row) => Promise<void>;
}

const PARTS: Part[] = [
  { name: "entered", isDone: isEntered, run: enter },
  { name: "given its PDF", isDone: isAttached, run: attach },
  { name: "posted", isDone: isPosted, run: post },
];

/**
 * The client shows no sign of being busy. Its promises are jQuery's, which go on from timers without a delay, and
 * such a chain can run for many frames between two requests. So it is idle when it has neither requests nor timers.
 */
const WHEN_IDLE = `{
  const later = setTimeout.bind(window);
  let timers = 0;
  window.setTimeout = (work, delay, ...args) => {
    if (!delay) timers++;
    const id = later(work, delay, ...args);
    if (!delay) later(() => timers--);
    return id;
  };
  window.whenIdle = async () => {
    while (timers || jQuery.active) await new Promise((resolve) => later(resolve));
  };
}`;

export async function signIn(page: Page, app: Tryton): Promise<void> {
  await page.addInitScript(WHEN_IDLE);
  await page.goto(`${app.url}/#erp`);
  await page.getByLabel("User name").fill("admin");
  await page.getByRole("button", { name: "Login" }).click();
  await page.getByLabel("Password for admin").fill(app.password);
  await dialogButton(page, "OK").click();
  await page.locator("#menu").getByText("Financial").waitFor();
}

/** Does the parts that the row's invoice still lacks, and gives the number that Tryton gave it. */
export async function enterRow(page: Page, app: Tryton, row: Row): Promise<string> {
  for (const { name, isDone, run } of PARTS) {
    if (await isDone(page, app, row)) continue;
    await run(page, row);
    if (!(await isDone(page, app, row))) throw new Error(`${row.number} was not ${name}.`);
  }
  return field(page, "number").inputValue();
}

async function isEntered(page: Page, app: Tryton, row: Row): Promise<boolean> {
  await search(page, app, row);
  const records = await page
    .locator("#tabcontent table.tree tbody tr")
    .evaluateAll((lines) =>
      lines.map((line) =>
        Object.fromEntries(
          [...line.children].map((cell) => [
            cell.getAttribute("data-title")?.replace(": ", ""),
            cell.querySelector(".widget")?.textContent,
          ]),
        ),
      ),
    );
  const matches = records.filter((found) => found.Reference === row.number);
  if (matches.length === 0) return false;
  deepStrictEqual(
    matches.map((found) => [found.Party, found["Invoice Date"], found.Total.replaceAll(",", "")]),
    [[row.supplier, usDate(row.date), row.total]],
  );
  return true;
}

async function enter(page: Page, row: Row): Promise<void> {
  await click(page.locator("button#new_"));
  await choose(field(page, "party"), row.supplier);
  await fill(field(page, "reference"), row.number);
  await fill(field(page, "invoice_date"), usDate(row.date));
  const dialog = page.locator(".modal");
  // The invoice's lines come before its tax lines, which have the same buttons.
  const newLine = page.locator(".form-one2many").getByRole("button", { name: "New" }).first();
  for (const { account, amount } of row.lines) {
    await openDialog(page, () => newLine.click());
    await choose(field(dialog, "account"), account);
    await fillNumber(dialog, "quantity", "1");
    await fillNumber(dialog, "unit_price", amount);
    await confirm(page);
  }
  strictEqual((await field(page, "total_amount").inputValue()).replaceAll(",", ""), row.total);
  await page.locator("button#save").click();
  await page.getByText("Record saved.").waitFor();
}

async function isAttached(page: Page, app: Tryton, row: Row): Promise<boolean> {
  await openRecord(page, app, row);
  await page.locator("button#attach").click();
  // The menu gets this item after the files, so a file that is missing by then does not exist.
  await page.getByRole("menuitem", { name: "Manage..." }).waitFor();
  return page.getByRole("menuitem", { name: basename(row.pdf), exact: true }).isVisible();
}

async function attach(page: Page, row: Row): Promise<void> {
  await openDialog(page, () => page.locator("li.input-file input").setInputFiles(row.pdf));
  // The page reads the file while the dialog opens, and lists it when it has.
  await page.locator(".modal table.tree tbody tr").waitFor();
  await confirm(page);
}

async function isPosted(page: Page, app: Tryton, row: Row): Promise<boolean> {
  await openRecord(page, app, row);
  return (await field(page, "state").locator("option:checked").textContent()) === "Posted";
}

async function post(page: Page): Promise<void> {
  await page.getByRole("button", { name: "Post", exact: true }).click();
  await confirm(page);
}

async function search(page: Page, app: Tryton, row: Row): Promise<void> {
  // An address that differs only after the # would not load the page again.
  await page.goto("about:blank");
  await page.goto(`${app.url}/#erp`);
  await page.locator("#menu").getByText("Financial").waitFor();
  await page.locator("#global-search-entry").fill("Supplier Invoices");
  await page.getByRole("link", { name: "Financial / Invoices / Supplier Invoices", exact: true }).click();
  const all = page.getByRole("tab", { name: "All" });
  // A search that is still running could overwrite the result of the next one.
  await all.waitFor();
  await idle(page);
  await click(all);
  const box = page.locator('#tabcontent input[placeholder="Search"]');
  await box.fill(`Reference: ="${row.number}"`);
  await box.press("Enter");
  await idle(page);
}

async function openRecord(page: Page, app: Tryton, row: Row): Promise<void> {
  await search(page, app, row);
  await click(page.locator("button#switch_"));
  strictEqual(await field(page, "reference").inputValue(), row.number);
}

/** A field has hidden twins: a number has two inputs, and so has a date. */
function field(within: Page | Locator, name: string): Locator {
  return within.locator(`[name="${name}"]:visible`).first();
}

function dialogButton(page: Page, name: string): Locator {
  return page.locator(".modal").getByRole("button", { name, exact: true });
}

async function click(target: Locator): Promise<void> {
  await target.click();
  await idle(target.page());
}

/** A dialog takes text while it fades in, but then moves the cursor and draws its fields again, which wipes it. */
async function openDialog(page: Page, action: () => Promise<void>): Promise<void> {
  await page.evaluate(
    `window.shown = false; void jQuery(document).one("shown.bs.modal", () => (shown = true))`,
  );
  await action();
  await page.waitForFunction("shown");
  await idle(page);
}

async function confirm(page: Page): Promise<void> {
  await dialogButton(page, "OK").click();
  await page.locator(".modal").waitFor({ state: "detached" });
  await idle(page);
}

async function fill(input: Locator, text: string): Promise<void> {
  await input.fill(text);
  await input.press("Tab");
  await idle(input.page());
}

/** A number is shown in one input and edited in another, which takes its place when it gets the focus. */
async function fillNumber(within: Locator, name: string, text: string): Promise<void> {
  await field(within, name).focus();
  await fill(within.locator(`input[type=number][name="${name}"]`), text);
}

async function choose(input: Locator, name: string): Promise<void> {
  await input.fill(name);
  // An account's name follows its code.
  const label = new RegExp(`^(\\d+ - )?${name.replace(/[^\w ]/g, "\\$&")}$`);
  await click(input.page().locator("li.completion:visible", { hasText: label }));
}

async function idle(page: Page): Promise<void> {
  await page.evaluate("whenIdle()");
}

function usDate(iso: string): string {
  const [year, month, day] = iso.split("-");
  return `${month}/${day}/${year}`;
}
