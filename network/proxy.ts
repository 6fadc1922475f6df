import { STATUS_CODES } from "node:http";
import type { CompanyProxy } from "../settings/proxies.js";
import { messageOf } from "../task/errors.js";

/** The company's proxy did not pass a request on, so the server has none of it. */
export class ProxyFailure extends Error {
  override name = "ProxyFailure";
  /** What the proxy answered, where it did. */
  readonly status: number | undefined;

  /** `why` is the proxy's status, or the error of the connection to it. */
  constructor({ origin }: CompanyProxy, why: unknown) {
    super(`the proxy at ${origin} ${describe(why)}`);
    this.status = typeof why === "number" ? why : undefined;
  }
}

/** The standard has 407, and tinyproxy answers a wrong password with 401. */
export function asksForPassword(status: number | undefined): boolean {
  return status === 407 || status === 401;
}

/** What signs us in to a proxy. */
export function proxyHeaders(proxy: CompanyProxy): Record<string, string> {
  const token = tokenOf(proxy);
  return token ? { "Proxy-Authorization": `Basic ${token}` } : {};
}

export function tokenOf({ credentials }: CompanyProxy): string | undefined {
  return credentials && Buffer.from(`${credentials.username}:${credentials.password}`).toString("base64");
}

/** What went wrong at the bottom of an error, which for `fetch` says only that it failed. */
export function rootCause(error: unknown): string {
  if (typeof error !== "object" || error === null) return String(error);
  if ("cause" in error && error.cause) return rootCause(error.cause);
  return "errors" in error && Array.isArray(error.errors)
    ? error.errors.map(messageOf).join(", ")
    : messageOf(error);
}

/** The proxy's own words are left out, since an error page may quote the request with its password. */
function describe(why: unknown): string {
  if (typeof why !== "number") return `does not answer (${rootCause(why)})`;
  return asksForPassword(why)
    ? `answered ${why}, so the user name or password in HTTPS_PROXY or HTTP_PROXY is missing or wrong`
    : `answered ${why} ${STATUS_CODES[why] ?? ""}`.trim();
}
