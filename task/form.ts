// A form as a person sees it, which is how a request that it sends is explained to them.
import { z } from "zod";

const text = z.string().max(2000);

export const FormField = z.object({
  /** The name under which a plain form sends it. It may be empty. */
  name: text,
  label: text,
  /** What it shows: its text, the label of its chosen option, or "yes" where it is ticked. */
  shown: text,
  /** What stands for that in a request, where that is something else, such as an option's id. */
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
      /** The name under which it is sent, where no other button of its form has that name. */
      name: text.optional(),
    })
    .optional(),
});
export type Form = z.infer<typeof Form>;
