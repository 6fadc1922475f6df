import { type ServerResponse, STATUS_CODES } from "node:http";
import type { Duplex } from "node:stream";

/**
 * Answers a request instead of the server. The answer is plain text, so that nothing in a host's name can become
 * markup.
 */
export function showPage(response: ServerResponse, status: number, text: string): void {
  if (response.headersSent) return void response.destroy();
  response.statusCode = status;
  response.setHeader("content-type", "text/plain; charset=utf-8");
  response.setHeader("x-content-type-options", "nosniff");
  response.setHeader("cache-control", "no-store");
  response.end(`Deskhand: ${text}\n`);
}

/** Like `showPage`, with CORS headers. Without them, a script on another origin would see a network error and retry. */
export function showPageWithCors(response: ServerResponse, status: number, text: string): void {
  const { origin } = response.req.headers;
  if (origin !== undefined) {
    response.setHeader("access-control-allow-origin", origin);
    response.setHeader("access-control-allow-credentials", "true");
  }
  showPage(response, status, text);
}

export function refuseTunnel(socket: Duplex, status: number, text: string): void {
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nconnection: close`;
  socket.resume().end(`${head}\r\n\r\nDeskhand: ${text}\n`);
}
