import type { ElementHandle, Locator } from "playwright-core";
import { keysymOf, parseChord } from "../../../task/keys.js";
import { describeTarget, type Target } from "../../../task/routine.js";
import { focus, selectAll } from "./dom/elements.js";
import { StepBlocked } from "./obstacle.js";
import type { Match, StepPage } from "./step-page.js";

/** An element that was just found usable responds at once, unless it has gone. This timeout allows for a busy host. */
export const ACTION_OPTIONS = { timeout: 10_000 };

/** Playwright's names for the keys whose name is not simply X11's without the underscore. */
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

export async function press(stepPage: StepPage, chord: string): Promise<void> {
  stepPage.signal.throwIfAborted();
  await stepPage.page.keyboard.press(parseChord(chord).map(playwrightKey).join("+"));
  // Any key but Tab is meant to trigger something, which a page may start in its next animation frame.
  await stepPage.settle(chord === "Tab" ? 0 : 2);
}

/** Types a text key by key, each once the page has answered the one before. */
export async function type(stepPage: StepPage, text: string): Promise<void> {
  const { page, keys, signal } = stepPage;
  keys.beginText(text.length);
  for (const character of text.replace(/\r\n?/g, "\n")) {
    signal.throwIfAborted();
    // There is nothing more to wait for, since Playwright returns once the page has the key.
    await keys.send(
      () => (character === "\t" ? page.keyboard.press("Tab") : page.keyboard.type(character)),
      async () => {},
    );
    if (/[\t\n]/.test(character)) await stepPage.settle(0);
  }
  await stepPage.settle(2);
}

/** The page is idle and the element is known to be uncovered, so Playwright's own checks are skipped. */
export async function click(stepPage: StepPage, element: Locator | ElementHandle): Promise<void> {
  stepPage.signal.throwIfAborted();
  await element.click({ ...ACTION_OPTIONS, force: true, noWaitAfter: true });
  await stepPage.settle(2);
}

/** Focuses a field and selects all of its text. Some fields hand the focus on to another when they get it. */
export async function focusAndSelect(
  stepPage: StepPage,
  { locator, frame }: Match,
  target: Target,
): Promise<void> {
  if (await locator.evaluateAll(focus)) {
    await stepPage.settle(0);
    if (await frame.evaluate(selectAll)) return;
  }
  await click(stepPage, locator);
  if (!(await frame.evaluate(selectAll)))
    throw new StepBlocked("unusable", `Could not type into ${describeTarget(target)}.`);
}

/** Replaces the selected text. With `lastAsKey`, it ends with a real key press, for pages that search as one types. */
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
  stepPage: StepPage,
  target: Target,
  text: string,
  key: string | undefined,
): Promise<void> {
  const field = await stepPage.one(target);
  if (field.kind === "select")
    throw new StepBlocked(
      "unusable",
      `Could not type into ${describeTarget(target)}. It takes a "choose" step.`,
    );
  if (field.kind === "picker") {
    await field.locator.fill(text, ACTION_OPTIONS).catch(() => {
      throw new StepBlocked("no_option", `${JSON.stringify(text)} does not fit ${describeTarget(target)}.`);
    });
    // The field is blurred instead, since Tab would only move to its next part.
    if (key === "Tab") return field.locator.blur(ACTION_OPTIONS).then(() => stepPage.settle(0));
  } else {
    await focusAndSelect(stepPage, field, target);
    // A field may format its text on a timer, and only while it has the focus, so that timer is waited for.
    stepPage.keys.beginText(1);
    await stepPage.keys.send(
      () => insert(stepPage, text),
      async () => {},
    );
  }
  await (key === undefined ? stepPage.settle(0) : press(stepPage, key));
}

export async function tick(stepPage: StepPage, target: Target): Promise<void> {
  const box = await stepPage.one(target);
  if (!box.isTicked) await click(stepPage, box.locator);
}
