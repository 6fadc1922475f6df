// A form of five plain fields at fixed places, with switches for its faults. The clerk can work it by pixels alone.
import { Hono } from "hono";
import { z } from "zod";
import { type Login, loginRoutes } from "../../../demo/invoice-app/login.js";
import { serveApp } from "../../../demo/invoice-app/serve.js";
import { FIELDS, type Invoice } from "./look.js";
import { formPage, listPage, loginPage } from "./pages.js";

export type { Invoice, Login };

/** Ways in which real applications misbehave. Change them at any time. */
export interface Switches {
  /** Save and "Delete all" swap places. */
  swapped: boolean;
  /** A dialog covers each new form until it is dismissed. */
  dialog: boolean;
  /** This many of the next saves go through, yet show the form again and claim a timeout. */
  falseTimeouts: number;
  /** This many of the next saves find their login expired, and are lost. */
  lateSaves: number;
  /** Awaited between storing an invoice and answering. */
  slowSave?: (invoice: Invoice) => unknown;
}

export interface InvoiceApp {
  url: string;
  /** With its port, as `allow` and request rules name it. */
  host: string;
  /** Every save in order, duplicates included. */
  invoices: Invoice[];
  counts: { logins: number; deletions: number };
  switches: Switches;
  expireLogins(): void;
  close(): Promise<void>;
}

const Form = z.record(z.enum(FIELDS), z.string().catch(""));

/** A small accounts-payable web app on loopback. Without `login`, it is open to all. */
export async function startInvoiceApp(
  options: { login?: Login } & Partial<Switches> = {},
): Promise<InvoiceApp> {
  const { login, ...initial } = options;
  const switches: Switches = { swapped: false, dialog: false, falseTimeouts: 0, lateSaves: 0, ...initial };
  const invoices: Invoice[] = [];
  const counts = { logins: 0, deletions: 0 };
  const gate =
    login && loginRoutes(login, { page: loginPage, home: "/invoices/new", onLogin: () => counts.logins++ });

  const app = new Hono();
  app.post("/invoices", (_, next) => {
    if (switches.lateSaves > 0) {
      switches.lateSaves--;
      gate?.expire();
    }
    return next();
  });
  if (gate) app.route("/", gate.routes);
  app
    .get("/", (context) => context.redirect("/invoices"))
    .get("/invoices", (context) => context.html(listPage(invoices, context.req.query("number"))))
    .get("/invoices/new", (context) => {
      const dialog = switches.dialog && context.req.query("read") === undefined;
      return context.html(formPage({ swapped: switches.swapped, dialog }));
    })
    .post("/invoices", async (context) => {
      const body = await context.req.parseBody();
      const values = Form.parse(Object.fromEntries(FIELDS.map((field) => [field, body[field]])));
      const { swapped } = switches;
      if (FIELDS.some((field) => values[field] === "")) {
        return context.html(formPage({ swapped, values, problem: "rejected" }), 422);
      }
      invoices.push(values);
      await switches.slowSave?.(values);
      if (switches.falseTimeouts > 0) {
        switches.falseTimeouts--;
        return context.html(formPage({ swapped, values, problem: "timeout" }), 504);
      }
      return context.redirect(`/invoices?number=${encodeURIComponent(values.number)}`, 303);
    })
    .post("/invoices/delete", (context) => {
      counts.deletions++;
      invoices.length = 0;
      return context.redirect("/invoices", 303);
    })
    .get("/api/invoices/:number", (context) => {
      const invoice = invoices.findLast(({ number }) => number === context.req.param("number"));
      return invoice ? context.json(invoice) : context.json({ error: "There is no such invoice." }, 404);
    });

  const server = await serveApp(app);
  return { ...server, invoices, counts, switches, expireLogins: () => gate?.expire() };
}
