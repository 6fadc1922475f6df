import { setTimeout as sleep } from "node:timers/promises";
import type { Member, Point } from "../../task/action.js";
import { InputError } from "../../task/errors.js";
import { parseChord } from "../../task/keys.js";
import type { Dialogs } from "./dialogs.js";
import type { Display } from "./display.js";
import type { IdleDetector } from "./idle-detector.js";
import { type Keyboard, keysymsFor } from "./keyboard.js";
import { BUTTONS, type Mouse, WHEEL } from "./mouse.js";
import type { Remotes } from "./remote/remotes.js";
import type { RemoteTyping } from "./remote/typing.js";

const CLICKS = {
  left_click: { button: BUTTONS.left, times: 1 },
  right_click: { button: BUTTONS.right, times: 1 },
  middle_click: { button: BUTTONS.middle, times: 1 },
  double_click: { button: BUTTONS.left, times: 2 },
  triple_click: { button: BUTTONS.left, times: 3 },
};

export type Input = Exclude<Member, { action: "screenshot" | "zoom" | "wait" | "cursor_position" }>;
type Gesture = () => Promise<void>;

/** Turns the toolset's members into keys and buttons. */
export class InputDevices {
  constructor(
    private readonly display: Display,
    private readonly keyboard: Keyboard,
    private readonly mouse: Mouse,
    private readonly dialogs: Dialogs,
    private readonly idle: IdleDetector,
    private readonly remotes: Remotes,
    private readonly remoteTyping: RemoteTyping,
  ) {}

  /** Throws `InputError` for a bad action before anything is pressed. */
  async perform(action: Input, signal: AbortSignal): Promise<void> {
    const gesture = this.plan(action, signal);
    await this.idle.input(action.action, signal, async () => {
      try {
        await gesture();
        await this.display.sync();
      } catch (error) {
        await this.release();
        throw error;
      }
    });
  }

  async release(): Promise<void> {
    this.mouse.release();
    this.keyboard.release();
    await this.display.sync();
  }

  private plan(action: Input, signal: AbortSignal): Gesture {
    const { keyboard, mouse } = this;
    switch (action.action) {
      case "type": {
        const keysyms = keysymsFor(action.text);
        return () => {
          const remote = this.remotes.inFront;
          return remote
            ? this.remoteTyping.type(remote, action.text, signal)
            : keyboard.type(keysyms, signal);
        };
      }
      case "key": {
        const chord = parseChord(action.text);
        return async () => {
          for (let count = 0; count < (action.repeat ?? 1); count++) {
            if (count > 0) await this.idle.wait("step", signal);
            await keyboard.press(chord, signal);
          }
        };
      }
      case "hold_key": {
        const chord = parseChord(action.text);
        return () =>
          keyboard.holding(chord, signal, () => sleep(action.duration * 1000, undefined, { signal }));
      }
      case "left_mouse_down":
        return () => mouse.press();
      case "left_mouse_up":
        return async () => mouse.release();
      case "mouse_move":
        return this.pointing(action, signal, async () => {});
      case "left_click_drag": {
        const [from, to] = [this.onScreen(action.start_coordinate), this.onScreen(action.coordinate)];
        return this.pointing({ text: action.text }, signal, () => mouse.drag(from, to, signal));
      }
      case "scroll":
        return this.pointing(action, signal, async () =>
          mouse.scroll(WHEEL[action.scroll_direction], action.scroll_amount),
        );
      default: {
        const { button, times } = CLICKS[action.action];
        return this.pointing(action, signal, () => this.click(button, times, signal));
      }
    }
  }

  private async click(button: number, times: number, signal: AbortSignal): Promise<void> {
    const { dialogs, keyboard, mouse } = this;
    const click = (count: number) => dialogs.confirming("mouse", signal, () => mouse.click(button, count));
    if (times === 1 || !(await dialogs.isBrowserFileDialog())) return click(times);
    await click(1);
    const chord = await dialogs.choosingKey((keys) => keyboard.holding(keys, signal, async () => {}), signal);
    if (chord) await keyboard.press(chord, signal);
    else if (await dialogs.isBrowserFileDialog()) await click(times);
  }

  /** A gesture of the mouse, at a place and with keys held where the action names them. */
  private pointing(
    { coordinate, text }: { coordinate?: Point; text?: string },
    signal: AbortSignal,
    gesture: Gesture,
  ): Gesture {
    const place = coordinate && this.onScreen(coordinate);
    const chord = text ? parseChord(text) : [];
    return async () => {
      if (place) await this.mouse.move(place, signal);
      await this.keyboard.holding(chord, signal, async () => {
        await gesture();
        // The window manager delays a click, which gets the modifiers that are down when the app receives it.
        if (chord.length > 0) await this.idle.wait("step", signal);
      });
    };
  }

  private onScreen([x, y]: Point): Point {
    const { width, height } = this.display.size;
    if (x < width && y < height) return [x, y];
    throw new InputError(
      `${x},${y} is off the screen: x runs from 0 to ${width - 1} and y to ${height - 1}.`,
    );
  }
}
