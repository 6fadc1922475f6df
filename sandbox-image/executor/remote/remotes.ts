import { once } from "node:events";
import type { RemoteApp } from "../../../task/apps.js";
import { InputError } from "../../../task/errors.js";
import { keysymOf } from "../../../task/keys.js";
import { until } from "../../waiting.js";
import type { Display } from "../display.js";
import type { Keymap } from "../keymap.js";
import { kill, type Launch, type Launches } from "../launches.js";
import type { Windows } from "../windows.js";
import { Link } from "./link.js";
import { MENU_KEY, refusalOf, viewerOf } from "./viewers.js";

/** A terminal server that has to start a session first. */
const CONNECT_MS = 60_000;
/** Far above any round trip, with a few lost packets sent again. */
const FROZEN_MS = 10_000;
/** How long input gets to show an effect, beyond the round trip. A server sends a frame about every 40 ms. */
const EFFECT_MS = { brief: 50, sure: 100 };
/** A picture that is older than this may be that of a connection which has frozen since. */
const SILENT_MS = 2000;

/** The other computer cannot be reached. After a `refused`, trying again would not help. */
export class Disconnected extends InputError {
  constructor(
    override readonly cause: "disconnected" | "refused",
    message: string,
  ) {
    super(message);
  }
}

interface Connection {
  app: RemoteApp;
  link: Link;
  launch: Launch;
  window: number;
  hasFrozen?: boolean;
}

/** The connections to remote desktops. A viewer answers no ping, and shows its last picture when the connection is dead. */
export class Remotes {
  /** The remote desktops' passwords, by app name. */
  passwords: Record<string, string> = {};
  private readonly connections = new Map<string, Connection>();
  private readonly refusals = new Map<string, Disconnected>();
  /** The connection that has the keyboard, or had it when it was lost. */
  private current: Connection | undefined;
  private inputAt = 0;

  constructor(
    private readonly display: Display,
    private readonly keymap: Keymap,
    private readonly windows: Windows,
    private readonly launches: Launches,
  ) {}

  /** The app that input goes to, as of the last wait or `findFront`. */
  get inFront(): RemoteApp | undefined {
    return this.current?.app;
  }

  get isLost(): boolean {
    return this.current !== undefined && !isLive(this.current);
  }

  /** Connects, unless it is connected. */
  async connect(app: RemoteApp, signal: AbortSignal): Promise<void> {
    const old = this.connections.get(app.name);
    if (old && isLive(old)) return;
    if (old) await this.end(old, signal);
    const refusal = this.refusals.get(app.name);
    if (refusal) throw refusal;

    const link = new Link(app);
    const { command, env, input } = viewerOf(app, await link.listen(), this.passwords[app.name]);
    const launch = this.launches.start(app.name, command, { env });
    launch.child.stdin.end(input);
    const ended = once(launch.child, "close").finally(() => link.close());
    let window: number | undefined;
    const isOver = async () => {
      [window] = await this.windows.ofLaunch(launch);
      return window !== undefined || hasEnded(launch);
    };
    try {
      await until(CONNECT_MS, isOver, signal);
    } finally {
      if (window === undefined) kill(launch);
    }
    if (window !== undefined) return void this.connections.set(app.name, { app, link, launch, window });

    await ended;
    const refused = refusalOf(app, launch);
    const why =
      link.fault ??
      refused ??
      `${app.host}:${app.port} showed no desktop. ${launch.errors.slice(-300).trim()}`;
    const failure = new Disconnected(
      refused ? "refused" : "disconnected",
      `Could not connect to ${app.name}: ${why}`,
    );
    if (refused) this.refusals.set(app.name, failure);
    throw failure;
  }

  /** Brings `inFront` up to date. */
  async findFront(): Promise<void> {
    if (this.connections.size === 0 || this.isLost) return;
    const launch = await this.windows.launch(await this.windows.active());
    if (!this.isLost) this.current = [...this.connections.values()].find((each) => each.launch === launch);
  }

  /** Something is being opened, so input no longer belongs to a connection that was lost. */
  leave(): void {
    this.current = undefined;
  }

  noteInput(): void {
    this.inputAt = performance.now();
  }

  /** Without this, input for a viewer that has closed would go to whichever window lay below it. */
  requireLive(): void {
    if (!this.current || isLive(this.current)) return;
    const { app, hasFrozen } = this.current;
    throw new Disconnected(
      "disconnected",
      `The connection to ${app.name} ${hasFrozen ? "froze" : "was cut"}, so the last input may or may not have arrived. Open ${app.name} to connect again, and look before you repeat anything.`,
    );
  }

  /**
   * Gives the other side time to answer the last input. To be `sure`, a silent server is asked for its picture, and
   * the connection is ended if that does not come either.
   */
  async catchUp(how: keyof typeof EFFECT_MS, signal: AbortSignal): Promise<void> {
    await this.findFront();
    const connection = this.current;
    if (!connection || !isLive(connection)) return;
    const { link } = connection;
    // Data that arrives sooner was sent before the input. Half the round trip is used, since it was measured only once.
    const hasReceived = await this.receivesAfter(
      this.inputAt + link.roundTripMs / 2,
      link.roundTripMs / 2 + EFFECT_MS[how],
      signal,
    );
    if (how === "brief" || (hasReceived && performance.now() - link.receivedAt < SILENT_MS)) return;
    // Asking would disturb a drag.
    if ((await this.display.state()).isHeld) return;
    const askedAt = performance.now();
    await this.askForPicture(connection);
    if (await this.receivesAfter(askedAt, FROZEN_MS, signal)) return;
    connection.hasFrozen = true;
    await this.end(connection, signal);
  }

  /** Whether the server sends anything within `limitMs` after the time `since`. */
  async receivesAfter(since: number, limitMs: number, signal: AbortSignal): Promise<boolean> {
    const connection = this.current;
    if (!connection) return true;
    const { link } = connection;
    const isOver = () => link.receivedAt > since || !isLive(connection);
    return until(since + limitMs - performance.now(), isOver, signal);
  }

  private async askForPicture({ app, window }: Connection): Promise<void> {
    const { display, keymap } = this;
    if (app.kind === "rdp") {
      // The viewer has the server stop drawing while its window is hidden, and draw all of it afterwards.
      for (const name of ["UnmapNotify", "MapNotify"] as const)
        display.client.SendEvent(window, 0, 0, { name, event: window, wid: window });
    } else {
      // R is the menu's "Refresh screen".
      for (const key of [MENU_KEY, "r"].flatMap((name) => keymap.find(keysymOf(name)) ?? [])) {
        display.input("keyDown", key.code);
        display.input("keyUp", key.code);
      }
    }
    await display.sync();
  }

  private async end({ link, launch }: Connection, signal: AbortSignal): Promise<void> {
    link.close();
    kill(launch);
    await until(FROZEN_MS, async () => (await this.windows.ofLaunch(launch)).length === 0, signal);
  }
}

const hasEnded = ({ child }: Launch) => child.exitCode !== null || child.signalCode !== null;
const isLive = ({ link, launch, hasFrozen }: Connection) => link.isOpen && !hasFrozen && !hasEnded(launch);
