import type { IncomingHttpHeaders } from "node:http";
import { EventStreamCodec } from "@smithy/core/event-streams";
import { z } from "zod";
import type { Provider } from "../../conversation/catalog.js";
import type { StreamEvent } from "./events.js";
import { demand, errorBody, Refusal } from "./refusal.js";

const MB = 1_000_000;

export const API_KEY = "scripted-model-key";

/** An HTTP request whose path matched a platform's route. */
export interface Arrival {
  /** Where the path names it. */
  model: string | undefined;
  headers: IncomingHttpHeaders;
  json: Record<string, unknown>;
}

/** How one platform wraps the Messages API. */
export interface Platform {
  name: Provider;
  route: RegExp;
  bodyBytes: number;
  imageBytes: number;
  /** Authenticates a request and gives it as the Claude API would have got it. */
  unwrap(arrival: Arrival): { json: object; betas: string[]; version: unknown };
  /** Its first group is the model's name in our table. */
  modelId: RegExp;
  error(
    status: number,
    message: string,
    details?: object,
  ): { body: object; headers?: Record<string, string> };
  streamType: string;
  frame(event: StreamEvent): string | Uint8Array;
  /** An error after the 200. */
  frameError(status: number, message: string): string | Uint8Array;
}

function hasBearer(headers: IncomingHttpHeaders): boolean {
  return headers.authorization === `Bearer ${API_KEY}`;
}

function betasIn(headers: IncomingHttpHeaders): string[] {
  return String(headers["anthropic-beta"] ?? "").match(/[^\s,]+/g) ?? [];
}

/** On Bedrock and Vertex, the model is in the path and the version in the body. */
function unwrapCloud({ model = "", json: { anthropic_version: version, anthropic_beta, ...json } }: Arrival) {
  demand(!("model" in json), "model", "Extra inputs are not permitted");
  const { data: betas } = z.array(z.string()).default([]).safeParse(anthropic_beta);
  demand(betas, "anthropic_beta", "must be a list of strings");
  return { json: { ...json, model: decodeURIComponent(model) }, betas, version };
}

function sseFrame(event: StreamEvent): string {
  return `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
}

export const anthropic: Platform = {
  name: "anthropic",
  route: /^\/v1\/messages$/,
  bodyBytes: 128 * MB,
  imageBytes: 10 * MB,
  unwrap({ headers, json }) {
    if (headers["x-api-key"] !== API_KEY && !hasBearer(headers)) throw new Refusal("invalid x-api-key", 401);
    return { json, betas: betasIn(headers), version: headers["anthropic-version"] };
  },
  modelId: /^(.+?)(?:-\d{8})?$/,
  error: (...error) => ({ body: errorBody(...error) }),
  streamType: "text/event-stream; charset=utf-8",
  frame: sseFrame,
  frameError: (status, message) => sseFrame(errorBody(status, message)),
};

const foundry: Platform = {
  ...anthropic,
  name: "foundry",
  route: /^\/anthropic\/v1\/messages$/,
  bodyBytes: 32 * MB,
};

const vertex: Platform = {
  ...anthropic,
  name: "vertex",
  route:
    /^(?:\/v1)?\/projects\/[^/]+\/locations\/[^/]+\/publishers\/anthropic\/models\/(?<model>[^/]+):streamRawPredict$/,
  bodyBytes: 30 * MB,
  unwrap(arrival) {
    if (!hasBearer(arrival.headers))
      throw new Refusal("Request had invalid authentication credentials.", 401);
    return { ...unwrapCloud(arrival), betas: betasIn(arrival.headers) };
  },
  modelId: /^(.+?)(?:@\d{8})?$/,
};

const EXCEPTIONS: Record<number, string> = {
  400: "ValidationException",
  403: "AccessDeniedException",
  404: "ResourceNotFoundException",
  408: "ModelTimeoutException",
  413: "ValidationException",
  429: "ThrottlingException",
  503: "ServiceUnavailableException",
  529: "ServiceUnavailableException",
};
const exceptionFor = (status: number) => EXCEPTIONS[status] ?? "InternalServerException";

const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);

function awsFrame(kind: "event" | "exception", name: string, payload: object): Uint8Array {
  const header = (value: string) => ({ type: "string", value }) as const;
  return codec.encode({
    headers: {
      ":message-type": header(kind),
      [`:${kind}-type`]: header(name),
      ":content-type": header("application/json"),
    },
    body: Buffer.from(JSON.stringify(payload)),
  });
}

const bedrock: Platform = {
  name: "bedrock",
  route: /^\/model\/(?<model>[^/]+)\/invoke-with-response-stream$/,
  bodyBytes: 20 * MB,
  imageBytes: 5 * MB,
  unwrap(arrival) {
    const signed = arrival.headers.authorization?.startsWith(`AWS4-HMAC-SHA256 Credential=${API_KEY}/`);
    if (!signed && !hasBearer(arrival.headers)) {
      throw new Refusal("The security token included in the request is invalid.", 403);
    }
    demand(!("stream" in arrival.json), "stream", "Extra inputs are not permitted");
    const { json, ...rest } = unwrapCloud(arrival);
    return { ...rest, json: { ...json, stream: true } };
  },
  modelId: /^(?:[a-z-]+\.)?anthropic\.(.+?)(?:-\d{8})?(?:-v\d(?::\d)?)?$/,
  error: (status, message) => ({ body: { message }, headers: { "x-amzn-errortype": exceptionFor(status) } }),
  streamType: "application/vnd.amazon.eventstream",
  frame(event) {
    if (event.type === "ping") return "";
    return awsFrame("event", "chunk", { bytes: Buffer.from(JSON.stringify(event)).toString("base64") });
  },
  frameError(status, message) {
    const name = exceptionFor(status).replace(/^./, (first) => first.toLowerCase());
    return awsFrame("exception", name, { message });
  },
};

export const PLATFORMS = [anthropic, bedrock, vertex, foundry];
