import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import type { Batch } from "../../client/index.js";
import { CLERK_GOAL } from "../support/clerk.js";
import { tempFolder } from "../support/services.js";
import type { Invoice, InvoiceApp } from "../support/simple-app/index.js";
import { FIELDS } from "../support/simple-app/look.js";

const VENDORS = ["Müller Bürobedarf", "Acme, Inc.", "O'Neill & Sons", "Čech a syn", "Northwind"];

/** The first has a quantity and an amount of 1, so that neither tells which field it belongs in. */
export function invoices(count: number): Invoice[] {
  return Array.from({ length: count }, (_, index) => ({
    number: `INV-${String(index + 1).padStart(4, "0")}`,
    vendor: VENDORS[index % VENDORS.length]!,
    date: `2027-01-${String((index % 28) + 1).padStart(2, "0")}`,
    quantity: String(((index * 7) % 40) + 1),
    amount: index === 0 ? "1" : (index * 37.25 + 100).toFixed(2),
  }));
}

/** Workflow ids are shared by all tests, and a row's comes from its task's name. */
export const uniqueName = () => `test-${randomUUID().slice(0, 8)}`;

export function invoiceTask(app: InvoiceApp) {
  return {
    name: uniqueName(),
    goal: CLERK_GOAL,
    open: `${app.url}/invoices/new`,
    checks: [{ http: `${app.url}/api/invoices/{{number}}`, contains: ["{{vendor}}", "{{amount}}"] }],
  };
}

/** Enters an invoice into the sample app, and signs in where the task has the secrets for that. */
export function invoiceRoutine({ signsIn = false } = {}) {
  const heading = (field: string) => field[0]!.toUpperCase() + field.slice(1);
  const signIn = (label: string, secret: string) => ({
    when: { label },
    steps: [
      { fill: { label }, with: `{{secret:${secret}}}` },
      { click: { role: "button", name: "Continue" } },
    ],
  });
  const lookUp = {
    steps: [{ open: "/invoices?number={{ number }}" }],
    table: { css: "table" },
    where: { column: "Number", is: "{{ number }}" },
    expect: FIELDS.slice(1).map((field) => ({ column: heading(field), is: `{{ ${field} }}` })),
  };
  const steps = [
    { open: "/invoices/new" },
    ...FIELDS.map((field) => ({ fill: { label: heading(field) }, with: `{{ ${field} }}` })),
    { save: { role: "button", name: "Save" } },
  ];
  return {
    signIn: signsIn ? [signIn("Password", "password"), signIn("Code", "otp")] : [],
    parts: [{ name: "Enter the invoice", lookUp, steps }],
  };
}

export function routineTask(app: InvoiceApp) {
  return { ...invoiceTask(app), checks: [], table: { key: "number" }, routine: invoiceRoutine() };
}

export function fileOf(name: string, content: string | Uint8Array): string {
  const file = join(tempFolder(), name);
  writeFileSync(file, content);
  return file;
}

export const tableOf = (rows: object[]) => fileOf("table.csv", stringify(rows, { header: true }));

export async function rowsOf(batch: Batch) {
  const rows = [];
  for await (const row of batch.rows()) rows.push(row);
  return rows;
}
