import { STATUS_CODES } from "node:http";
import type { CompanyProxy } from "../settings/proxies.js";
import { messageOf } from "../task/errors.js";

/** The company's proxy did not pass a request on, so the server has received none of it. */
export class ProxyFailure extends Error {
  override name = "ProxyFailure";
  /** The status that the proxy answered with, if it answered. */
  readonly status: number | undefined;

  /** `why` is the proxy's status, or the error of the connection to it. */
  constructor({ origin }: CompanyProxy, why: unknown) {
    super(`the proxy at ${origin} ${describe(why)}`);
    this.status = typeof why === "number" ? why : undefined;
  }
}

/** The standard status is 407, but tinyproxy answers a wrong password with 401. */
export function asksForPassword(status: number | undefined): boolean {
  return status === 407 || status === 401;
}

/** The headers that authenticate us to a proxy. */
export function proxyHeaders(proxy: CompanyProxy): Record<string, string> {
  const token = basicAuthToken(proxy);
  return token ? { "Proxy-Authorization": `Basic ${token}` } : {};
}

export function basicAuthToken({ credentials }: CompanyProxy): string | undefined {
  return credentials && Buffer.from(`${credentials.username}:${credentials.password}`).toString("base64");
}

/** The message of an error's innermost cause. An error from `fetch` itself says only that it failed. */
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
