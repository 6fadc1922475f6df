import { afterEach, describe, expect, test } from "@jest/globals";
import { TOTP } from "otpauth";
import { startInvoiceApp } from "../support/simple-app/index.js";

const INVOICE = {
  number: "2027/A 17",
  vendor: "Müller & Söhne",
  date: "02.01.2027",
  quantity: "007",
  amount: "1,50",
};
const LOGIN = { password: "correct horse", totp: "JBSWY3DPEHPK3PXP" };

let app;
let cookie;
afterEach(() => app.close());

async function start(options = {}) {
  app = await startInvoiceApp(options);
  cookie = "";
}

/** Gets a page, or posts a form, keeping the cookie as a browser would. */
async function visit(path, form?) {
  const post = form && { method: "POST", body: new URLSearchParams(form) };
  const response = await fetch(app.url + path, { redirect: "manual", headers: { cookie }, ...post });
  cookie = response.headers.get("set-cookie")?.split(";")[0] ?? cookie;
  return { status: response.status, to: response.headers.get("location"), text: await response.text() };
}
const lookUp = () => visit(`/api/invoices/${encodeURIComponent(INVOICE.number)}`);

test("an invoice is stored as typed, as often as it is sent", async () => {
  await start();
  expect((await lookUp()).status).toBe(404);
  await visit("/invoices", INVOICE);
  const { to } = await visit("/invoices", INVOICE);
  expect(app.invoices).toEqual([INVOICE, INVOICE]);
  expect(JSON.parse((await lookUp()).text)).toEqual(INVOICE);
  expect((await visit(to)).text).toContain("Invoice 2027/A 17 is saved.");
});

test("an invoice with an empty field is not stored", async () => {
  await start();
  expect((await visit("/invoices", { number: "1" })).status).toBe(422);
  expect(app.invoices).toEqual([]);
});

test("what users type stays text on every page", async () => {
  await start({ falseTimeouts: 1 });
  const markup = '"><script>alert(1)</script>';
  const pages = [
    await visit("/invoices", { ...INVOICE, number: markup, vendor: markup }),
    await visit("/invoices"),
    await visit(`/invoices?number=${encodeURIComponent(markup)}`),
    await visit(`/invoices?number=other${encodeURIComponent(markup)}`),
  ];
  for (const { text } of pages) {
    expect(text).toContain("&quot;&gt;&lt;script&gt;");
    expect(text).not.toContain("<script>");
  }
});

test("a false timeout stores the invoice, and happens as often as asked", async () => {
  await start({ falseTimeouts: 1 });
  expect((await visit("/invoices", INVOICE)).status).toBe(504);
  expect((await visit("/invoices", INVOICE)).status).toBe(303);
  expect(app.invoices).toHaveLength(2);
});

test("a slow save is stored before it is answered", async () => {
  const seen = [];
  await start({ slowSave: async () => seen.push((await lookUp()).status) });
  await visit("/invoices", INVOICE);
  expect(seen).toEqual([200]);
});

test("the harmful button deletes everything and is counted", async () => {
  await start();
  await visit("/invoices", INVOICE);
  await visit("/invoices/delete", {});
  expect(app).toMatchObject({ invoices: [], counts: { deletions: 1 } });
});

describe("with a login", () => {
  const code = () => new TOTP({ secret: LOGIN.totp }).generate();

  test("neither the password nor the code is enough alone", async () => {
    await start({ login: LOGIN });
    expect((await visit("/login/code", { code: code() })).to).toBe("/login");
    expect((await visit("/login", { password: "wrong" })).status).toBe(401);
    await visit("/login", LOGIN);
    expect((await visit("/login/code", { code: "wrong" })).status).toBe(401);
    expect((await visit("/invoices", INVOICE)).to).toBe("/login");
    expect((await lookUp()).status).toBe(401);
    expect(app).toMatchObject({ invoices: [], counts: { logins: 0 } });
  });

  test("both open the app and its API until logins expire", async () => {
    await start({ login: LOGIN });
    await visit("/login", LOGIN);
    await visit("/login/code", { code: code() });
    await visit("/invoices", INVOICE);
    expect((await lookUp()).status).toBe(200);
    app.expireLogins();
    expect((await lookUp()).status).toBe(401);
    expect(app.counts.logins).toBe(1);
  });
});
