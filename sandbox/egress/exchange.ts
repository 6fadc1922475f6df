import type { IncomingMessage, ServerResponse } from "node:http";
import type { Destination } from "./allowlist.js";

/** A request from the sandbox that the allowlist has passed, with its response. */
export interface Exchange {
  request: IncomingMessage;
  response: ServerResponse;
  destination: Destination;
  secure: boolean;
  /** The path and the query exactly as the page sent them. They are forwarded unchanged. */
  target: string;
}

export function urlOf({ destination: { host, port }, secure, target }: Exchange): string {
  return new URL(`${secure ? "https" : "http"}://${host}:${port}`).origin + target;
}

export function splitTarget(target: string): { path: string; query: string } {
  const [path = "", ...query] = target.split("?");
  return { path, query: query.join("?") };
}

/** Every value of a header. Node's own `headers` keeps only the first of some, and a server may take the last. */
export function headerOf({ request }: Exchange, name: string): string {
  return request.headersDistinct[name]?.join(", ") ?? "";
}

export function hasBody({ request: { headers } }: Exchange): boolean {
  return "transfer-encoding" in headers || Number(headers["content-length"] ?? 0) > 0;
}

export function hasClientLeft({ request: { socket } }: Exchange): boolean {
  return !socket.writable || socket.readableEnded;
}
