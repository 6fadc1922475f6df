/** Ways to wait in a page that none of our scripts mistakes for the page's own work. */
export interface Scheduling {
  after: (ms: number) => Promise<unknown>;
  nextFrame: () => Promise<unknown>;
  nextTask: () => Promise<unknown>;
}

declare global {
  interface Window {
    deskhandScheduling?: Scheduling;
  }
}

/**
 * Several of our scripts intercept the page's timers, in no fixed order. Each calls this before it does, so all of them
 * get the browser's own functions, and none waits for another's timers.
 */
export function untrackedScheduling(): Scheduling {
  if (window.deskhandScheduling) return window.deskhandScheduling;
  const setTimer = window.setTimeout.bind(window);
  const requestFrame = window.requestAnimationFrame.bind(window);
  const { port1, port2 } = new MessageChannel();
  const post = port2.postMessage.bind(port2);
  const awaitingTask: ((value: unknown) => void)[] = [];
  port1.onmessage = (event) => awaitingTask.shift()?.(event);

  const scheduling: Scheduling = {
    after: (ms) => new Promise((resolve) => setTimer(resolve, ms)),
    nextFrame: () => new Promise((resolve) => requestFrame(resolve)),
    nextTask: () =>
      new Promise((resolve) => {
        awaitingTask.push(resolve);
        post(null);
      }),
  };
  Object.defineProperty(window, "deskhandScheduling", { value: scheduling });
  return scheduling;
}

/** Has `instead` run in place of a method or a setter. It gets a function that calls the original. */
export function intercept(
  owner: object,
  name: string,
  instead: (call: (...args: unknown[]) => unknown, args: unknown[]) => unknown,
): void {
  const property = Object.getOwnPropertyDescriptor(owner, name) ?? {};
  const part = "set" in property ? "set" : "value";
  const original: unknown = Reflect.get(property, part);
  if (typeof original !== "function") return;
  const apply = (_: unknown, self: unknown, args: unknown[]) =>
    instead((...given) => Reflect.apply(original, self, given), args);
  Object.defineProperty(owner, name, { [part]: new Proxy(original, { apply }) });
}

export const SCHEDULING_PARTS = { untrackedScheduling, intercept };
