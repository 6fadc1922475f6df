import { z } from "zod";
import { brief } from "../../task/text.js";
import type { DownloadReport } from "../protocol.js";
import { until } from "../waiting.js";
import type { DevTools } from "./devtools.js";

/** A server that sends nothing for this long is not waited for. */
const STALLED_MS = 60_000;
/** Chromium announces a download a moment after its page request has had an answer. */
const ANNOUNCED_MS = 100;
/** One wait is short, so that its caller can handle a pause or a held request in between. */
const WAIT_MS = 5000;

const Request = z.object({ requestId: z.string(), type: z.string().optional() });
const Begun = z.object({ guid: z.string(), suggestedFilename: z.string() });
const Progress = z.object({ guid: z.string(), state: z.string(), receivedBytes: z.number() });

/** The browser's unfinished downloads, and the requests for pages, any of which may turn out to be one. */
export class Downloads {
  private readonly running = new Map<string, { name: string; bytes: number; advancedAt: number }>();
  /** When each unanswered request for a page was sent. */
  private readonly asked = new Map<string, number>();
  private answeredAt = Number.NEGATIVE_INFINITY;
  /** The files that broke off, and were not fetched again. */
  private readonly broken = new Set<string>();

  listen(devtools: DevTools): void {
    devtools.on("Network.requestWillBeSent", Request, ({ requestId, type }) => {
      if (type === "Document") this.asked.set(requestId, performance.now());
    });
    for (const event of ["Network.responseReceived", "Network.loadingFailed"]) {
      devtools.on(event, Request, ({ requestId }) => {
        if (this.asked.delete(requestId)) this.answeredAt = performance.now();
      });
    }
    devtools.on("Browser.downloadWillBegin", Begun, ({ guid, suggestedFilename }) =>
      this.running.set(guid, {
        name: brief(suggestedFilename, 200),
        bytes: 0,
        advancedAt: performance.now(),
      }),
    );
    devtools.on("Browser.downloadProgress", Progress, ({ guid, state, receivedBytes: bytes }) => {
      const download = this.running.get(guid);
      if (!download) return;
      if (bytes !== download.bytes) Object.assign(download, { bytes, advancedAt: performance.now() });
      if (state === "completed") this.broken.delete(download.name);
      if (state === "canceled") this.broken.add(download.name);
      if (state !== "inProgress") this.running.delete(guid);
    });
  }

  /** Forgets the downloads of an earlier row. */
  clear(): void {
    for (const all of [this.running, this.asked, this.broken]) all.clear();
  }

  /** Waits a little for them to end. A file that has not arrived is reported once. */
  async wait(signal: AbortSignal): Promise<DownloadReport> {
    if (!(await until(WAIT_MS, () => !this.areRunning(), signal))) return { areRunning: true, lost: [] };
    const lost = new Set([...this.broken, ...[...this.running.values()].map(({ name }) => name)]);
    this.clear();
    return { areRunning: false, lost: [...lost] };
  }

  private areRunning(): boolean {
    const now = performance.now();
    const activity = [
      ...this.asked.values(),
      ...[...this.running.values()].map(({ advancedAt }) => advancedAt),
    ];
    return activity.some((at) => now - at < STALLED_MS) || now - this.answeredAt < ANNOUNCED_MS;
  }
}
