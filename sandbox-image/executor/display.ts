import x11, { type Callback, type Client, type Connection, type Extensions } from "x11";
import type { Point, Size } from "../../task/action.js";
import { DISPLAY } from "./environment.js";

const EVENTS = { keyDown: 2, keyUp: 3, buttonDown: 4, buttonUp: 5, motion: 6 };

/** The bits of Shift, Control, Alt, Super and the left button. */
const HELD = 0b1_0100_1101;

/** The reply to an X request, as a promise. */
export function reply<T>(request: (done: Callback<T>) => void): Promise<T> {
  return new Promise((resolve, reject) =>
    request((error, value) => {
      if (error) reject(error);
      else resolve(value);
      return true;
    }),
  );
}

/** The executor's one connection to the X server. */
export class Display {
  private constructor(
    readonly client: Client,
    readonly root: number,
    readonly size: Size,
    private readonly xtest: Extensions["xtest"],
  ) {}

  static async connect(): Promise<Display> {
    // Buffering sends a press and its release in one write, so no stall between them can repeat a key.
    const { client, screen } = await reply<Connection>((done) =>
      x11.createClient({ display: DISPLAY, bufferRequests: true }, done),
    );
    const [{ root, pixel_width: width, pixel_height: height }] = screen;
    // A message to a window that has just closed is an X error, and harmless.
    client.on("error", (error) => console.error(`X: ${error.message}`));
    // Applications answer a ping to those who watch the root window.
    client.ChangeWindowAttributes(root, { eventMask: x11.eventMask.SubstructureNotify });
    const xtest = await reply<Extensions["xtest"]>((done) => client.require("xtest", done));
    return new Display(client, root, { width, height }, xtest);
  }

  extension<Name extends keyof Extensions>(name: Name): Promise<Extensions[Name]> {
    return reply((done) => this.client.require(name, done));
  }

  /** Queues an event as if it came from the keyboard or the mouse. */
  input(event: keyof typeof EVENTS, code: number, [x, y]: Point = [0, 0]): void {
    // Chromium takes two presses with one time stamp for the same press, and miscounts clicks.
    const delayMs = event === "buttonDown" ? 2 : 0;
    this.xtest.FakeInput(EVENTS[event], code, delayMs, this.root, x, y);
  }

  /** Resolves once the server has done all that was queued, and we have every event from before then. */
  sync(): Promise<void> {
    return this.client.sync();
  }

  async state(): Promise<{ pointer: Point; capsLock: boolean; isHeld: boolean }> {
    const { rootX, rootY, keyMask } = await reply<{ rootX: number; rootY: number; keyMask: number }>((done) =>
      this.client.QueryPointer(this.root, done),
    );
    return { pointer: [rootX, rootY], capsLock: (keyMask & 2) !== 0, isHeld: (keyMask & HELD) !== 0 };
  }

  atom(name: string): Promise<number> {
    return reply((done) => this.client.InternAtom(false, name, done));
  }

  /** Empty where the window lacks the property or is gone. */
  async property(window: number, name: string): Promise<Buffer> {
    const atom = await this.atom(name);
    return reply<{ data: Buffer }>((done) => this.client.GetProperty(0, window, atom, 0, 0, 1024, done)).then(
      ({ data }) => data,
      () => Buffer.alloc(0),
    );
  }

  /** A property that lists windows or atoms. */
  async ids(window: number, name: string): Promise<number[]> {
    const data = await this.property(window, name);
    return Array.from({ length: data.length >> 2 }, (_, index) => data.readUInt32LE(index * 4));
  }
}
