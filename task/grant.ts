// What lets a row's save pass without a person, and what the gate learns from the saves that have passed.
import { z } from "zod";
import { ValueType } from "./values.js";

/** A field of a request has held one of the row's values, in a certain spelling. */
export const Tie = z.object({
  field: z.string(),
  /** The name of a `RowValue`. */
  value: z.string(),
  spelling: z.string(),
  /** The field's name or label is that of the value. */
  isNamed: z.boolean().optional(),
  /** The value was so short that the field may have held it by chance. */
  isShort: z.boolean().optional(),
});
export type Tie = z.infer<typeof Tie>;

/** A write that has passed, without any of its text. */
export const Sample = z.object({
  shape: z.string(),
  /** Whether its body could be read. */
  isReadable: z.boolean(),
  ties: z.array(Tie),
  /** The hash of each field that was not empty, by its name. */
  fields: z.array(z.tuple([z.string(), z.string()])),
  /** The fields that have differed between verified rows, by their names without numbers. */
  varying: z.array(z.string()),
  /** The values that some row has had, whether or not a field held them. */
  seen: z.array(z.string()),
});
export type Sample = z.infer<typeof Sample>;

/** The ways in which a part has been saved. Each is the writes of one save. */
export const Saves = z.array(z.array(Sample));
export type Saves = z.infer<typeof Saves>;

export const RowValue = z.object({
  name: z.string(),
  type: ValueType,
  /** One text, or that of each line. */
  texts: z.array(z.string()),
  /** `shared`: it is an input of the whole table. */
  of: z.enum(["row", "lines", "shared"]),
});
export type RowValue = z.infer<typeof RowValue>;

export const Grant = z.object({
  /** The row's task. */
  row: z.string(),
  part: z.string(),
  /** The part passes once for each number, however often it is granted. */
  number: z.int(),
  /**
   * Who saves, and so what a write must show. `person`: one has just approved this very form. `routine`: the row's
   * values are where the sample's were. `repair`: the constant fields are unchanged too. `model`: and no value is
   * missing. All but the last hold only while nothing but a routine has given input since it opened its page.
   */
  by: z.enum(["person", "routine", "repair", "model"]),
  /** The name under which the worker keeps the samples of this save. */
  approval: z.string(),
  saves: Saves,
  values: z.array(RowValue),
});
export type Grant = z.infer<typeof Grant>;

/** What has passed for one row in one sandbox. */
export const Passed = z.object({
  /** The parts for which there was a grant. */
  parts: z.array(z.string()),
  /** Those that a person or the gate let through, without sign-ins. */
  writes: z.array(Grant.pick({ part: true, number: true, approval: true }).extend({ sample: Sample })),
  /** The ids of what is always allowed and was used under a grant. */
  allowed: z.array(z.string()),
  /** A person has taken the row's desktop over and sent a request of their own. */
  hasOwnWrite: z.boolean(),
});
export type Passed = z.infer<typeof Passed>;

/** Requests that a person can let through once and for all. */
export const Allowance = z.object({ id: z.string(), description: z.string() });
export type Allowance = z.infer<typeof Allowance>;
