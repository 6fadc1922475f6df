// Where things are and what colour they have. The pages are drawn from this, and the clerk reads them by it.
import { createHash } from "node:crypto";

/** Left, top, width and height, in pixels from the page's top left corner. */
export type Box = readonly [number, number, number, number];

export const FIELDS = ["number", "vendor", "date", "quantity", "amount"] as const;
export type Field = (typeof FIELDS)[number];
export type Invoice = Record<Field, string>;

export const BOXES = {
  stripe: [0, 0, 1280, 6],
  search: [760, 17, 240, 36],
  newInvoice: [1016, 17, 144, 36],
  notice: [320, 84, 640, 52],
  tag: [334, 98, 24, 24],
  enterIt: [836, 92, 112, 36],
  number: [352, 242, 220, 42],
  vendor: [596, 242, 332, 42],
  date: [352, 332, 176, 42],
  quantity: [552, 332, 176, 42],
  amount: [752, 332, 176, 42],
  leftButton: [352, 420, 160, 44],
  rightButton: [768, 420, 160, 44],
  dismiss: [560, 384, 160, 44],
  credential: [472, 282, 336, 42],
  signIn: [472, 348, 336, 44],
} as const satisfies Record<string, Box>;

/** Each page has a stripe of its own colour along its top. */
export const STRIPES = {
  password: "#7c3aed",
  code: "#c026d3",
  form: "#2563eb",
  list: "#0891b2",
  found: "#16a34a",
  missing: "#ca8a04",
  timeout: "#ea580c",
  rejected: "#dc2626",
} as const;
export type Page = keyof typeof STRIPES;

export const COLOURS = { primary: "#4f46e5", filled: "#e0e7ff", dismiss: "#0f766e" } as const;

/** The colour of an invoice's tag, which lets the clerk tell invoices apart without reading. */
export function tagColour(number: string): string {
  return `#${createHash("sha256").update(number).digest("hex").slice(0, 6)}`;
}
