import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import type { Sandbox } from "../sandbox/sandbox.js";
import { HeldInput, ViewerFilter } from "../sandbox/viewer-filter.js";

/** How soon after a resume a key that is still down is released. The model's next action comes a whole turn later. */
const RECHECK_MS = 100;

/**
 * Joins a viewer to a desktop's screen until either leaves. Without `mayGiveInput` all input is dropped. With it,
 * input passes only once it has said yes to that very input, and its first no ends the stream.
 */
export async function relay(
  viewer: Duplex,
  sandbox: Sandbox,
  mayGiveInput?: () => Promise<boolean>,
): Promise<void> {
  const hangUp = () => viewer.destroy();
  viewer.on("error", hangUp);
  const screen = await sandbox.screen().catch((error: unknown) => {
    hangUp();
    throw error;
  });
  screen.on("error", hangUp).on("close", hangUp).pipe(viewer);
  const filter = new ViewerFilter();
  const held = new HeldInput();

  async function forward(): Promise<void> {
    for await (const chunk of viewer) {
      const messages = filter.read(chunk).filter(({ isInput }) => mayGiveInput || !isInput);
      if (messages.some(({ isInput }) => isInput) && !(await mayGiveInput?.())) return;
      for (const { bytes, isInput } of messages) {
        if (isInput) held.note(bytes);
        screen.write(bytes);
      }
    }
  }

  async function outlast(lasts: () => Promise<boolean>): Promise<void> {
    while (!viewer.destroyed && (await lasts())) await sleep(RECHECK_MS);
  }

  try {
    await Promise.race([forward(), ...(mayGiveInput ? [outlast(mayGiveInput)] : [])]);
  } finally {
    // The screen is read to its end, since a socket closed with unread data may lose the releases.
    screen.unpipe(viewer).resume().end(held.release());
    hangUp();
  }
}
