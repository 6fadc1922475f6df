import { createHmac, timingSafeEqual } from "node:crypto";
import type { Context } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import type { ConsoleSettings } from "../settings/console.js";
import { hashOf } from "../store/blobs.js";
import { newCredential, type Users, userIdIn } from "../store/users.js";
import type { Visitor } from "../task/roles.js";

const SIGNED_IN_SECONDS = 30 * 86_400;

const OWNER_ID = "owner";

interface Account extends Visitor {
  id: string;
  tokenHash: string;
}

const matches = (given: string, secret: string) =>
  timingSafeEqual(Buffer.from(hashOf(given)), Buffer.from(hashOf(secret)));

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
  async signIn(c: Context, { id, tokenHash }: Account): Promise<string> {
    const isKept = (await this.byCookie(this.cookieOf(c)))?.id === id;
    if (!isKept) await Promise.all([this.endSession(c), this.users.dropEndedSessions(id)]);
    const cookie = isKept ? this.cookieOf(c) : newCredential(id);
    const ends = new Date(Date.now() + SIGNED_IN_SECONDS * 1000).toISOString();
    await this.users.session(id, cookie).write({ tokenHash, ends });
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
    await this.endSession(c);
    deleteCookie(c, this.cookieName);
  }

  private async endSession(c: Context): Promise<void> {
    const cookie = this.cookieOf(c);
    const id = userIdIn(cookie);
    if (id) await this.users.endSession(id, cookie);
  }

  private async byToken(token: string): Promise<Account | undefined> {
    if (matches(token, this.settings.token)) return this.owner;
    const id = userIdIn(token);
    const account = id === undefined || id === OWNER_ID ? undefined : await this.account(id);
    return account && matches(hashOf(token), account.tokenHash) ? account : undefined;
  }

  private async byCookie(cookie: string): Promise<Account | undefined> {
    const id = userIdIn(cookie);
    if (!id) return undefined;
    const [session, account] = await Promise.all([this.users.session(id, cookie).read(), this.account(id)]);
    const isOpen =
      session && session.tokenHash === account?.tokenHash && Date.parse(session.ends) > Date.now();
    return isOpen ? account : undefined;
  }

  private async account(id: string): Promise<Account | undefined> {
    if (id === OWNER_ID) return this.owner;
    const user = await this.users.record(id).read();
    return user && { ...user, id };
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
