import { z } from "zod";
import type { Fetch } from "../../network/fetch.js";
import { bytesIn, type Splice } from "./request-body.js";

/** No gateway has a lower limit, so a connection that breaks under a smaller body has another cause. */
const LOWEST_LIMIT_BYTES = 1_000_000;

/** Not a valid request, so it costs nothing. */
const PROBE = [Buffer.from("{}")];

export interface Outgoing {
  url: string;
  headers: Headers;
  pieces: Buffer[];
}

/** Returns the request's complete new headers. */
type Sign = (request: Outgoing) => Promise<Record<string, string>>;

/** A `fetch` for the SDK, which calls it after a platform's own changes to the body. */
export function sendSpliced(fetch: Fetch, splice: Splice, sign?: Sign) {
  return async (target: unknown, init: RequestInit = {}): Promise<Response> => {
    const send = (pieces: Buffer[]) => post(fetch, z.string().parse(target), init, pieces, sign);
    const body = splice(z.string().parse(init.body));
    try {
      return await send(body);
    } catch (error) {
      if (bytesIn(body) <= LOWEST_LIMIT_BYTES) throw error;
    }

    // A server may hang up on a body that is too large, and its 413 is then lost with the connection. It differs
    // from an outage in that a small body gets an answer, and from a mishap in that it happens again.
    const probe = await send(PROBE);
    if (probe.status >= 500) return probe;
    await probe.body?.cancel();
    return send(body).catch(() => {
      init.signal?.throwIfAborted();
      const why = `The server hung up twice on ${bytesIn(body)} bytes, and answers a small request.`;
      return new Response(why, { status: 413 });
    });
  };
}

async function post(
  fetch: Fetch,
  url: string,
  init: RequestInit,
  pieces: Buffer[],
  sign?: Sign,
): Promise<Response> {
  const given = new Headers(init.headers);
  const headers = sign ? new Headers(await sign({ url, headers: given, pieces })) : given;
  headers.set("content-length", String(bytesIn(pieces)));
  const body = new ReadableStream<Uint8Array>({
    start(stream) {
      for (const piece of pieces) stream.enqueue(piece);
      stream.close();
    },
  });
  // Unless a redirect and a password prompt are both ruled out, fetch keeps a copy of the body to send again.
  return fetch(url, { ...init, headers, body, duplex: "half", redirect: "error", window: null });
}
