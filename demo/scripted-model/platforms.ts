import type { IncomingHttpHeaders } from "node:http";
import type { Provider } from "../../conversation/catalog.js";
import type { StreamEvent } from "./events.js";
import type { Model } from "./models.js";
import { errorBody, Refusal } from "./refusal.js";

export const MB = 1_000_000;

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
  /** Versions of the computer tool that this platform still takes for a model, though the Claude API does not. */
  olderComputers?(modelName: string): string[];
  /** Throws a `Refusal` if the platform does not take this `anthropic_version` for the model. */
  checkVersion?(version: unknown, model: Model): void;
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

export function hasBearer(headers: IncomingHttpHeaders): boolean {
  return headers.authorization === `Bearer ${API_KEY}`;
}

export function betasIn(headers: IncomingHttpHeaders): string[] {
  return String(headers["anthropic-beta"] ?? "").match(/[^\s,]+/g) ?? [];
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
