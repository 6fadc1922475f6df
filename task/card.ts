import { z } from "zod";

/** A request explained for a person who cannot read HTTP. */
export const Card = z.object({
  summary: z.string(),
  /** The form's values, by their labels. */
  values: z.array(z.object({ name: z.string(), value: z.string() })),
  /** A routine's steps in words. */
  steps: z.array(z.string()).optional(),
  /** Why the request needs a person although the table is approved. */
  why: z.string().optional(),
  /** The method and the URL of a held request, then one field a line. */
  raw: z.string().optional(),
});
export type Card = z.infer<typeof Card>;

/** A card as text, without its raw request. */
export function describeCard({ summary, why, values, steps = [] }: Card): string {
  const section = (title: string, lines: string[]) =>
    lines.length > 0 ? [title, ...lines.map((line) => `  ${line}`)] : [];
  return [
    summary,
    ...(why ? [`The table's approval does not cover it: ${why}`] : []),
    ...section(
      "On the form:",
      values.map(({ name, value }) => `${name.replace(/:$/, "")}: ${value}`),
    ),
    ...section(
      "The steps:",
      steps.map((step, at) => `${at + 1}. ${step}`),
    ),
  ].join("\n");
}
