// The jobs as a user would set them up: a task file, any routine, a table, and the app's password as a secret.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import { packageFile } from "../../settings/package.js";
import { uniqueName } from "../batch/office.js";
import { tempFolder } from "../support/services.js";
import { pdfOf } from "./pdf.js";
import type { Redmine, TicketRow } from "./redmine.js";
import type { CardRow, RequestTracker } from "./request-tracker.js";
import type { InvoiceRow, Tryton } from "./tryton.js";

export const secretsOf = (app: Redmine | RequestTracker | Tryton) => ({
  password: { value: app.password, host: app.host },
});

function jobIn(folder: string, task: object, lines: object[]) {
  const [file, table] = [join(folder, "task.json"), join(folder, "table.csv")];
  writeFileSync(file, JSON.stringify(task));
  writeFileSync(table, stringify(lines, { header: true }));
  return { task, file, table };
}

export function ticketJob(app: Redmine, rows: TicketRow[], name = uniqueName()) {
  const task = {
    name,
    goal: `Sign in as clerk with the password {{secret:password}}. In the project Office, create a {{tracker}} with the \
subject "{{ref}} {{title}}". Its assignee is {{assignee}}, its priority is {{priority}}, and it is due on {{due}}. Its \
description is: {{description}}`,
    open: app.url,
    secrets: ["password"],
    table: { key: "ref", types: { due: "date" } },
    routine: packageFile("examples/redmine/tickets.routine.yaml"),
  };
  return jobIn(tempFolder(), task, rows);
}

/** What Redmine's database must hold of a row. */
export function ticketOf({ ref, title, ...rest }: TicketRow) {
  return { subject: `${ref} ${title}`, ...rest };
}

/** It has no routine and no check, so the model has only the goal to go by. */
export function cardJob(app: RequestTracker, rows: CardRow[], name = uniqueName()) {
  const task = {
    name,
    goal: `Sign in as clerk with the password {{secret:password}}. In the queue Office, create a ticket with the \
subject "{{ref}} {{title}}". Its owner is {{assignee}}, its category is {{category}}, it is due on {{due}}, and its \
estimated time is {{minutes}} minutes. Its description is: {{description}}`,
    open: app.url,
    secrets: ["password"],
    table: { key: "ref", types: { due: "date", minutes: "number" } },
  };
  return jobIn(tempFolder(), task, rows);
}

/** What Request Tracker's database must hold of a row. */
export function cardOf({ ref, title, ...rest }: CardRow) {
  return { queue: "Office", subject: `${ref} ${title}`, ...rest };
}

export const pdfNameOf = ({ number }: InvoiceRow) => `${number.replace(/\W/g, "-")}.pdf`;

/** The table is as accounting exports it: a line a row, days before months, and commas between thousands. */
export function invoiceJob(app: Tryton, rows: InvoiceRow[], name = uniqueName()) {
  const folder = tempFolder();
  mkdirSync(join(folder, "pdfs"));
  const grouped = (amount: string) => Number(amount).toLocaleString("en-US", { minimumFractionDigits: 2 });
  const lines = rows.flatMap((row) => {
    writeFileSync(join(folder, "pdfs", pdfNameOf(row)), pdfOf(row.number));
    return row.lines.map(({ account, amount }) => ({
      Number: row.number,
      Supplier: row.supplier,
      Date: row.date.split("-").reverse().join("/"),
      Total: grouped(row.total),
      Account: account,
      Amount: grouped(amount),
      PDF: `pdfs/${pdfNameOf(row)}`,
    }));
  });
  const task = {
    name,
    goal: `Sign in as admin with the password {{secret:password}}. Enter the supplier invoice with the reference {{number}} \
from {{supplier}}, dated {{date}}, with a total of {{total}}. Each line has a quantity of 1: {{lines}}. Attach {{pdf}}, and \
post it.`,
    open: app.url,
    secrets: ["password"],
    table: {
      key: ["supplier", "number"],
      lines: ["account", "amount"],
      types: { date: "date DD/MM/YYYY", total: "number", amount: "number", pdf: "file" },
    },
    routine: packageFile("test/apps/tryton.routine.yaml"),
  };
  return jobIn(folder, task, lines);
}
