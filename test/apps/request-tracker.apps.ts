import { expect, test } from "@jest/globals";
import { chromium } from "playwright-core";
import { cardOf } from "./jobs.js";
import { cardRows, startRequestTracker } from "./request-tracker.js";

// This proves the test bed, not Deskhand: what a browser enters rightly compares as right.
test("rows that are typed into Request Tracker's form are in its database as they must be, and logins expire", async () => {
  const app = await startRequestTracker();
  const browser = await chromium.launch({ executablePath: "/usr/bin/chromium" });
  try {
    const page = await browser.newPage();
    const field = (name: string) => page.locator(`[name="${name}"]`);
    await page.goto(app.url);
    await field("user").fill("clerk");
    await field("pass").fill(app.password);
    await Promise.all([page.waitForEvent("load"), field("pass").press("Enter")]);

    const rows = cardRows(7);
    for (const row of rows) {
      // Without a referrer, the app takes such an address for a forged request.
      await page.goto(`${app.url}/Ticket/Create.html?Queue=Office`, { referer: app.url });
      await field("Subject").fill(cardOf(row).subject);
      await field("Content").fill(row.description);
      const owner = await field("Owner")
        .locator("option", { hasText: `(${row.assignee})` })
        .getAttribute("value");
      await field("Owner").selectOption(owner, { force: true });
      await page.locator('select[name*="CustomField"]').selectOption(row.category, { force: true });
      await page.getByRole("link", { name: "Details" }).click();
      await field("TimeEstimated").fill(String(row.minutes));
      await field("Due").fill(row.due);
      await page.getByRole("button", { name: "Create", exact: true }).click();
      await page.waitForURL(/Display/);
    }
    expect(app.cards()).toEqual(rows.map((row, at) => ({ id: at + 1, ...cardOf(row) })));

    app.expireLogins();
    await page.reload();
    expect(await field("pass").count()).toBe(1);
  } finally {
    await Promise.all([browser.close(), app.close()]);
  }
});
