import { ApplicationFailure, cancellationSignal } from "@temporalio/activity";
import { z } from "zod";
import { ProxyFailure } from "../network/proxy.js";
import { notifyUrl } from "../store/notify.js";
import type { Cursor } from "../task/log.js";
import { describeRequest, type Status, wantsAnswer } from "../task/status.js";
import { clip } from "../task/text.js";
import type { Dependencies } from "./context.js";

export type Notification = Pick<
  Status,
  "id" | "state" | "pending" | "reason" | "summary" | "verified" | "usage"
>;

/** Why a request failed, in words that cannot quote the URL, as the error's own message may. */
const Unreached = z.object({
  cause: z.union([
    z.instanceof(ProxyFailure).transform(({ message }) => message),
    z.object({ code: z.string() }).transform(({ code }) => code),
  ]),
});

/** Slack would fetch a URL that the model has written, which would carry data past the task's `allow`. */
const NO_PREVIEWS = { unfurl_links: false, unfurl_media: false };

/** Slack reads `<…>` as a link or a mention, so a page's words could otherwise call a whole channel. */
function escapeForSlack(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function headline(
  { id, state, pending, reason, summary, verified }: Notification,
  link: string | undefined,
): string {
  if (pending) {
    const how = wantsAnswer(pending) ? `answer ${id} ${pending.id} TEXT` : `approve ${id} ${pending.id}`;
    return `Task ${id} needs a person (${pending.kind}):\n${clip(describeRequest(pending), 2000)}\nTo go on: ${link ? `${link} or ` : ""}deskhand ${how}`;
  }
  return `Task ${id} ${state === "paused" ? "is paused" : state}${verified ? " and is verified" : ""}. ${clip(reason ?? summary ?? "", 2000)}`.trim();
}

export function createNotify({ store, fetch, consoleUrl }: Dependencies) {
  return async function notify(cursor: Cursor, news: Notification): Promise<void> {
    const url = await notifyUrl(store, cursor.task);
    if (!url) return;
    const base = consoleUrl();
    const link = base && new URL(`/tasks/${encodeURIComponent(news.id)}`, base).href;
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ text: escapeForSlack(headline(news, link)), ...NO_PREVIEWS, ...news, link }),
      signal: cancellationSignal(),
    }).catch((error: unknown) => {
      cancellationSignal().throwIfAborted();
      const why = Unreached.safeParse(error).data?.cause ?? "the request could not be made";
      throw ApplicationFailure.retryable(`The notify URL was not reached: ${why}.`);
    });
    await response.body?.cancel();
    if (!response.ok) throw ApplicationFailure.retryable(`The notify URL answered ${response.status}.`);
  };
}
