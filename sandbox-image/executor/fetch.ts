import { z } from "zod";
import type { Fetched } from "../protocol.js";
import { within } from "../waiting.js";
import { type Browser, isWebUrl } from "./browser.js";
import type { DevTools } from "./devtools.js";

/** Far above a record or a list page, and within what one message to the guard can carry. */
const MAX_BODY_BYTES = 8 * 2 ** 20;
/** As long as a person would wait for a page. */
const ANSWER_MS = 30_000;
const REDIRECTS = [301, 302, 303, 307, 308];

const Paused = z.object({
  requestId: z.string(),
  request: z.object({ url: z.string(), headers: z.record(z.string(), z.string()) }),
  responseErrorReason: z.string().optional(),
  responseStatusCode: z.int().optional(),
  responseHeaders: z.array(z.object({ name: z.string(), value: z.string() })).default([]),
});
type Paused = z.infer<typeof Paused>;

const Chunk = z.object({ data: z.string(), base64Encoded: z.boolean().optional(), eof: z.boolean() });

/**
 * A GET as the browser itself would send it. A hidden tab goes to the URL, so every cookie rule applies as
 * it does for a person, and the answer is taken before the tab gets it, so nothing runs or is downloaded.
 */
export async function fetchInBrowser(browser: Browser, url: string): Promise<Fetched> {
  if (!isWebUrl(url)) throw new Error(`${url} is not an http or https URL.`);
  return browser.withHiddenTab(async (devtools, session) => {
    const fetching = navigate(devtools, session, url).then((answer) => read(devtools, session, answer));
    const fetched = await within(ANSWER_MS, fetching);
    if (!fetched) throw new Error(`${url} did not answer within ${ANSWER_MS / 1000} s.`);
    return fetched;
  });
}

/** Resolves with the last answer after any redirects, its body still unread. */
async function navigate(devtools: DevTools, session: string, url: string): Promise<Paused> {
  const send = (method: string, params: object) => devtools.send(method, params, session);
  await send("Network.enable", {});
  // A check is evidence only if the server itself answers it.
  await send("Network.setCacheDisabled", { cacheDisabled: true });
  await send("Network.setBypassServiceWorker", { bypass: true });
  await send("Fetch.enable", { patterns: [{ requestStage: "Request" }, { requestStage: "Response" }] });

  let stopListening = () => {};
  return new Promise<Paused>((resolve, reject) => {
    stopListening = devtools.on("Fetch.requestPaused", Paused, (answer, from) => {
      if (from !== session) return;
      const redirects = REDIRECTS.includes(answer.responseStatusCode ?? 0) && header(answer, "location");
      if (answer.responseStatusCode && !redirects) resolve(answer);
      else
        send("Fetch.continueRequest", {
          requestId: answer.requestId,
          headers: askingForAnything(answer),
        }).catch(reject);
    });
    // While we hold the answer, the navigation can end only by failing.
    devtools
      .ask(z.object({ errorText: z.string() }), "Page.navigate", { url }, session)
      .then(({ errorText }) => reject(new Error(`${url} could not be fetched: ${errorText}.`)), reject);
  }).finally(() => stopListening());
}

/** A tab asks for HTML, to which many an API answers with a page about itself. The browser adds the cookies. */
function askingForAnything({ request, responseStatusCode, responseErrorReason }: Paused) {
  if (responseStatusCode || responseErrorReason) return undefined;
  const kept = Object.entries(request.headers).filter(([name]) => !/^(accept|cookie)$/i.test(name));
  return [...kept, ["Accept", "*/*"]].map(([name, value]) => ({ name, value }));
}

async function read(devtools: DevTools, session: string, answer: Paused): Promise<Fetched> {
  const { requestId, request, responseStatusCode: status = 0 } = answer;
  const Stream = z.object({ stream: z.string() });
  const { stream } = await devtools.ask(Stream, "Fetch.takeResponseBodyAsStream", { requestId }, session);
  const chunks: Buffer[] = [];
  for (let bytes = 0, ended = false; !ended; ) {
    const { data, base64Encoded, eof } = await devtools.ask(
      Chunk,
      "IO.read",
      { handle: stream, size: 2 ** 20 },
      session,
    );
    const chunk = Buffer.from(data, base64Encoded ? "base64" : "utf8");
    bytes += chunk.length;
    if (bytes > MAX_BODY_BYTES)
      throw new Error(`${request.url} is larger than ${MAX_BODY_BYTES / 2 ** 20} MB.`);
    chunks.push(chunk);
    ended = eof;
  }
  await devtools.send("IO.close", { handle: stream }, session);
  await devtools.send("Fetch.failRequest", { requestId, errorReason: "Aborted" }, session);
  return { status, url: request.url, body: decode(Buffer.concat(chunks), header(answer, "content-type")) };
}

function header({ responseHeaders }: Paused, wanted: string): string {
  return responseHeaders.find(({ name }) => name.toLowerCase() === wanted)?.value ?? "";
}

/** By the charset that the header or an HTML page's own head declares, and else as UTF-8. */
function decode(body: Buffer, contentType: string): string {
  const declared = `${contentType} ${contentType.includes("html") ? body.toString("latin1", 0, 1024) : ""}`;
  try {
    return new TextDecoder(/charset=["']?([\w-]+)/i.exec(declared)?.[1]).decode(body);
  } catch {
    return body.toString();
  }
}
