import { z } from "zod";
import type { Focus } from "../protocol.js";
import { within } from "../waiting.js";
import type { Running } from "./browser.js";
import type { Clipboard } from "./clipboard.js";
import type { IdleDetector } from "./idle-detector.js";
import type { InputDevices } from "./input-devices.js";
import type { Screen } from "./screen.js";
import type { Windows } from "./windows.js";

/** A page that shows an alert answers nothing, and then counts as visible. */
const ANSWER_MS = 3000;

const World = z.object({ executionContextId: z.int() });
const Answer = z.object({ result: z.object({ value: z.boolean() }) });

interface Parts {
  clipboard: Clipboard;
  devices: InputDevices;
  idle: IdleDetector;
  screen: Screen;
  windows: Windows;
}

/**
 * Where the keyboard is while the browser asks for a user and a password itself, as for Basic authentication.
 * DevTools cannot see that prompt. So a character is typed and taken back: only a password field shows it and yet
 * lets nothing be copied. Undefined unless exactly one tab is visible and its server asked for a login.
 */
export async function fieldInPrompt(
  browser: Running,
  { clipboard, devices, idle, screen, windows }: Parts,
  signal: AbortSignal,
): Promise<Pick<Focus, "origin" | "field"> | undefined> {
  const origin = await visibleChallenger(browser);
  if (origin === undefined || (await windows.front()).kind !== "browser") return undefined;
  const press = async (text: string) => {
    await devices.perform({ action: "key", text }, signal);
    await idle.wait("effect", signal);
  };

  await idle.wait("effect", signal);
  const typedAt = performance.now();
  await press("x");
  if (screen.motion.changedAt < typedAt) return { origin, field: "none" };
  await press("shift+Left");
  const copied = await clipboard.preserving(() => clipboard.read(() => press("ctrl+c"), signal), signal);
  await press("BackSpace");
  // A text field is reported as `none`, since it may be the address bar, where a one-time code must not be typed.
  return { origin, field: copied === "" ? "password" : "none" };
}

async function visibleChallenger({ devtools, targets }: Running): Promise<string | undefined> {
  const tabs = [...targets.values()].filter(({ type }) => type === "page");
  if (!tabs.some(({ challenger }) => challenger)) return undefined;
  const isHidden = async (frameId: string, session: string) => {
    const world = await devtools.ask(
      World,
      "Page.createIsolatedWorld",
      { frameId, worldName: "deskhand" },
      session,
    );
    const question = {
      expression: 'Reflect.get(Document.prototype, "hidden", document)',
      contextId: world.executionContextId,
    };
    return (await devtools.ask(Answer, "Runtime.evaluate", question, session)).result.value;
  };
  const hidden = await Promise.all(
    tabs.map(({ id, session }) => within(ANSWER_MS, isHidden(id, session)).catch(() => false)),
  );
  const [tab, other] = tabs.filter((_, index) => !hidden[index]);
  return other ? undefined : tab?.challenger;
}
