import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import type { Account, Users } from "../client/index.js";
import type { ConsoleSettings } from "../settings/console.js";

const SIGNED_IN_SECONDS = 30 * 86_400;

const OWNER_ID = "owner";

const digest = (text: string) => createHash("sha256").update(text).digest();
const matches = (given: string, secret: string) => timingSafeEqual(digest(given), digest(secret));

/**
 * Tells who sends a request: the bearer of a token, or a browser that has signed in with one. An image or a socket can
 * have no such header, and a browser sends its cookies to every port of a host. So it gets two things that are of
 * no use apart: a cookie, and a `pass` that only the console's own pages can read, and put into each address.
 */
export class Sessions {
  private readonly owner: Account;
  /** Two consoles on one host must not use one name. */
  private readonly cookieName: string;

  constructor(
    private readonly users: Users,
    private readonly settings: ConsoleSettings,
  ) {
    this.owner = { id: OWNER_ID, role: "operator", tokenHash: this.derive("owner") };
    this.cookieName = `deskhand-${this.derive("name").slice(0, 6)}`;
  }

  /** The store is asked each time, so that a removal or a sign-out holds at once on every console. */
  async visitorOf(c: Context): Promise<Account | undefined> {
    const bearer = bearerOf(c);
    if (bearer !== undefined) return this.byToken(bearer);
    const cookie = this.cookieOf(c);
    return matches(c.req.query("pass") ?? "", this.passFor(cookie)) ? this.byCookie(cookie) : undefined;
  }

  /** Whether the page that a request asks for can be expected to get its data. It decides only the status. */
  async expects(c: Context): Promise<boolean> {
    const account = await this.byToken(bearerOf(c) ?? c.req.query("token") ?? "");
    return Boolean(account ?? (await this.byCookie(this.cookieOf(c))));
  }

  /** Sets the cookie, and returns the pass. A browser keeps the session that it has, since other tabs may use it. */
  async signIn(c: Context, account: Account): Promise<string> {
    const old = this.cookieOf(c);
    const isKept = (await this.byCookie(old))?.id === account.id;
    if (!isKept) await this.users.endSession(old);
    const ends = new Date(Date.now() + SIGNED_IN_SECONDS * 1000);
    const cookie = await this.users.keepSession(account, ends, isKept ? old : undefined);
    const { url } = this.settings;
    const secure =
      url !== undefined && url.startsWith("https:") && new URL(url).host === c.req.header("host");
    setCookie(c, this.cookieName, cookie, {
      httpOnly: true,
      sameSite: "Strict",
      secure,
      maxAge: SIGNED_IN_SECONDS,
    });
    return this.passFor(cookie);
  }

  async signOut(c: Context): Promise<void> {
    await this.users.endSession(this.cookieOf(c));
    deleteCookie(c, this.cookieName);
  }

  private async byToken(token: string): Promise<Account | undefined> {
    return matches(token, this.settings.token) ? this.owner : this.users.byToken(token);
  }

  private async byCookie(cookie: string): Promise<Account | undefined> {
    const session = await this.users.sessionOf(cookie);
    if (!session) return undefined;
    const account = session.id === OWNER_ID ? this.owner : await this.users.byId(session.id);
    return account?.tokenHash === session.tokenHash ? account : undefined;
  }

  private cookieOf(c: Context): string {
    return getCookie(c, this.cookieName) ?? "";
  }

  private passFor(cookie: string): string {
    return this.derive(`pass ${cookie}`);
  }

  private derive(purpose: string): string {
    return createHmac("sha256", this.settings.token).update(purpose).digest("hex");
  }
}

function bearerOf(c: Context): string | undefined {
  return /^Bearer (.*)/.exec(c.req.header("authorization") ?? "")?.[1];
}
