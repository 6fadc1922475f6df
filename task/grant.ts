// Grants, which let a row's save pass without a person, and the samples that the gate takes of saves that have passed.
import { z } from "zod";
import { ValueType } from "./values.js";

/** Records that a field of a request held one of the row's values, and in which format. A sample stores these as `ties`. */
export const FieldBinding = z.object({
  field: z.string(),
  /** The name of a `RowValue`. */
  value: z.string(),
  spelling: z.string(),
  /** The field's name or label matches the value's name. */
  isNamed: z.boolean().optional(),
  /** The value was so short that the field may have held it by chance. */
  isShort: z.boolean().optional(),
});
export type FieldBinding = z.infer<typeof FieldBinding>;

/** A summary of a write that was let through. It holds none of the request's text. */
export const Sample = z.object({
  shape: z.string(),
  /** Whether the request's body could be parsed. */
  isReadable: z.boolean(),
  ties: z.array(FieldBinding),
  /** The hash of each field that was not empty, by its name. */
  fields: z.array(z.tuple([z.string(), z.string()])),
  /** The fields that have differed between verified rows. Numbers are left out of their names. */
  varying: z.array(z.string()),
  /** The names of the values that were not empty in some row, whether or not a field held them. */
  seen: z.array(z.string()),
});
export type Sample = z.infer<typeof Sample>;

/** The different ways in which a part has been saved. Each is the list of writes that one save made. */
export const Saves = z.array(z.array(Sample));
export type Saves = z.infer<typeof Saves>;

export const RowValue = z.object({
  name: z.string(),
  type: ValueType,
  /** One text, or that of each line. */
  texts: z.array(z.string()),
  /** `shared` means an input that is the same for the whole table. */
  of: z.enum(["row", "lines", "shared"]),
});
export type RowValue = z.infer<typeof RowValue>;

export const Grant = z.object({
  /** The row's task. */
  row: z.string(),
  part: z.string(),
  /** Each number lets the part's save through once, however often the grant is repeated. */
  number: z.int(),
  /**
   * Who saves, which decides what a write must match. `person`: a person has just approved this very form. `routine`:
   * the row's values are in the same fields as in the sample. `repair`: the constant fields are unchanged too. `model`:
   * in addition, no value is missing. The first three apply only if all input since the routine opened its page came
   * from the routine.
   */
  by: z.enum(["person", "routine", "repair", "model"]),
  /** The name under which the worker keeps the samples of this save. */
  approval: z.string(),
  saves: Saves,
  values: z.array(RowValue),
});
export type Grant = z.infer<typeof Grant>;

/** What one sandbox has let through for one row. */
export const Passed = z.object({
  /** The parts for which there was a grant. */
  parts: z.array(z.string()),
  /** The writes that a person or the gate let through, except sign-ins. */
  writes: z.array(Grant.pick({ part: true, number: true, approval: true }).extend({ sample: Sample })),
  /** The ids of the permanent allowances that were used under a grant. */
  allowed: z.array(z.string()),
  /** A person has taken the row's desktop over and sent a request of their own. */
  hasOwnWrite: z.boolean(),
});
export type Passed = z.infer<typeof Passed>;

/** A kind of request that a person can allow permanently. */
export const Allowance = z.object({ id: z.string(), description: z.string() });
export type Allowance = z.infer<typeof Allowance>;
