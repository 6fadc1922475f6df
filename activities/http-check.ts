import { unescape } from "node:querystring";
import { cancellationSignal } from "@temporalio/activity";
import { SandboxLost } from "../sandbox/sandbox.js";
import { type Fetched, MAX_FETCHED_MB } from "../sandbox-image/protocol.js";
import { messageOf } from "../task/errors.js";
import { matchesHost, portOf } from "../task/hosts.js";
import { allowedHosts } from "../task/template.js";
import { brief } from "../task/text.js";
import { closestRecord, includesKey } from "./contains/closest.js";
import { jsonRecords } from "./contains/json.js";
import { lineRecords } from "./contains/lines.js";
import { xmlRecords } from "./contains/xml.js";
import type { SandboxContext } from "./context.js";

export type HttpOutcome =
  /** `records` is how many items of one list hold all the texts. It is 1 for a record's own page, or without texts. */
  | { kind: "passed"; records: number }
  /** The texts are sorted by whether the record that comes closest holds them. */
  | { kind: "lacks"; missing: string[]; found: string[] }
  | { kind: "not_found" }
  | { kind: "signed_out" }
  /** Asking again later may help. */
  | { kind: "unavailable" }
  /** Asking again will not help. */
  | { kind: "invalid" };

type Explained = HttpOutcome & { detail: string };

interface HttpCheck {
  http: string;
  contains: string[];
}

/** The statuses for a signed-out user: the two standard ones, and Laravel's and IIS's for an expired session. */
const SIGNED_OUT = [401, 403, 419, 440];

/** The usual names of a search parameter. A page may repeat its value even where it has no search box. */
const SEARCH_PARAMETER = /^(q|s|query|term|keywords?)$|search|filter/i;

const QUOTE_LENGTH = 300;

/** `key` has the values that identify a row. The record that holds them is the closest, whatever else it lacks. */
export async function httpCheck(
  context: SandboxContext,
  check: HttpCheck,
  key: string[] = [],
): Promise<Explained> {
  const unreachable = whyUnreachable(context, check.http);
  if (unreachable) return { kind: "invalid", detail: unreachable };
  let fetched: Fetched;
  try {
    fetched = await context.sandbox.fetch(check.http, cancellationSignal());
  } catch (error) {
    if (error instanceof SandboxLost || cancellationSignal().aborted) throw error;
    return { kind: "unavailable", detail: `GET ${check.http} failed: ${messageOf(error)}` };
  }
  return outcomeOf(fetched, check, key);
}

/** Why a check on this address can never run, if it cannot. */
export function whyUnreachable({ spec }: SandboxContext, address: string): string | undefined {
  const url = new URL(address);
  if (allowedHosts(spec).some((pattern) => matchesHost(pattern, url.hostname, portOf(url)))) return undefined;
  return `The check on ${address} cannot run, since its host is not allowed. Add --allow ${url.host}.`;
}

export function outcomeOf(fetched: Fetched, { http, contains }: HttpCheck, key: string[] = []): Explained {
  const { status, url, body, page, tooLarge } = fetched;
  const path = (address: string) => new URL(address).pathname.replace(/\/$/, "");
  const answered = `GET ${http} answered ${status}`;
  // A login page answers 200 too, and may even quote the address that was asked for.
  if (path(url) !== path(http))
    return { kind: "signed_out", detail: `GET ${http} was redirected to ${url}.` };
  if (status < 200 || status > 299) return { kind: kindOfFailure(status), detail: `${answered}.` };
  if (tooLarge) return { kind: "invalid", detail: `${answered}, with more than ${MAX_FETCHED_MB} MB.` };

  const records = page?.records ?? jsonRecords(body) ?? xmlRecords(body) ?? lineRecords(body);
  const asked = [...new URL(http).searchParams].filter(([name]) => SEARCH_PARAMETER.test(name));
  const searches = [...new Set([...asked.map(([, value]) => value), ...(page?.searches ?? [])])];
  const { found, missing, count, values } = closestRecord(records, contains, { key, searches });
  const quote = JSON.stringify(brief(values.join(" | "), QUOTE_LENGTH));

  if (page?.asksForPassword && (missing.length > 0 || found.every((text) => isInAddress(text, http, key))))
    return { kind: "signed_out", detail: `${answered} with a sign-in form. It shows ${quote}.` };
  if (missing.length === 0) {
    const several = count > 1 ? `, with ${count} records that match` : "";
    return { kind: "passed", records: count, detail: `${answered}${several}.` };
  }
  const list = (texts: string[]) => texts.map((text) => JSON.stringify(text)).join(", ");
  const detail =
    found.length > 0
      ? `${answered}, without ${list(missing)} in the record that has ${list(found)}. That shows ${quote}.`
      : `${answered}, without ${list(missing)}. It shows ${values.length > 0 ? quote : "no text"}.`;
  return { kind: "lacks", missing, found, detail };
}

function kindOfFailure(status: number): Exclude<HttpOutcome["kind"], "passed" | "lacks"> {
  if (status === 404 || status === 410) return "not_found";
  if (SIGNED_OUT.includes(status)) return "signed_out";
  return status === 408 || status === 429 || (status >= 500 && status <= 599) ? "unavailable" : "invalid";
}

/** Whether the text comes from the address. A sign-in page can show such a text although the record is not there. */
function isInAddress(text: string, address: string, key: string[]): boolean {
  const { pathname, search } = new URL(address);
  const asked = `${pathname}${search} ${unescape(pathname + search.replaceAll("+", " "))}`;
  return asked.includes(text) || key.some((value) => asked.includes(value) && includesKey(text, value));
}
