import { z } from "zod";
import type { DevTools } from "./devtools.js";
import { askForForms } from "./form-reports.js";
import { askForKeys } from "./key-pacing.js";
import { TRACK_PENDING_WORK } from "./pending-work.js";
import type { Requests } from "./requests.js";

const Attached = z.object({
  sessionId: z.string(),
  targetInfo: z.object({ targetId: z.string(), type: z.string() }),
});
const Request = z.object({
  requestId: z.string(),
  type: z.string().optional(),
  frameId: z.string().optional(),
});
const Sent = Request.extend({ loaderId: z.string(), request: z.object({ url: z.string() }) });
const Answered = Request.extend({
  response: z.object({ url: z.string(), status: z.number(), headers: z.record(z.string(), z.string()) }),
});

/** New targets wait for us, so that we miss none of their requests. */
const AUTO_ATTACH = {
  autoAttach: true,
  waitForDebuggerOnStart: true,
  flatten: true,
  filter: ["page", "iframe", "worker"].map((type) => ({ type })),
};

/** Kinds of request that stay open by design, or whose answer nobody reads. */
const NEVER_AWAITED = ["EventSource", "Media", "Ping", "Prefetch", "CSPViolationReport"];

export interface Target {
  /** For a tab or a frame in a process of its own, this is also the frame's id. */
  id: string;
  type: string;
  session: string;
  /** The id of the tab that it is in. */
  tab: string;
  /** The origin that has answered its page with a demand for HTTP authentication. */
  challenger?: string | undefined;
}

/**
 * Attaches to each tab, frame and worker, and reports their requests and downloads to `requests`. The bytes
 * on the wire would not do: under TLS and HTTP/2 they do not show whether a request has had its answer.
 * Returns the targets by session, kept up to date.
 */
export async function watchTargets(
  devtools: DevTools,
  requests: Requests,
  reportsForms: boolean,
): Promise<Map<string, Target>> {
  const targets = new Map<string, Target>();

  devtools.on("Target.attachedToTarget", Attached, ({ sessionId: session, targetInfo }, parent = "") => {
    const { targetId: id, type } = targetInfo;
    if (type === "browser") return;
    targets.set(session, { id, type, session, tab: targets.get(parent)?.tab ?? id });
    // These fail where the target closes first, and those for pages fail in a worker.
    void Promise.allSettled([
      devtools.send("Network.enable", { maxTotalBufferSize: 0, maxPostDataSize: 0 }, session),
      devtools.send("Page.enable", {}, session),
      devtools.send("Page.setInterceptFileChooserDialog", { enabled: true }, session),
      devtools.send(
        "Page.addScriptToEvaluateOnNewDocument",
        { source: TRACK_PENDING_WORK, runImmediately: true },
        session,
      ),
      // Without this, new documents get no binding.
      ...(type === "worker"
        ? []
        : [devtools.send("Runtime.enable", {}, session), ...askForKeys(devtools, session)]),
      ...(reportsForms && type !== "worker" ? askForForms(devtools, session) : []),
      devtools.send("Target.setAutoAttach", AUTO_ATTACH, session),
      devtools.send("Runtime.runIfWaitingForDebugger", {}, session),
    ]);
  });
  devtools.on("Target.detachedFromTarget", z.object({ sessionId: z.string() }), ({ sessionId }) => {
    requests.orphan(targets.get(sessionId)?.id ?? sessionId);
    targets.delete(sessionId);
  });

  devtools.on("Network.requestWillBeSent", Sent, (sent, session = "") => {
    const { requestId, type = "", frameId, loaderId, request } = sent;
    // The end of a shared worker's script is reported only to that worker.
    const isWorkerScript = type === "Script" && loaderId === "";
    if (!request.url.startsWith("http") || NEVER_AWAITED.includes(type) || isWorkerScript) return;
    const owner = frameId ?? targets.get(session)?.id ?? session;
    requests.began(requestId, { url: request.url, owner }, performance.now());
  });
  devtools.on(
    "Network.responseReceived",
    Answered,
    ({ requestId, type, frameId, response }, session = "") => {
      const target = targets.get(session);
      if (target && type === "Document" && frameId === target.id) {
        const asks = Object.keys(response.headers).some((name) => /^www-authenticate$/i.test(name));
        target.challenger = response.status === 401 && asks ? URL.parse(response.url)?.origin : undefined;
      }
      if (type === "Document" && frameId) requests.orphan(frameId, requestId);
      // Chromium reports the end of such a body only when the page has read it, which may be never.
      const isUnbuffered =
        type === "Fetch" && Object.values(response.headers).some((value) => /no-store/i.test(value));
      if (isUnbuffered) requests.ended(requestId, performance.now());
    },
  );
  for (const event of ["Network.loadingFinished", "Network.loadingFailed"]) {
    devtools.on(event, Request, ({ requestId }) => requests.ended(requestId, performance.now()));
  }
  devtools.on("Browser.downloadWillBegin", z.object({ guid: z.string() }), ({ guid }) =>
    requests.began(guid, { url: guid, owner: guid }, performance.now()),
  );
  devtools.on("Browser.downloadProgress", z.object({ guid: z.string(), state: z.string() }), (download) => {
    if (download.state !== "inProgress") requests.ended(download.guid, performance.now());
  });

  await devtools.send("Target.setAutoAttach", AUTO_ATTACH);
  await reportDownloads(devtools);
  return targets;
}

/**
 * Only `Browser.setDownloadBehavior` turns on download events, and it also takes over one profile's downloads, which
 * breaks Save Page and clicks on finished downloads there. So it is called for a temporary profile.
 */
async function reportDownloads(devtools: DevTools): Promise<void> {
  const spare = await devtools.ask(
    z.object({ browserContextId: z.string() }),
    "Target.createBrowserContext",
    {},
  );
  await devtools.send("Browser.setDownloadBehavior", { ...spare, behavior: "default", eventsEnabled: true });
  await devtools.send("Target.disposeBrowserContext", spare);
}
