import { type Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { may, type Role, type Visitor } from "../task/roles.js";
import type { Sessions } from "./sessions.js";

interface Admitted {
  visitor: Visitor;
  /** Whether the request would still be admitted, for a socket that stays open. */
  isStillAdmitted: () => Promise<boolean>;
}

declare module "hono" {
  interface ContextVariableMap {
    admitted: Admitted;
  }
}

export const admitted = (c: Context): Admitted => c.get("admitted");

const DECISION = /^\/api\/tasks\/[^/]+\/(approve|deny|answer)$/;

/** Any route that changes something needs an operator unless it is listed here, so a new route is safe by default. */
function roleFor({ req }: Context): Role {
  if (req.method === "GET" || req.method === "HEAD")
    return req.query("drive") === undefined ? "viewer" : "operator";
  return DECISION.test(req.path) ? "approver" : "operator";
}

/** Middleware for all routes under /api. It refuses a request that its sender's role does not allow. */
export function admission(sessions: Sessions) {
  async function identify(c: Context) {
    c.header("cache-control", "no-store");
    const account = await sessions.visitorOf(c);
    if (!account)
      throw new HTTPException(401, { message: "The token is missing or wrong, or you were signed out." });
    return account;
  }

  return new Hono()
    .post("/sign-in", async (c) => c.json({ pass: await sessions.signIn(c, await identify(c)) }))
    .post("/sign-out", async (c) => {
      await identify(c);
      await sessions.signOut(c);
      return c.json({});
    })
    .use(async (c, next) => {
      const { name, role } = await identify(c);
      const needed = roleFor(c);
      if (!may({ role }, needed))
        throw new HTTPException(403, { message: `This needs an ${needed}, and your role is ${role}.` });
      const isStillAdmitted = async () => (await sessions.visitorOf(c)) !== undefined;
      c.set("admitted", { visitor: { name, role }, isStillAdmitted });
      return next();
    })
    .get("/me", (c) => c.json(admitted(c).visitor));
}
