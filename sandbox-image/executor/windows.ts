import { readlink } from "node:fs/promises";
import type { XEvent } from "x11";
import type { Window } from "../../task/screen.js";
import { clip } from "../../task/text.js";
import { within } from "../waiting.js";
import { type Display, reply } from "./display.js";
import type { Launch, Launches } from "./launches.js";

export const PROGRAMS = {
  browser: "/usr/lib/chromium/chromium",
  editor: "/usr/bin/mousepad",
  office: "/usr/lib/libreoffice/program/soffice.bin",
};

/** How often a wait for a ping checks that its window is still there. */
const PING_CHECK_MS = 25;

/** A request from a pager counts as the user's own, which the window manager does not refuse. */
const FROM_PAGER = 2;
const NOW = 0;

/** The top-level windows, as the window manager lists them. */
export class Windows {
  /** The app that LibreOffice was last asked for, to which a dialog without a document belongs. */
  launchedOffice: string | undefined;
  /** Grows whenever a window or a dialog opens, however briefly. */
  changes = 0;
  private pings = 0;

  constructor(
    private readonly display: Display,
    private readonly launches: Launches,
  ) {
    // The window manager puts each new window into a frame, which it does with no menu or tooltip.
    display.client.on("event", ({ name }) => {
      if (name === "ReparentNotify") this.changes++;
    });
  }

  /** Topmost first. */
  async all(): Promise<number[]> {
    return (await this.display.ids(this.display.root, "_NET_CLIENT_LIST_STACKING")).reverse();
  }

  /** The window that has the keyboard. */
  async active(): Promise<number | undefined> {
    const [[named], all] = await Promise.all([
      this.display.ids(this.display.root, "_NET_ACTIVE_WINDOW"),
      this.all(),
    ]);
    // The window manager goes on naming the last window after it has closed.
    return all.find((window) => window === named);
  }

  activate(window: number): Promise<void> {
    return this.askManager(window, "_NET_ACTIVE_WINDOW", [FROM_PAGER]);
  }

  close(window: number): Promise<void> {
    return this.askManager(window, "_NET_CLOSE_WINDOW", [NOW, FROM_PAGER]);
  }

  /** Both parts are empty where there is no window. */
  async describe(window: number | undefined): Promise<Window> {
    if (window === undefined) return { title: "", app: "" };
    const [title, app] = await Promise.all([this.display.property(window, "_NET_WM_NAME"), this.app(window)]);
    // A rule that names a window must match under every version of LibreOffice, and newer ones write a long dash.
    return { title: clip(title.toString().replace(" — LibreOffice", " - LibreOffice"), 1000), app };
  }

  /** A window's process. The X server has it from the kernel, not from the app. */
  async pid(window: number): Promise<number | undefined> {
    const resources = await this.display.extension("res");
    const [owner] = await reply<{ value: number[] }[]>((done) =>
      resources.QueryClientIds([{ client: window, mask: resources.ClientIdMask.LocalClientPID }], done),
    );
    return owner?.value[0];
  }

  /** The file that a window's process runs. */
  async program(window: number): Promise<string | undefined> {
    return readlink(`/proc/${await this.pid(window)}/exe`).catch(() => undefined);
  }

  /** The launch of a listed app that a window belongs to. */
  async launch(window: number | undefined): Promise<Launch | undefined> {
    return window === undefined || this.launches.isEmpty
      ? undefined
      : this.launches.of(await this.pid(window));
  }

  async ofLaunch(launch: Launch): Promise<number[]> {
    const all = await this.all();
    const launches = await Promise.all(all.map((window) => this.launch(window)));
    return all.filter((_, index) => launches[index] === launch);
  }

  /** The window that has the keyboard. Its kind is its app, or `dialog`, `files` for a file dialog, or `other`. */
  async front(): Promise<{ window?: number; kind: string }> {
    const window = await this.active();
    if (window === undefined) return { kind: "other" };
    if (!(await this.isDialog(window))) return { window, kind: await this.app(window) };
    const role = (await this.display.property(window, "WM_WINDOW_ROLE")).toString();
    return { window, kind: role === "GtkFileChooserDialog" ? "files" : "dialog" };
  }

  /** The window that a dialog belongs to. */
  async parent(window: number): Promise<number | undefined> {
    return (await this.display.ids(window, "WM_TRANSIENT_FOR"))[0];
  }

  async isDialog(window: number): Promise<boolean> {
    const types = await this.display.ids(window, "_NET_WM_WINDOW_TYPE");
    return types.includes(await this.display.atom("_NET_WM_WINDOW_TYPE_DIALOG"));
  }

  async answersPings(window: number): Promise<boolean> {
    return (await this.display.ids(window, "WM_PROTOCOLS")).includes(await this.display.atom("_NET_WM_PING"));
  }

  /**
   * Waits until the active window's app has read all input so far, which it has once it answers a ping.
   * False where it did not answer in time.
   */
  async ping(limitMs: number, signal: AbortSignal): Promise<boolean> {
    const { client } = this.display;
    const deadline = performance.now() + limitMs;
    const window = await this.active();
    if (window === undefined) return true;
    if (!(await this.answersPings(window))) return true;
    const ping = await this.display.atom("_NET_WM_PING");

    const stamp = ++this.pings;
    let listener: (event: XEvent) => void = () => {};
    const answered = new Promise<true>((resolve) => {
      listener = (event) => {
        if (event.name === "ClientMessage" && event.data[0] === ping && event.data[1] === stamp)
          resolve(true);
      };
    });
    client.on("event", listener);
    try {
      const protocols = await this.display.atom("WM_PROTOCOLS");
      client.SendClientMessage(window, window, protocols, 32, [ping, stamp, window], 0);
      while (!(await within(PING_CHECK_MS, answered))) {
        signal.throwIfAborted();
        if (performance.now() >= deadline) return false;
        if (!(await this.all()).includes(window)) break;
      }
      return true;
    } finally {
      client.off("event", listener);
    }
  }

  private async askManager(window: number, request: string, data: number[]): Promise<void> {
    const { client, root } = this.display;
    client.SendClientMessage(root, window, await this.display.atom(request), 32, data);
  }

  private async app(window: number): Promise<string> {
    const launch = await this.launch(window);
    if (launch) return launch.app;
    switch (await this.program(window)) {
      case PROGRAMS.browser:
        return "browser";
      case PROGRAMS.editor:
        return "editor";
      case PROGRAMS.office:
        return this.officeApp(window);
      default:
        return "other";
    }
  }

  /** One process runs Calc and Writer. It marks a document's window with a class, and a dialog with its parent. */
  private async officeApp(window: number): Promise<string> {
    const windowClass = (await this.display.property(window, "WM_CLASS")).toString();
    const app = (["calc", "writer"] as const).find((name) => windowClass.includes(`libreoffice-${name}`));
    if (app) return app;
    const parent = await this.parent(window);
    const owner = parent ? await this.officeApp(parent) : "other";
    // A file's password is asked for before the file has a window.
    return owner === "other" && (await this.isDialog(window)) ? (this.launchedOffice ?? owner) : owner;
  }
}
