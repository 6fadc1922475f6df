import { APIError } from "@anthropic-ai/sdk";
import { z } from "zod";
import type { Provider } from "../../conversation/catalog.js";
import { messageOf } from "../../task/errors.js";
import { brief } from "../../task/text.js";
import { adviceFor } from "./advice.js";
import { ApiFailure } from "./api-failure.js";

/** Errors that a new session fixes. Most have no error code, and each platform words them differently. */
const OVERFLOW = new RegExp(
  [
    "(prompt|input) is too long",
    "context (window|limit)",
    "too (many|much) (images|media|total text)",
    "maximum of \\d+ images",
    "many-image",
    "(request|payload|body) (size )?(is )?(too large|exceeds)",
    "bound to a different conversation",
    "invalid `signature`",
    // The API takes no empty text back, and may take the thinking on either side of it for changed.
    "cannot be modified",
    "request_json_values_limit_exceeded",
  ].join("|"),
  "i",
);

/** The provider's cap has an error code. A cap that the organization has set is known only by its message. */
const SPEND_CAP = /spend_limit_reached|specified (workspace )?API usage limits/i;

/** Prepaid credit that has run out is a 400, and other trouble with payment a 402. */
const NO_CREDIT = /credit balance is too low/i;

/** An `error` event has a type and no status. */
const STATUS_OF_TYPE: Record<string, number> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  request_too_large: 413,
  // Bedrock's own name.
  validationException: 400,
};

/** Where the Claude API, Bedrock, Foundry and gateways put a request's id. */
const REQUEST_ID_HEADERS = ["request-id", "x-amzn-requestid", "apim-request-id", "x-request-id"];
const WithRequestId = z.object({ error: z.object({ request_id: z.string() }) });

/** A longer wait is more likely a gateway's mistake than a real one, and asking again is free. */
const LONGEST_WAIT_MS = 3_600_000;

export function isOverflow(error: unknown): boolean {
  if (!(error instanceof APIError)) return false;
  const status = statusOf(error);
  return status === 413 || (status === 400 && OVERFLOW.test(`${error.errorCode} ${error.message}`));
}

/** In mid-stream, this error rejects the reply itself, as a content filter does, so waiting would not help. */
export function isInvalid(error: unknown): boolean {
  return error instanceof APIError && statusOf(error) === 400;
}

/** Classifies an error that came before the reply began. `credentials` names the settings that hold the credentials. */
export function toFailure(error: unknown, provider: Provider, credentials: string): ApiFailure {
  const what = describeError(error);
  if (!(error instanceof APIError))
    return new ApiFailure(`The model's API gave no reply (${what}).`, "retry");
  if (SPEND_CAP.test(`${error.errorCode} ${error.message}`)) {
    return new ApiFailure(`The provider's spend limit is reached (${what}). Raise it to go on.`, "spend_cap");
  }
  const status = statusOf(error);
  if (status === 402 || NO_CREDIT.test(error.message)) {
    return new ApiFailure(`The account cannot pay (${what}). Mend its billing to go on.`, "spend_cap");
  }
  const headers = headersOf(error);
  const cure = adviceFor(`${error.errorCode} ${JSON.stringify(error.error)} ${error.message}`, provider);
  const passing = status === undefined || status >= 500 || [408, 409, 429].includes(status);
  if ((headers.get("x-should-retry") ?? String(passing)) === "true") {
    const message = `The model's API is not available (${what}). ${cure ?? ""}`;
    return new ApiFailure(message.trim(), "retry", retryAfterMs(headers));
  }
  const advice: Record<number, string> = {
    401: `Check ${credentials} on the worker.`,
    403: `Check ${credentials} on the worker, and that the account may use this model.`,
    404: "Check the task's model and the API's address.",
  };
  const message = `The model's API refused the request (${what}). ${cure ?? advice[status ?? 0] ?? ""}`;
  return new ApiFailure(message.trim(), cure || status === 401 || status === 403 ? "no_access" : "fail");
}

/** What went wrong, with the id by which the provider's support can find the request. `headers` are a broken reply's. */
export function describeError(error: unknown, headers = headersOf(error)): string {
  const what = describeCause(error);
  const id =
    REQUEST_ID_HEADERS.map((name) => headers.get(name)).find(Boolean) ??
    WithRequestId.safeParse(error).data?.error.request_id;
  return id && !what.includes(id) ? `${what}; request id ${brief(id, 100)}` : what;
}

/** The status and the API's own words, or the root cause of a failure to connect. */
function describeCause(error: unknown): string {
  if (error instanceof APIError && error.apiMessage) {
    return brief([error.status, error.type, error.apiMessage].filter(Boolean).join(" "), 400);
  }
  const cause = typeof error === "object" && error !== null && "cause" in error && error.cause;
  // Where every address of a host refused, the root cause has no message.
  return cause && messageOf(cause) ? describeCause(cause) : brief(messageOf(error), 400);
}

function headersOf(error: unknown): Headers {
  return error instanceof APIError && error.headers instanceof Headers ? error.headers : new Headers();
}

function statusOf({ status, type }: APIError): number | undefined {
  return status ?? STATUS_OF_TYPE[type ?? ""];
}

function retryAfterMs(headers: Headers): number | undefined {
  const after = headers.get("retry-after") ?? "";
  const waits = [Number(headers.get("retry-after-ms")), Number(after) * 1000, Date.parse(after) - Date.now()];
  const wait = waits.find((ms) => ms > 0);
  return wait && Math.min(Math.ceil(wait), LONGEST_WAIT_MS);
}
