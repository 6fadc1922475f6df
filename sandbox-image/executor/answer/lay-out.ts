import { z } from "zod";
import type { ShownPage } from "../../protocol.js";
import type { DevTools } from "../devtools.js";
import { recordsOf } from "./records.js";
import { READ_VISIBLE, Visible } from "./visible.js";

/**
 * These replace the server's headers, which could start a download or a refresh. The sandbox stops scripts, forms
 * and a meta refresh, and keeps the page's origin, so that a style sheet behind the login gets its cookies.
 */
const HEADERS = Object.entries({
  "content-type": "text/html; charset=utf-8",
  "content-security-policy":
    "sandbox allow-same-origin; default-src 'none'; style-src * data: 'unsafe-inline'",
  "cache-control": "no-store",
}).map(([name, value]) => ({ name, value }));

/** A hidden tab has no size of its own, and a page hides columns from a narrow one. */
const WINDOW = { width: 1280, height: 800, deviceScaleFactor: 1, mobile: false };

const Paused = z.object({ requestId: z.string(), resourceType: z.string() });
const Evaluated = z.object({ result: z.object({ value: z.string() }) });

/** Answers the tab's paused request with `html`, and reads what the page shows once its style sheets have loaded. */
export async function layOut(
  devtools: DevTools,
  session: string,
  requestId: string,
  html: string,
): Promise<ShownPage> {
  const send = (method: string, params: object) => devtools.send(method, params, session);
  const stops = [
    devtools.on("Fetch.requestPaused", Paused, ({ requestId, resourceType }, from) => {
      if (from !== session) return;
      const answering =
        resourceType === "Stylesheet"
          ? send("Fetch.continueRequest", { requestId })
          : send("Fetch.failRequest", { requestId, errorReason: "Aborted" });
      // The page may have given the request up meanwhile.
      answering.catch(() => {});
    }),
  ];
  const ended = new Promise<void>((resolve) => {
    stops.push(
      devtools.on("Page.loadEventFired", z.unknown(), (_, from) => from === session && resolve()),
      // A tab that takes too long is closed. The next call to it then fails, which ends this work.
      devtools.on(
        "Target.detachedFromTarget",
        z.object({ sessionId: z.string() }),
        ({ sessionId }) => sessionId === session && resolve(),
      ),
    );
  });
  try {
    const body = Buffer.from(html).toString("base64");
    await send("Fetch.fulfillRequest", { requestId, responseCode: 200, responseHeaders: HEADERS, body });
    await ended;
    const { result } = await devtools.ask(
      Evaluated,
      "Runtime.evaluate",
      { expression: READ_VISIBLE },
      session,
    );
    const { root, ...forms } = Visible.parse(JSON.parse(result.value));
    return { records: recordsOf(root), ...forms };
  } finally {
    for (const stop of stops) stop();
  }
}

/** Call this before the tab navigates, since the renderer does not answer while a navigation is paused. */
export async function prepareLayout(devtools: DevTools, session: string): Promise<void> {
  await devtools.send("Page.enable", {}, session);
  await devtools.send("Emulation.setDeviceMetricsOverride", WINDOW, session);
}
