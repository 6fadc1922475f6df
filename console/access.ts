import { isIP } from "node:net";
import type { MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";
import type { ConsoleSettings } from "../settings/console.js";
import { urlOf } from "../settings/listen.js";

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

/** Refuses a foreign `Host`, which is how DNS rebinding shows, and any request from another site's page. */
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
