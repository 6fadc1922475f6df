import type { FailedRequest } from "../../../task/page-step.js";

/** Requests whose answers a page's content comes from, and those that it merely needs in order to work. */
export const DATA = ["Document", "XHR", "Fetch"];
export const AWAITED = [...DATA, "Script", "Stylesheet"];

/** How many requests are kept in a list, since a page that polls for hours must not fill the memory. */
export const REMEMBERED = 2000;

/** Besides the standard one, Laravel's and IIS's for a session that has expired. */
const SIGNED_OUT = [401, 419, 440];

/** One request of the browser, with what became of it. */
export interface Exchange {
  /** Its method and its address without the query, for messages. */
  name: string;
  shape: string;
  type: string;
  frame: string;
  isRead: boolean;
  hasKey: boolean;
  mayBeSave: boolean;
  /** It is a remote call that reads, or a form redraws itself with it. */
  isAside: boolean;
  /** It goes to the host of its page. */
  isOwn: boolean;
  began: number;
  /** Of its own answer, and of the answer after all redirects. */
  firstStatus?: number;
  status?: number;
  redirects: number;
  /** `stale`: the browser's cache answered it. */
  state: "open" | "done" | "failed" | "stale" | "dropped";
  /** Steps have stopped waiting for it. */
  isOverdue?: boolean;
}

/** Why a page may be stale or incomplete after this request. */
export function troubleWith({
  name,
  type,
  state,
  status,
  hasKey,
  isOwn,
}: Exchange): FailedRequest | undefined {
  const unavailable = (what: string): FailedRequest => ({ cause: "unavailable", detail: `${name} ${what}.` });
  if (!DATA.includes(type)) return undefined;
  if (status === 429) return unavailable("was answered with 429");
  // What a page asks of other hosts is mostly advertising and statistics, which the allowlist refuses.
  if (!isOwn && !hasKey && (status ?? 0) < 500) return undefined;
  if (state === "stale") return unavailable("was answered from the browser's cache");
  if (status === undefined) return state === "dropped" ? undefined : unavailable("got no answer");
  if (SIGNED_OUT.includes(status))
    return { cause: "signed_out", detail: `${name} was answered with ${status}.` };
  // These say that there is no such thing, which a second try does not change.
  const isAnswer =
    status < 400 || [404, 410, 501].includes(status) || (status < 500 && !hasKey && type !== "Document");
  return isAnswer ? undefined : unavailable(`was answered with ${status}`);
}

/** Nothing shows that the row depends on it. */
export function isIncidental({ hasKey, type }: Exchange): boolean {
  return !hasKey && type !== "Document";
}
