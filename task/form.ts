// A form as a person sees it. It is used to explain a request that the form sends.
import { z } from "zod";

const text = z.string().max(2000);

export const FormField = z.object({
  /** The name under which a plain HTML form sends the field. It may be empty. */
  name: text,
  label: text,
  /** What the field shows: its text, the label of its chosen option, or "yes" if it is ticked. */
  shown: text,
  /** The value that a request carries, if that differs from `shown`, such as an option's id. */
  sent: text.optional(),
});
export type FormField = z.infer<typeof FormField>;

export const Form = z.object({
  /** The visible fields that hold something, without passwords. */
  fields: z.array(FormField).max(500),
  /** The names of its password fields. */
  passwords: z.array(text).max(500).optional(),
  /** The control that was used, or is about to be. */
  control: z
    .object({
      label: text,
      /** Left, top, right and bottom, in the screen's pixels. */
      region: z.tuple([z.number(), z.number(), z.number(), z.number()]).optional(),
      /** The name under which the control is sent, if no other button of its form has that name. */
      name: text.optional(),
    })
    .optional(),
});
export type Form = z.infer<typeof Form>;
