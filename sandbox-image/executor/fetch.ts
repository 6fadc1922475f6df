import { z } from "zod";
import { type Fetched, MAX_FETCHED_MB } from "../protocol.js";
import { within } from "../waiting.js";
import { decode, isHtml } from "./answer/decode.js";
import { layOut, prepareLayout } from "./answer/lay-out.js";
import { type Browser, isWebUrl } from "./browser.js";
import type { DevTools } from "./devtools.js";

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
 * Only HTML is then handed to the tab, to learn what of it is visible.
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
  await prepareLayout(devtools, session);
  await send("Network.enable", {});
  // A check is evidence only if the server itself answers it.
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
    // With a fragment, a tab that still has this page would only scroll.
    const address = url.replace(/#.*/s, "");
    // While we hold the answer, the navigation can end only by failing.
    devtools
      .ask(z.object({ errorText: z.string() }), "Page.navigate", { url: address }, session)
      .then(({ errorText }) => reject(new Error(`${url} could not be fetched: ${errorText}.`)), reject);
  }).finally(() => stopListening());
}

/**
 * A tab asks for HTML, to which many APIs answer with a page about itself. The browser adds the cookies. The cache
 * is bypassed for this request alone, so that a page's style sheets are not fetched again for each check.
 */
function askingForAnything({ request, responseStatusCode, responseErrorReason }: Paused) {
  if (responseStatusCode || responseErrorReason) return undefined;
  const kept = Object.entries(request.headers).filter(
    ([name]) => !/^(accept|cookie|cache-control)$/i.test(name),
  );
  return [...kept, ["Accept", "*/*"], ["Cache-Control", "no-cache"]].map(([name, value]) => ({
    name,
    value,
  }));
}

async function read(devtools: DevTools, session: string, answer: Paused): Promise<Fetched> {
  const { requestId, request, responseStatusCode: status = 0 } = answer;
  const { url } = request;
  const type = header(answer, "content-type");
  const bytes = await takeBody(devtools, session, requestId);
  const body = bytes ? decode(bytes, type) : "";
  if (status >= 200 && status <= 299 && isHtml(body, type))
    return { status, url, body: "", page: await layOut(devtools, session, requestId, body) };
  await devtools.send("Fetch.failRequest", { requestId, errorReason: "Aborted" }, session);
  return { status, url, body, ...(!bytes && { tooLarge: true }) };
}

/** Returns undefined for a body over the limit. */
async function takeBody(devtools: DevTools, session: string, requestId: string): Promise<Buffer | undefined> {
  const Stream = z.object({ stream: z.string() });
  const { stream } = await devtools.ask(Stream, "Fetch.takeResponseBodyAsStream", { requestId }, session);
  const chunks: Buffer[] = [];
  let room = MAX_FETCHED_MB * 2 ** 20;
  for (let ended = false; !ended && room >= 0; ) {
    const { data, base64Encoded, eof } = await devtools.ask(
      Chunk,
      "IO.read",
      { handle: stream, size: 2 ** 20 },
      session,
    );
    const chunk = Buffer.from(data, base64Encoded ? "base64" : "utf8");
    room -= chunk.length;
    chunks.push(chunk);
    ended = eof;
  }
  await devtools.send("IO.close", { handle: stream }, session);
  return room >= 0 ? Buffer.concat(chunks) : undefined;
}

function header({ responseHeaders }: Paused, wanted: string): string {
  return responseHeaders.find(({ name }) => name.toLowerCase() === wanted)?.value ?? "";
}
