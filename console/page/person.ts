import { may as allows, type Role, type Visitor } from "../../task/roles.js";

/** Until the console has said who this is, the page offers nothing that changes anything. */
let visitor: Visitor = { role: "viewer" };

export function setVisitor(known: Visitor): void {
  visitor = known;
}

/** Decides only which controls are shown. The server enforces the role. */
export function may(role: Role): boolean {
  return allows(visitor, role);
}

/** The name in the log. The server knows a user's own, and whoever has the owner's token may give any. */
export const person = {
  own: () => visitor.name,
  role: () => visitor.role,
  claimed: () => localStorage.getItem("name") ?? "",
  claim: (name: string) => localStorage.setItem("name", name.trim()),
};
