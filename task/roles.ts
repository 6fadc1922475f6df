import { z } from "zod";

/** Each role may do all that those before it may. */
export const Role = z.enum(["viewer", "approver", "operator"]);
export type Role = z.infer<typeof Role>;

/** Who uses the console. Whoever has its own token is the owner, an operator without a `name`. */
export interface Visitor {
  name?: string | undefined;
  role: Role;
}

export function may({ role }: Visitor, needed: Role): boolean {
  return Role.options.indexOf(role) >= Role.options.indexOf(needed);
}
