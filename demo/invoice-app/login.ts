import { randomBytes, randomUUID } from "node:crypto";
import { type Context, Hono } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { Secret, TOTP } from "otpauth";

export interface Login {
  password: string;
  /** The TOTP seed, in base32. */
  totp: string;
  /** The seconds between two codes, where that is not the usual 30. */
  period?: number;
}

export function newLogin(): Login {
  return { password: randomBytes(12).toString("base64url"), totp: new Secret().base32 };
}

/** The content of a secrets file with which a worker can log in at `host`. */
export function secretsOf({ password, totp }: Login, host: string) {
  return { password: { value: password, host }, otp: { value: totp, host, totp: true } };
}

export type LoginStep = "password" | "code";

interface LoginOptions {
  page: (step: LoginStep, wrong?: boolean) => string | Promise<string>;
  /** Where a login leads. */
  home: string;
  onLogin?: () => void;
}

/** A password, then a code. Routes that are added after these need both. */
export function loginRoutes({ password, totp, period = 30 }: Login, { page, home, onLogin }: LoginOptions) {
  const sessions = new Map<string, LoginStep>();
  const passed = (context: Context) => sessions.get(getCookie(context, "session") ?? "");
  function pass(context: Context, step: LoginStep, next: string) {
    const session = randomUUID();
    sessions.set(session, step);
    // With an age, so that a browser profile keeps it between tasks.
    setCookie(context, "session", session, { httpOnly: true, sameSite: "Lax", maxAge: 86_400 });
    return context.redirect(next, 303);
  }

  const routes = new Hono()
    .get("/login", (context) => context.html(page("password")))
    .post("/login", async (context) =>
      (await context.req.parseBody()).password === password
        ? pass(context, "password", "/login/code")
        : context.html(page("password", true), 401),
    )
    .use("/login/code", async (context, next) => (passed(context) ? next() : context.redirect("/login", 303)))
    .get("/login/code", (context) => context.html(page("code")))
    .post("/login/code", async (context) => {
      const { code } = await context.req.parseBody();
      if (
        typeof code !== "string" ||
        new TOTP({ secret: totp, period }).validate({ token: code, window: 30 / period }) === null
      ) {
        return context.html(page("code", true), 401);
      }
      onLogin?.();
      return pass(context, "code", home);
    })
    .use(async (context, next) => {
      if (passed(context) === "code") return next();
      return context.req.path.startsWith("/api/")
        ? context.json({ error: "Sign in first." }, 401)
        : context.redirect("/login", 303);
    });
  return { routes, expire: () => sessions.clear() };
}
