import { z } from "zod";

/** A folder with the file `original`, and once it has been made, with its `base`. */
const Source = z.string();

/** What the executor asks of main.ts. */
export const Job = z.discriminatedUnion("do", [
  z.object({ do: z.literal("try"), source: Source }),
  /** The file stems from `source`, or perhaps from one of the `candidates`. The merged workbook goes to `to`. */
  z.object({
    do: z.literal("restore"),
    saved: z.string(),
    to: z.string(),
    source: Source.optional(),
    candidates: z.array(Source),
  }),
]);
export type Job = z.infer<typeof Job>;

/** `source` is the one that a merged workbook was made from. `problems` are sentences or parts of one. */
export const JobResult = z.object({ source: Source.optional(), problems: z.array(z.string()) });
export type JobResult = z.infer<typeof JobResult>;
