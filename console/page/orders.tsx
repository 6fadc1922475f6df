import { useEffect, useState } from "preact/hooks";
import { describeStop } from "../../task/decisions.js";
import { messageOf } from "../../task/errors.js";
import type { Receipt } from "../../task/signals.js";
import type { Status } from "../../task/status.js";
import { harmless } from "../../task/text.js";
import { post } from "./api.js";
import { person } from "./person.js";

/** What there is to say about this page's latest order. */
interface News {
  text: string;
  isRefusal: boolean;
}

const QUEUED = "No worker answers. This is kept, and takes effect when one starts.";

let showNews = (_: News | undefined) => {};

/** Gives a task orders in the person's name. `give` resolves to whether one was taken, and `OrderNews` says why not. */
export function useOrders(path: string) {
  const [busy, setBusy] = useState(false);
  async function give(name: string, body: object = {}): Promise<boolean> {
    setBusy(true);
    showNews(undefined);
    try {
      const by = person.claimed() || "The owner";
      const { effect } = await post<Partial<Receipt>>(`${path}/${name}`, { ...body, by });
      if (effect === "queued") showNews({ text: QUEUED, isRefusal: false });
      return true;
    } catch (error) {
      showNews({ text: `That had no effect. ${messageOf(error)}`, isRefusal: true });
      return false;
    } finally {
      setBusy(false);
    }
  }
  return { busy, give };
}

/** Asks first where someone has the desktop, since the order would take it from them. */
export function mayInterrupt({ stop }: Status): boolean {
  if (stop?.kind !== "takeOver") return true;
  return confirm(`The desktop is taken over by ${harmless(stop.by ?? "someone")}. Take it away?`);
}

/** It stands apart from the buttons, which go away when someone else has decided. It stays until it is dismissed. */
export function OrderNews({ status }: { status: Status }) {
  const [news, setNews] = useState<News>();
  useEffect(() => void (showNews = setNews), []);
  const stop = describeStop(status);
  return (
    <>
      {news && (
        <p class={`banner spread ${news.isRefusal ? "bad" : "warn"}`} role="alert">
          {harmless(news.text)}
          <button onClick={() => setNews(undefined)}>Dismiss</button>
        </p>
      )}
      {stop && (
        <p class="banner warn" role="status">
          {harmless(stop)}
        </p>
      )}
    </>
  );
}
