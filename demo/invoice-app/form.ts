import { z } from "zod";
import { type Entry, VENDORS } from "./books.js";

/** The form's fields as the browser sent them. */
export interface Posted {
  number: string;
  vendor: string;
  date: string;
  lines: { description: string; amount: string }[];
}

const DATE = "Write the date as DD.MM.YYYY.";

const Valid = z.object({
  number: z.string().trim().min(1, "Give the invoice's number."),
  vendor: z
    .string()
    .transform((chosen) => VENDORS.find(({ id }) => id === chosen))
    .pipe(z.custom<Entry["vendor"]>(Boolean, "Choose a vendor.")),
  date: z
    .string()
    .regex(/^\d\d\.\d\d\.\d{4}$/, DATE)
    .transform((date) => date.split(".").reverse().join("-"))
    .pipe(z.iso.date(DATE)),
  lines: z
    .array(
      z
        .object({
          description: z.string().trim().min(1, "Each line needs a description."),
          amount: z.string().regex(/^\d{1,9}(\.\d\d?)?$/, "Write each amount as 1250.50."),
        })
        .transform(({ description, amount }) => ({ description, cents: Math.round(Number(amount) * 100) })),
    )
    .min(1, "Add at least one line."),
});

export function readPosted(body: URLSearchParams): Posted {
  const amounts = body.getAll("amount");
  return {
    number: body.get("number") ?? "",
    vendor: body.get("vendor_id") ?? "",
    date: body.get("date") ?? "",
    lines: body.getAll("description").map((description, at) => ({ description, amount: amounts[at] ?? "" })),
  };
}

export function validate(posted: Posted): { entry: Entry } | { problems: string[] } {
  const { data, error } = Valid.safeParse(posted);
  return data ? { entry: data } : { problems: [...new Set(error.issues.map(({ message }) => message))] };
}
