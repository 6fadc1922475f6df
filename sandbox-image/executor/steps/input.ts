import type { ElementHandle, Locator } from "playwright-core";
import { keysymOf, parseChord } from "../../../task/keys.js";
import { describeTarget, type Target } from "../../../task/routine.js";
import { focus, selectAll } from "./dom/elements.js";
import { Obstructed } from "./obstacle.js";
import type { Match, StepPage } from "./step-page.js";

/** An element that was just found usable is so at once, or has gone. This leaves room for a busy host. */
export const ACTION = { timeout: 10_000 };

/** Playwright's names for keys, where they are not X11's without the underscore. */
const KEYS: Record<string, string> = {
  Return: "Enter",
  KP_Enter: "NumpadEnter",
  BackSpace: "Backspace",
  Menu: "ContextMenu",
  ...Object.fromEntries(["Left", "Up", "Right", "Down"].map((way) => [way, `Arrow${way}`])),
};

function playwrightKey(name: string): string {
  const modifier = /^(Control|Alt|Shift|Super)_[LR]$/.exec(name)?.[1];
  if (modifier) return modifier.replace("Super", "Meta");
  const keysym = keysymOf(name);
  return KEYS[name] ?? (keysym < 0x100 ? String.fromCharCode(keysym) : name.replace("_", ""));
}

export async function press(scene: StepPage, chord: string): Promise<void> {
  scene.signal.throwIfAborted();
  await scene.page.keyboard.press(parseChord(chord).map(playwrightKey).join("+"));
  // Other keys are meant to set something off, which a page may begin in its next frame.
  await scene.settle(chord === "Tab" ? 0 : 2);
}

/** Types a text key by key, each once the page has answered the one before. */
export async function type(scene: StepPage, text: string): Promise<void> {
  const { page, keys, signal } = scene;
  keys.beginText(text.length);
  for (const character of text.replace(/\r\n?/g, "\n")) {
    signal.throwIfAborted();
    // Playwright returns once the page has the key.
    await keys.send(
      () => (character === "\t" ? page.keyboard.press("Tab") : page.keyboard.type(character)),
      async () => {},
    );
    if (/[\t\n]/.test(character)) await scene.settle(0);
  }
  await scene.settle(2);
}

/** The page is at rest and the element is known to be uncovered, so Playwright need not wait to see that. */
export async function click(scene: StepPage, element: Locator | ElementHandle): Promise<void> {
  scene.signal.throwIfAborted();
  await element.click({ ...ACTION, force: true, noWaitAfter: true });
  await scene.settle(2);
}

/** Gives a field the keyboard, with all its text selected. Some fields give way to another when they get it. */
export async function enter(scene: StepPage, { locator, frame }: Match, target: Target): Promise<void> {
  if (await locator.evaluateAll(focus)) {
    await scene.settle(0);
    if (await frame.evaluate(selectAll)) return;
  }
  await click(scene, locator);
  if (!(await frame.evaluate(selectAll)))
    throw new Obstructed("unusable", `Could not type into ${describeTarget(target)}.`);
}

/** Replaces the selected text. Pages that search as one types listen for keys, so the last can be a real one. */
export async function insert(
  { page, signal }: StepPage,
  text: string,
  { lastAsKey = false } = {},
): Promise<void> {
  signal.throwIfAborted();
  if (text === "") return page.keyboard.press("Delete");
  if (!lastAsKey) return page.keyboard.insertText(text);
  const isOnKeyboard = /[ -~]$/.test(text);
  await page.keyboard.insertText(isOnKeyboard ? text.slice(0, -1) : `${text}x`);
  await page.keyboard.press(isOnKeyboard ? text.slice(-1) : "Backspace");
}

export async function fill(
  scene: StepPage,
  target: Target,
  text: string,
  key: string | undefined,
): Promise<void> {
  const field = await scene.one(target);
  if (field.kind === "select")
    throw new Obstructed(
      "unusable",
      `Could not type into ${describeTarget(target)}. It takes a "choose" step.`,
    );
  if (field.kind === "picker") {
    await field.locator.fill(text, ACTION).catch(() => {
      throw new Obstructed("no_option", `${JSON.stringify(text)} does not fit ${describeTarget(target)}.`);
    });
    // Tab would only move to the field's next part.
    if (key === "Tab") return field.locator.blur(ACTION).then(() => scene.settle(0));
  } else {
    await enter(scene, field, target);
    // A field may format its text on a timer, and only while it has the keyboard.
    scene.keys.beginText(1);
    await scene.keys.send(
      () => insert(scene, text),
      async () => {},
    );
  }
  await (key === undefined ? scene.settle(0) : press(scene, key));
}

export async function tick(scene: StepPage, target: Target): Promise<void> {
  const box = await scene.one(target);
  if (!box.isTicked) await click(scene, box.locator);
}
