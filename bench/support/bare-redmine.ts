// The baseline for a routine on Redmine: the same steps and look-ups, written by hand for Playwright alone.
import { deepStrictEqual } from "node:assert";
import type { Page } from "playwright-core";
import type { Redmine, TicketRow } from "../../test/apps/redmine.js";

export async function signIn(page: Page, app: Redmine): Promise<void> {
  await page.goto(`${app.url}/login`);
  await page.locator("#username").fill("clerk");
  await page.locator("#password").fill(app.password);
  await page.locator("#login-submit").click();
  await page.locator("#loggedas").waitFor();
}

/** Creates the row's issue unless it is there already, and gives its id. */
export async function enterRow(page: Page, app: Redmine, row: TicketRow): Promise<string> {
  const known = await lookUp(page, app, row);
  if (known) return known;
  await create(page, app, row);
  const id = await lookUp(page, app, row);
  if (!id) throw new Error(`${row.ref} was saved, but Redmine does not list it.`);
  return id;
}

async function lookUp(page: Page, app: Redmine, row: TicketRow): Promise<string | undefined> {
  const columns = ["tracker", "priority", "subject", "assigned_to", "due_date"].map((name) => `c[]=${name}`);
  const filter = `set_filter=1&status_id=*&subject=~${encodeURIComponent(row.ref)}`;
  // The server writes the whole list, so it can be read before the icons have loaded.
  await page.goto(`${app.url}/projects/office/issues?${filter}&${columns.join("&")}`, {
    waitUntil: "domcontentloaded",
  });
  const records = await page
    .locator("table.list, p.nodata")
    .evaluate((list) =>
      [...list.querySelectorAll("tbody tr")].map((line) =>
        Object.fromEntries([...line.children].map((cell) => [cell.className, cell.textContent.trim()])),
      ),
    );
  const matches = records.filter(({ subject }) => subject?.split(" ")[0] === row.ref);
  if (matches.length === 0) return undefined;
  const [year, month, day] = row.due.split("-");
  deepStrictEqual(
    matches.map((found) => [found.subject, found.tracker, found.priority, found.assigned_to, found.due_date]),
    [[`${row.ref} ${row.title}`, row.tracker, row.priority, row.assignee, `${month}/${day}/${year}`]],
  );
  return matches[0]!.id;
}

async function create(page: Page, app: Redmine, row: TicketRow): Promise<void> {
  await page.goto(`${app.url}/projects/office/issues/new`);
  // Choosing a tracker has the server draw the form again, which replaces all its fields.
  const oldSubject = await page.locator("#issue_subject").elementHandle();
  await page.locator("#issue_tracker_id").selectOption({ label: row.tracker });
  await page.waitForFunction((subject) => !subject?.isConnected, oldSubject);
  await page.locator("#issue_subject").fill(`${row.ref} ${row.title}`);
  await page.locator("#issue_description").fill(row.description);
  await page.locator("#issue_priority_id").selectOption({ label: row.priority });
  await page.locator("#issue_assigned_to_id").selectOption({ label: row.assignee });
  await page.locator("#issue_due_date").fill(row.due);
  // The click returns once the answer's page has begun, and the look-up judges what was saved.
  await page.locator("#issue-form input[name=commit]").click();
}
