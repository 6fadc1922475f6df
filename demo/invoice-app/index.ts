import { Hono } from "hono";
import { book, earlierInvoices } from "./books.js";
import { readPosted, validate } from "./form.js";
import { type Login, loginRoutes } from "./login.js";
import { formPage, invoicePage, listPage, loginPage } from "./pages.js";
import { serveApp } from "./serve.js";

/** A small accounts-payable web app on loopback. It has no API, so only its pages can show what it holds. */
export async function startSampleApp(login: Login) {
  const invoices = earlierInvoices();
  const earlier = invoices.length;

  const app = new Hono()
    .route("/", loginRoutes(login, { page: loginPage, home: "/invoices" }).routes)
    .get("/", (context) => context.redirect("/invoices"))
    .get("/invoices", (context) => {
      const { q = "", page } = context.req.query();
      const found = invoices.filter(({ number }) => number.toLowerCase().includes(q.trim().toLowerCase()));
      return context.html(listPage(found.reverse(), q, Number.parseInt(page ?? "", 10) || 1));
    })
    .get("/invoices/new", (context) => context.html(formPage()))
    .post("/invoices", async (context) => {
      const posted = readPosted(new URLSearchParams(await context.req.text()));
      const outcome = validate(posted);
      if ("problems" in outcome) return context.html(formPage(posted, outcome.problems), 422);
      return context.redirect(`/invoices/${book(invoices, outcome.entry).document}`, 303);
    })
    .get("/invoices/:document", (context) => {
      const invoice = invoices.find(({ document }) => document === context.req.param("document"));
      return invoice ? context.html(invoicePage(invoice)) : context.notFound();
    });

  return {
    ...(await serveApp(app)),
    /** Every save since the start in order, duplicates included. */
    entered: () => invoices.slice(earlier),
  };
}
