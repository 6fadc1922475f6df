// What the app stores, what it holds at the start, and how it spells dates and money.

export interface Line {
  description: string;
  cents: number;
}

export interface Invoice {
  /** The app's own number, which it gives on saving. */
  document: string;
  /** The vendor's number. */
  number: string;
  vendor: Vendor;
  /** As 2027-01-31. */
  date: string;
  lines: Line[];
}

export type Entry = Omit<Invoice, "document">;
export type Vendor = (typeof VENDORS)[number];

/** One name begins with another, as in most lists of vendors. */
export const VENDORS = [
  { id: "7012", name: "Acme, Inc." },
  { id: "7031", name: "Čech a syn" },
  { id: "7004", name: "Müller Bürobedarf" },
  { id: "7046", name: "Northwind" },
  { id: "7019", name: "Northwind Freight" },
  { id: "7027", name: "O'Neill & Sons" },
] as const;

/** Like many real apps, it takes the same invoice twice. */
export function book(invoices: Invoice[], entry: Entry): Invoice {
  const invoice = { document: `AP-${1001 + invoices.length}`, ...entry };
  invoices.push(invoice);
  return invoice;
}

/** Enough to fill more than two pages of the list. */
export function earlierInvoices(): Invoice[] {
  const invoices: Invoice[] = [];
  for (const month of ["08", "09", "10", "11"]) {
    for (const [at, vendor] of VENDORS.entries()) {
      const lines = [{ description: "Monthly order", cents: 4200 + ((invoices.length * 37_315) % 150_000) }];
      book(invoices, { number: `R-26${month}${at}`, vendor, date: `2026-${month}-1${at}`, lines });
    }
  }
  return invoices;
}

export function spellDate(date: string): string {
  return date.split("-").reverse().join(".");
}

export function spellMoney(cents: number): string {
  return (cents / 100).toLocaleString("en-US", { style: "currency", currency: "EUR" });
}

export function spellTotal(lines: Line[]): string {
  return spellMoney(lines.reduce((sum, { cents }) => sum + cents, 0));
}
