import { afterEach, beforeEach, expect, test } from "@jest/globals";
import { TOTP } from "otpauth";
import { startSampleApp } from "../../demo/invoice-app/index.js";
import { newLogin } from "../../demo/invoice-app/login.js";

const FORM = { number: "A-1", vendor_id: "7046", date: "03.12.2026", description: "Keys", amount: "42.10" };

let app: Awaited<ReturnType<typeof startSampleApp>>;
let cookie = "";

async function visit(path: string, form?: Record<string, string>) {
  const post = form && { method: "POST", body: new URLSearchParams(form) };
  const response = await fetch(app.url + path, { redirect: "manual", headers: { cookie }, ...post });
  cookie = response.headers.get("set-cookie")?.split(";")[0] ?? cookie;
  return { status: response.status, to: response.headers.get("location")!, text: await response.text() };
}

beforeEach(async () => {
  const login = newLogin();
  app = await startSampleApp(login);
  await visit("/login", { password: login.password });
  await visit("/login/code", { code: new TOTP({ secret: login.totp }).generate() });
});
afterEach(() => app.close());

test("an invoice is stored with the vendor of its id, and gets a number of the app's own", async () => {
  const { to } = await visit("/invoices", FORM);
  expect(app.entered()).toMatchObject([
    { document: "AP-1025", vendor: { name: "Northwind" }, date: "2026-12-03", lines: [{ cents: 4210 }] },
  ]);
  expect((await visit(to)).text).toContain("Invoice A-1 from Northwind, dated 03.12.2026, for €42.10");
});

test.each([
  [{ vendor_id: "Northwind" }, "Choose a vendor."],
  [{ date: "2026-12-03" }, "Write the date as DD.MM.YYYY."],
  [{ date: "31.02.2026" }, "Write the date as DD.MM.YYYY."],
  [{ amount: "42,10" }, "Write each amount as 1250.50."],
])("a form with %j is refused, and says why", async (change, words) => {
  const { status, text } = await visit("/invoices", { ...FORM, ...change });
  expect([status, text, app.entered()]).toEqual([422, expect.stringContaining(words), []]);
});

test("the list comes in pages, and a search finds what the first page does not show", async () => {
  const texts = await Promise.all(
    ["", "?page=3", "?q=r-26080"].map(async (query) => (await visit(`/invoices${query}`)).text),
  );
  expect(texts.map((text) => [text.includes("AP-1001"), text.includes(">Next<")])).toEqual([
    [false, true],
    [true, false],
    [true, false],
  ]);
});

test("what users type stays text on every page", async () => {
  const markup = '"><b>';
  const typed = { ...FORM, number: markup, description: markup };
  const pages = [
    await visit((await visit("/invoices", typed)).to),
    await visit("/invoices", { ...typed, date: markup }),
    await visit(`/invoices?q=${encodeURIComponent(markup)}`),
  ];
  for (const { text } of pages)
    expect([text.includes("&gt;&lt;b&gt;"), text.includes("<b>")]).toEqual([true, false]);
});
