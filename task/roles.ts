import { z } from "zod";

/** Each role may do all that those before it may. */
export const Role = z.enum(["viewer", "approver", "operator"]);
export type Role = z.infer<typeof Role>;

/** A user of the console. Whoever has the console's own token is the owner, who is an operator without a `name`. */
export interface Visitor {
  name?: string | undefined;
  role: Role;
}

export function may({ role }: Visitor, needed: Role): boolean {
  return Role.options.indexOf(role) >= Role.options.indexOf(needed);
}
