import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { packageFile } from "../../settings/package.js";
import { type Program, query, seededFolder, serve } from "./app.js";

/** A supplier invoice as Tryton's database holds it. */
export interface Invoice {
  /** Tryton's own number, which it gives when the invoice is posted. */
  number: string | null;
  /** The supplier's number, which is a row's `number`. */
  reference: string | null;
  supplier: string;
  date: string | null;
  total: string;
  state: string;
  lines: { account: string; amount: string }[];
  attachments: { name: string; sha256: string }[];
}

export type Tryton = Awaited<ReturnType<typeof startTryton>>;
export type InvoiceRow = ReturnType<typeof invoiceRows>[number];

const PASSWORD = "amber-Kiosk-7395";

// One statement reads all three tables, so that a save in between cannot give half an invoice.
const INVOICES = `
  SELECT number, nullif(reference, '') AS reference, party.name AS supplier, invoice_date AS date, state,
    (SELECT json_group_array(json_object('account', name, 'cents', cents)) FROM (
      SELECT account.name, round(quantity * CAST(unit_price AS REAL) * 100) AS cents
      FROM account_invoice_line AS line JOIN account_account AS account ON account.id = line.account
      WHERE line.invoice = invoice.id ORDER BY line.id)) AS lines,
    (SELECT json_group_array(json_object('name', name, 'file', file_id)) FROM (
      SELECT name, file_id FROM ir_attachment
      WHERE resource = 'account.invoice,' || invoice.id ORDER BY id)) AS attachments
  FROM account_invoice AS invoice JOIN party_party AS party ON party.id = invoice.party
  WHERE invoice.type = 'in'
  ORDER BY invoice.id`;

type StoredInvoice = Omit<Invoice, "total" | "lines" | "attachments"> & {
  lines: string;
  attachments: string;
};

/**
 * A Tryton of its own, where `admin` may sign in to the database `erp`, which has no invoices yet. Its books
 * cover 2026 and 2027, and January 2026 is closed.
 */
export async function startTryton() {
  const folder = await seededFolder("tryton", script("tryton-seed.py"));
  const database = join(folder, "erp.sqlite");
  return {
    ...(await serve("Tryton", script("tryton-serve.py"), folder)),
    password: PASSWORD,
    invoices: () => query<StoredInvoice>(database, INVOICES).map((stored) => invoiceOf(stored, folder)),
    expireLogins: () => void query(database, "DELETE FROM ir_session"),
  };
}

function script(name: string): Program {
  return {
    command: ["python3", packageFile(`test/apps/${name}`)],
    // Tryton wants an absolute path for its data, and this one is whichever folder it runs in.
    env: {
      TRYTOND_DATABASE__PATH: "/proc/self/cwd",
      TRYTOND_WEB__ROOT: "/usr/share/tryton-sao/www",
      PASSWORD,
    },
  };
}

function invoiceOf(stored: StoredInvoice, folder: string): Invoice {
  const lines: { account: string; cents: number }[] = JSON.parse(stored.lines);
  const attachments: { name: string; file: string | null }[] = JSON.parse(stored.attachments);
  const contentOf = (file: string | null) =>
    file ? readFileSync(join(folder, "erp", file.slice(0, 2), file.slice(2, 4), file)) : "";
  return {
    ...stored,
    // Tryton stores no total before an invoice is posted. There are no taxes, so it is the sum of the lines.
    ...amountsOf(lines),
    attachments: attachments.map(({ name, file }) => ({
      name,
      sha256: createHash("sha256").update(contentOf(file)).digest("hex"),
    })),
  };
}

function amountsOf(lines: { account: string; cents: number }[]) {
  const decimal = (cents: number) => (cents / 100).toFixed(2);
  return {
    total: decimal(lines.reduce((sum, { cents }) => sum + cents, 0)),
    lines: lines.map(({ account, cents }) => ({ account, amount: decimal(cents) })),
  };
}

/** Each supplier with the start of its numbers, and the accounts of its lines. */
const SUPPLIERS = [
  ["Borealis Energy", "BE-88", ["Utilities"]],
  ["Acme Office Supplies", "A10", ["Office Supplies", "Freight"]],
  ["Cedar Property Mgmt", "CPM/26/", ["Rent", "Utilities", "Repair & Maintenance"]],
  ["Delta Telecom", "DT-2026-", ["Telephone"]],
  ["Acme Logistics", "AL 5", ["Freight", "Insurance"]],
  ["Granite Insurance", "GI-70", ["Insurance"]],
  ["Evergreen Cleaning", "EC-0", ["Repair & Maintenance"]],
] as const;

/** The same rows each time, all in open periods. A longer list begins with the rows of a shorter one. */
export function invoiceRows(count: number) {
  return Array.from({ length: count }, (_, at) => {
    const [supplier, prefix, accounts] = SUPPLIERS[at % SUPPLIERS.length]!;
    return {
      number: `${prefix}${231 + at}`,
      supplier,
      date: new Date(Date.UTC(2026, 11, 3 - ((at * 17) % 300))).toISOString().slice(0, 10),
      ...amountsOf(
        accounts.map((account, line) => ({
          account,
          cents: 1000 + ((124_000 + at * 73_325 + line * 101_010) % 200_000),
        })),
      ),
    };
  });
}
