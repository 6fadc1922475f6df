// What a person has put into a form. The browser keeps it, so that it outlasts a sign-in, a reload and a visit to another page.
import { del, delMany, get, set } from "idb-keyval";
import { useEffect, useRef, useState } from "preact/hooks";
import { post, taskPath } from "./api.js";

interface Kept<Values> {
  values: Values;
  /** The same form with the same nonce starts one task, however often it is sent. */
  nonce: string;
  /** The form has been sent. Its values then return only after a reload or the Back button. */
  isDone?: boolean;
}

/** `crypto.randomUUID` is missing on a page that is not served over TLS or from this machine. */
export function newNonce(): string {
  return [...crypto.getRandomValues(new Uint8Array(5))]
    .map((byte) => byte.toString(16).padStart(2, "0"))
    .join("");
}

function isReturn(): boolean {
  const [visit] = performance.getEntriesByType("navigation");
  return visit instanceof PerformanceNavigationTiming && visit.type !== "navigate";
}

/** Goes to a task that has been started. It never returns, so that its button stays disabled. */
export function goTo(id: string): Promise<never> {
  addEventListener("pageshow", () => location.reload());
  location.assign(`/${taskPath(id)}`);
  return new Promise(() => {});
}

const KEYS = ["draft:task", "draft:table"] as const;

/** Deletes all drafts, so that the next person at this browser does not see them. */
export async function forgetDrafts(): Promise<void> {
  for (const key of KEYS) localStorage.removeItem(key);
  await delMany([...KEYS]).catch(() => {});
}

export function useDraft<Values extends object>(key: (typeof KEYS)[number], blank: Values) {
  const [earlier] = useState(() => {
    const kept: Kept<Values> | null = JSON.parse(localStorage.getItem(key) ?? "null");
    return kept?.isDone && !isReturn() ? null : kept;
  });
  const [kept, setKept] = useState<Kept<Values>>({
    nonce: newNonce(),
    ...earlier,
    values: { ...blank, ...earlier?.values },
  });
  const latest = useRef(kept);
  /** Undefined until the files of an earlier visit have been loaded. */
  const [files, showFiles] = useState<File[]>();

  function store(next: Kept<Values>): void {
    // If the browser's storage is full, the form still works without a draft.
    try {
      localStorage.setItem(key, JSON.stringify(next));
    } catch {}
  }
  function change(values: Partial<Values>): void {
    latest.current = { nonce: latest.current.nonce, values: { ...latest.current.values, ...values } };
    setKept(latest.current);
    store(latest.current);
  }
  function setFiles(next: File[]): void {
    showFiles(next);
    change({});
    set(key, next).catch(() => del(key).catch(() => {}));
  }
  useEffect(() => {
    const reading = earlier ? get<File[]>(key) : del(key);
    void reading.catch(() => []).then((stored) => showFiles(stored ?? []));
  }, []);

  function dataOf(fields: Record<string, string | boolean>): FormData {
    const data = new FormData();
    for (const [field, value] of Object.entries(fields)) if (value) data.append(field, String(value));
    for (const file of files ?? []) data.append("files", file);
    return data;
  }

  return {
    values: kept.values,
    change,
    files,
    setFiles,
    dataOf,
    clear() {
      change(blank);
      setFiles([]);
    },
    /** Sends the form to `path`, and goes to what that starts. */
    async start<Started extends { id: string }>(
      path: string,
      fields: Record<string, string | boolean>,
      { isDone = true, after }: { isDone?: boolean; after?: (started: Started) => Partial<Values> } = {},
    ): Promise<never> {
      const started = await post<Started>(path, dataOf({ ...fields, nonce: kept.nonce }));
      store({ values: { ...latest.current.values, ...after?.(started) }, nonce: newNonce(), isDone });
      return goTo(started.id);
    },
  };
}
