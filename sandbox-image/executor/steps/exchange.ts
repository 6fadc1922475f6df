import type { FailedRequest } from "../../../task/page-step.js";

/**
 * `DATA` has the types of request that a page's content comes from. `AWAITED` adds those that it needs in order to
 * work.
 */
export const DATA = ["Document", "XHR", "Fetch"];
export const AWAITED = [...DATA, "Script", "Stylesheet"];

/** The most requests that are kept in a list, since a page that polls for hours must not fill the memory. */
export const MAX_TRACKED_REQUESTS = 2000;

/** The statuses for an expired session: the standard one, Laravel's and IIS's. */
const SIGNED_OUT = [401, 419, 440];

/** One request of the browser, with what became of it. */
export interface Exchange {
  /** The request's method and its URL without the query, for messages. */
  name: string;
  shape: string;
  type: string;
  frame: string;
  isRead: boolean;
  hasKey: boolean;
  mayBeSave: boolean;
  /** The request is a remote call that only reads, or it was sent while a step opened a page or filled a field. */
  seemsHarmless: boolean;
  /** The request goes to the host of its page. */
  isSameHost: boolean;
  began: number;
  /** `firstStatus` is that of the first response, and `status` is that of the response after all redirects. */
  firstStatus?: number;
  status?: number;
  redirects: number;
  /** `stale`: the browser's cache answered it. */
  state: "open" | "done" | "failed" | "stale" | "dropped";
  /** Steps have stopped waiting for the request. */
  isOverdue?: boolean;
}

/** Why a page may be stale or incomplete after this request. */
export function troubleWith({
  name,
  type,
  state,
  status,
  hasKey,
  isSameHost,
}: Exchange): FailedRequest | undefined {
  const unavailable = (what: string): FailedRequest => ({ cause: "unavailable", detail: `${name} ${what}.` });
  if (!DATA.includes(type)) return undefined;
  if (status === 429) return unavailable("was answered with 429");
  // A page's requests to other hosts are mostly advertising and analytics, which the allowlist refuses.
  if (!isSameHost && !hasKey && (status ?? 0) < 500) return undefined;
  if (state === "stale") return unavailable("was answered from the browser's cache");
  if (status === undefined) return state === "dropped" ? undefined : unavailable("got no answer");
  if (SIGNED_OUT.includes(status))
    return { cause: "signed_out", detail: `${name} was answered with ${status}.` };
  // These statuses are a definite answer, such as "not found", which a retry would not change.
  const isAnswer =
    status < 400 || [404, 410, 501].includes(status) || (status < 500 && !hasKey && type !== "Document");
  return isAnswer ? undefined : unavailable(`was answered with ${status}`);
}

/** Whether nothing shows that the row depends on this request. */
export function isIncidental({ hasKey, type }: Exchange): boolean {
  return !hasKey && type !== "Document";
}
