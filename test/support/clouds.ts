// Imitations of Bedrock, Vertex and Foundry, for the scripted model's `platforms` option.
import { EventStreamCodec } from "@smithy/core/event-streams";
import { z } from "zod";
import {
  API_KEY,
  type Arrival,
  anthropic,
  betasIn,
  hasBearer,
  MB,
  type Platform,
} from "../../demo/scripted-model/platforms.js";
import { demand, Refusal } from "../../demo/scripted-model/refusal.js";

/** On Bedrock and Vertex, the model is in the path and the version in the body. */
function unwrapCloud({ model = "", json: { anthropic_version: version, anthropic_beta, ...json } }: Arrival) {
  demand(!("model" in json), "model", "Extra inputs are not permitted");
  const { data: betas } = z.array(z.string()).default([]).safeParse(anthropic_beta);
  demand(betas, "anthropic_beta", "must be a list of strings");
  return { json: { ...json, model: decodeURIComponent(model) }, betas, version };
}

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
  olderComputers: (name) => (/-5-[25]$/.test(name) ? ["computer_20251124"] : []),
  checkVersion(version, model) {
    demand(
      model.modern || version === "bedrock-2023-05-31",
      "anthropic_version",
      "must be bedrock-2023-05-31 for a model before 4.7",
    );
  },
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

export const CLOUDS = [bedrock, vertex, foundry];
