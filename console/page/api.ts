import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../task/errors.js";

let signOut = () => {};

export function whenSignedOut(listener: () => void): void {
  signOut = listener;
}

/** The URL of an API path. The server needs both the pass in it and the session cookie. */
export function addressOf(path: string): string {
  return `/api/${path}${path.includes("?") ? "&" : "?"}pass=${localStorage.getItem("pass") ?? ""}`;
}

export async function signIn(token: string): Promise<void> {
  const headers = { authorization: `Bearer ${token}` };
  localStorage.setItem("pass", (await call<{ pass: string }>("sign-in", { method: "POST", headers })).pass);
}

async function call<T>(path: string, init?: RequestInit): Promise<T> {
  const response = await fetch(addressOf(path), init).catch((cause: unknown) => {
    throw new Error("The console does not answer.", { cause });
  });
  if (response.ok) return response.json();
  if (response.status === 401) signOut();
  const { error } = await response
    .json()
    .catch(() => ({ error: `The console answered ${response.status}.` }));
  throw new Error(error);
}

export function queryOf(values: Record<string, string | number | null | undefined>): string {
  const given = Object.entries(values).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `?${new URLSearchParams(given)}` : "";
}

/** A task's address, under / for its page and under /api/ for its data. */
export function taskPath(id: string): string {
  return `tasks/${encodeURIComponent(id)}`;
}

export function get<T>(path: string): Promise<T> {
  return call(path);
}

export function post<T>(path: string, body: FormData | object): Promise<T> {
  return call(path, { method: "POST", body: body instanceof FormData ? body : JSON.stringify(body) });
}

const RETRY_MS = 2000;
const HIDDEN_MS = 5000;

/** When to warn of a late answer: twice the server's wait for a worker. The request is not aborted. */
const OVERDUE_MS = 10_000;
const OVERDUE =
  "There has been no answer for 10 seconds, so what you see may be out of date. Temporal, the store or the desktop may be down.";

/**
 * Calls `request` again and again, for as long as `key` stays the same. It returns the time until the next request,
 * or undefined where nothing more can change. A failure is returned as text, and tried again.
 */
export function usePolling(key: string, request: (signal: AbortSignal) => Promise<number | undefined>) {
  const [error, setError] = useState<string>();
  useEffect(() => {
    const over = new AbortController();
    async function poll(): Promise<void> {
      if (over.signal.aborted) return;
      let wait: number | undefined = RETRY_MS;
      const overdue = setTimeout(() => over.signal.aborted || setError(OVERDUE), OVERDUE_MS);
      try {
        wait = await request(over.signal);
        setError(undefined);
      } catch (failure) {
        if (!over.signal.aborted) setError(messageOf(failure));
      }
      clearTimeout(overdue);
      if (wait !== undefined) setTimeout(() => void poll(), wait && document.hidden ? HIDDEN_MS : wait);
    }
    setError(undefined);
    void poll();
    return () => over.abort();
  }, [key]);
  return error;
}

/** Polls a path and returns its latest answer. With a `version`, the path is fetched only when that changes. */
export function usePolled<T>(
  path: string,
  intervalMs: number,
  version?: string,
): { value?: T; error?: string } {
  const [answer, setAnswer] = useState<{ path: string; value: T }>();
  const wanted = useRef(version);
  wanted.current = version;
  // The polling keeps the first `request` that it gets for a path, and with it this variable.
  let answered: string | undefined;
  const error = usePolling(path, async (signal) => {
    const asked = wanted.current;
    if (asked !== undefined && asked === answered) return intervalMs;
    const value = await get<T>(path);
    if (!signal.aborted) setAnswer({ path, value });
    answered = asked;
    return intervalMs;
  });
  return { value: answer?.path === path ? answer.value : undefined, error };
}

/** The state of a button or form that sends something. `run` resolves to whether it worked. */
export function useAction() {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<string>();
  async function run(action: () => Promise<unknown>): Promise<boolean> {
    setBusy(true);
    setError(undefined);
    try {
      await action();
      return true;
    } catch (failure) {
      setError(messageOf(failure));
      return false;
    } finally {
      setBusy(false);
    }
  }
  return { busy, error, run };
}
