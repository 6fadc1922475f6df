import type { IncomingMessage, ServerResponse } from "node:http";
import { inspect } from "node:util";
import { z } from "zod";
import type { Provider } from "../../conversation/catalog.js";
import { serveOnLoopback } from "../loopback.js";
import { admit } from "./admit.js";
import { PromptCache } from "./cache.js";
import { contentOf, newId } from "./content.js";
import { eventsOf, type Message, outputTokens, type Usage } from "./events.js";
import { API_KEY, anthropic, type Platform } from "./platforms.js";
import { Refusal } from "./refusal.js";
import { normalize, type Reply, type Script } from "./script.js";
import { viewOf } from "./view.js";

export interface ScriptedModelOptions {
  script: Script;
  /** In bytes, in place of the platform's own limit. */
  bodyLimit?: number;
  /** Keeps each request's JSON in `requests`, which then grows with the square of a conversation's length. */
  keepBodies?: boolean;
  /** The clock by which cached prefixes expire, in milliseconds. */
  now?: () => number;
  /** How long a script may think before the stream begins with a ping, and how far apart pings are. */
  pingMs?: number;
  /** The platforms that the server imitates besides the Claude API. */
  platforms?: Platform[];
  port?: number;
}

/** What is kept of a request. It is listed from its first byte on, and filled in as it goes. */
export interface RequestRecord {
  /** Milliseconds since the epoch, with fractions. */
  firstByteAt: number;
  lastByteAt?: number;
  endedAt?: number;
  bytes: number;
  status?: number;
  /** These are known once the request has been accepted. */
  platform?: Provider;
  model?: string;
  betas?: string[];
  turn?: number;
  look?: boolean;
  wantsNotes?: boolean;
  images?: number;
  usage?: Usage;
  body?: unknown;
}

export interface ScriptedModel {
  url: string;
  apiKey: string;
  requests: RequestRecord[];
  /** Each request that the API would refuse, and each throw of the script. Scripted faults are not listed. */
  refusals: { status: number; message: string }[];
  close(): Promise<void>;
}

/** Node's fetch gives up after five minutes without a byte. */
const PING_MS = 120_000;

const clock = () => performance.timeOrigin + performance.now();

/** A Messages API on loopback that refuses what the real one refuses, and answers the rest from a script. */
export async function startScriptedModel(options: ScriptedModelOptions): Promise<ScriptedModel> {
  const { script, bodyLimit, keepBodies, now = Date.now, pingMs = PING_MS, port } = options;
  const platforms = [anthropic, ...(options.platforms ?? [])];
  const requests: RequestRecord[] = [];
  const refusals: ScriptedModel["refusals"] = [];
  const cache = new PromptCache();

  async function answer(
    incoming: IncomingMessage,
    response: ServerResponse,
    record: RequestRecord,
    left: AbortSignal,
  ) {
    const startedAt = now();
    const { platform, match } = findRoute(platforms, incoming);
    if (!match) throw new Refusal(`No such route: ${incoming.method} ${incoming.url}`, 404);
    const json = await readJson(incoming, bodyLimit ?? platform.bodyBytes, record);
    if (keepBodies) record.body = json;
    const arrival = { model: match.groups?.model, headers: incoming.headers, json };
    const { request, parts, place, report, images } = await admit(platform, arrival);
    const { body, betas } = request;
    const view = viewOf(body, json, left);
    const { turn, look, wantsNotes } = view;
    Object.assign(record, {
      platform: platform.name,
      model: body.model,
      betas,
      turn,
      look,
      wantsNotes,
      images,
    });

    const reply = normalize(await withPings(response, platform, pingMs, () => script(view)));
    if (left.aborted) return;
    if ("status" in reply) {
      const { status, message = "An error, as scripted", code, headers } = reply;
      sendError(
        response,
        platform,
        { status, message, details: code ? { error_code: code } : undefined },
        headers,
      );
      return;
    }
    const content = contentOf(reply, request, place, view.oneAtATime);
    record.usage = { ...cache.charge(parts, request, startedAt), output_tokens: outputTokens(content) };
    reply.onUsage?.(record.usage);
    sendStream(
      response,
      platform,
      { model: body.model, content, usage: record.usage, cleared: report },
      reply,
    );
  }

  const { url, close } = await serveOnLoopback((incoming, response) => {
    const record: RequestRecord = { firstByteAt: clock(), bytes: 0 };
    requests.push(record);
    const left = new AbortController();
    response.setHeader("request-id", newId("req")).on("close", () => {
      record.endedAt = clock();
      if (response.headersSent) record.status = response.statusCode;
      left.abort();
    });
    answer(incoming, response, record, left.signal).catch((error: unknown) => {
      if (left.signal.aborted || incoming.errored) return;
      // A 400 is never retried, so a broken script ends its task at once, with this as the reason.
      const { status, message, details } =
        error instanceof Refusal ? error : new Refusal(`The script threw ${inspect(error)}`);
      refusals.push({ status, message });
      sendError(response, findRoute(platforms, incoming).platform, { status, message, details });
    });
  }, port);
  return { url, apiKey: API_KEY, requests, refusals, close };
}

