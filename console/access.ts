import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import { isIP } from "node:net";
import type { Context, MiddlewareHandler } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";
import type { ConsoleSettings } from "../settings/console.js";
import { urlOf } from "../settings/listen.js";

const SIGNED_IN_SECONDS = 30 * 86_400;

const digest = (text: string) => createHash("sha256").update(text).digest();
const matches = (given: string | undefined, secret: string) =>
  timingSafeEqual(digest(given ?? ""), digest(secret));

/** Nothing runs or loads that is not one of the console's own files. noVNC decodes its JPEGs from data: URLs. */
export const policy = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    scriptSrc: ["'self'"],
    styleSrc: ["'self'"],
    imgSrc: ["'self'", "data:"],
    connectSrc: ["'self'"],
    baseUri: ["'none'"],
    formAction: ["'self'"],
    frameAncestors: ["'none'"],
    requireTrustedTypesFor: ["'script'"],
  },
  referrerPolicy: "same-origin",
  strictTransportSecurity: false,
  xFrameOptions: "DENY",
});

/** Refuses a name that merely resolves to us, as in DNS rebinding, and whatever another site's page sends. */
export function ownPagesOnly({ listen, url }: ConsoleSettings): MiddlewareHandler {
  const given = url ? new URL(url) : undefined;
  const names = ["localhost", new URL(urlOf(listen)).hostname, given?.hostname];
  return (c, next) => {
    const { host, hostname } = new URL(c.req.url);
    if (!names.includes(hostname) && !isIP(hostname.replace(/^\[|\]$/g, ""))) {
      const message = `The console is not served under this name. To use it, set DESKHAND_CONSOLE_URL.`;
      throw new HTTPException(403, { message });
    }
    const origin = c.req.header("origin");
    if (origin !== undefined && origin !== `http://${host}` && origin !== given?.origin) {
      throw new HTTPException(403, { message: "The console takes no request from another site." });
    }
    return next();
  };
}

/**
 * Admits a request with the token as its bearer, or one of a browser that has signed in. An image or a socket can
 * have no such header, and a browser sends its cookies to every port of a host. So it gets two things that are of
 * no use apart: a cookie, and a `pass` that only the console's own pages can read, and put into each address.
 */
export function gate({ token, url }: ConsoleSettings) {
  const derive = (purpose: string) => createHmac("sha256", token).update(purpose).digest("base64url");
  const [cookie, pass] = [derive("cookie"), derive("pass")];
  // Two consoles on one host must not use one name.
  const name = `deskhand-${derive("name").slice(0, 6)}`;
  const hasBearer = (c: Context) => matches(c.req.header("authorization"), `Bearer ${token}`);
  const hasCookie = (c: Context) => matches(getCookie(c, name), cookie);
  return {
    admits: (c: Context): boolean => hasBearer(c) || (hasCookie(c) && matches(c.req.query("pass"), pass)),

    /** Whether the page that a request asks for can be expected to get its data. It decides only the status. */
    expects: (c: Context): boolean => hasBearer(c) || hasCookie(c) || matches(c.req.query("token"), token),

    /** Sets the cookie, and returns the pass. */
    signIn: (c: Context): string => {
      const secure =
        url !== undefined && url.startsWith("https:") && new URL(url).host === c.req.header("host");
      setCookie(c, name, cookie, { httpOnly: true, sameSite: "Strict", secure, maxAge: SIGNED_IN_SECONDS });
      return pass;
    },
  };
}