function findRoute(platforms: Platform[], { method, url = "" }: IncomingMessage) {
  const [path = ""] = url.split("?");
  for (const platform of platforms) {
    const match = platform.route.exec(path);
    if (match && method === "POST") return { platform, match };
  }
  return { platform: anthropic };
}

async function readJson(incoming: AsyncIterable<Buffer>, limit: number, record: RequestRecord) {
  const chunks: Buffer[] = [];
  // Read to the end even past the limit, or a client that is still sending would see a reset and no 413.
  for await (const chunk of incoming) {
    record.bytes += chunk.length;
    if (record.bytes <= limit) chunks.push(chunk);
  }
  record.lastByteAt = clock();
  if (record.bytes > limit) throw new Refusal(`Request exceeds the maximum size of ${limit} bytes`, 413);
  try {
    return z.record(z.string(), z.unknown()).parse(JSON.parse(Buffer.concat(chunks).toString()));
  } catch {
    throw new Refusal("The request body is not a JSON object");
  }
}

/** Keeps the client waiting for a slow script, as the API does while Claude thinks. */
async function withPings<T>(
  response: ServerResponse,
  platform: Platform,
  ms: number,
  think: () => T | Promise<T>,
) {
  const timer = setInterval(
    () => beginStream(response, platform).write(platform.frame({ type: "ping" })),
    ms,
  );
  const stop = () => clearInterval(timer);
  // A script may never answer a client that has left.
  response.once("close", stop);
  try {
    return await think();
  } finally {
    stop();
  }
}

function beginStream(response: ServerResponse, platform: Platform): ServerResponse {
  if (response.headersSent) return response;
  return response.writeHead(200, { "content-type": platform.streamType, "cache-control": "no-cache" });
}

function sendError(
  response: ServerResponse,
  platform: Platform,
  { status, message, details }: Pick<Refusal, "status" | "message" | "details">,
  more?: Record<string, string>,
) {
  if (response.headersSent) {
    response.end(platform.frameError(status, message));
    return;
  }
  const { body, headers } = platform.error(status, message, details);
  response
    .writeHead(status, { "content-type": "application/json", ...headers, ...more })
    .end(JSON.stringify(body));
}

function sendStream(response: ServerResponse, platform: Platform, message: Message, reply: Reply) {
  const { breaks } = reply;
  beginStream(response, platform);
  const frames = eventsOf(message, reply).map((event) => platform.frame(event));
  if (typeof breaks === "number") frames.push(platform.frameError(breaks, "The stream broke, as scripted"));
  const bytes = Buffer.concat(frames.map((frame) => Buffer.from(frame)));
  if (breaks === "connection") response.write(bytes, () => response.destroy());
  else response.end(bytes);
}
