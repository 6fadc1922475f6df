import { z } from "zod";
import { Size } from "./action.js";

/** The focused window. The application chooses its title, so the title cannot be trusted. */
export const Window = z.object({ title: z.string().max(1000), app: z.string().max(100) });
export type Window = z.infer<typeof Window>;

/** Rows of RGB, three bytes a pixel. */
export interface Pixels extends Size {
  pixels: Uint8Array;
}

/** The whole display at native size. */
export const Frame = Size.extend({
  pixels: z.custom<Uint8Array>((value) => ArrayBuffer.isView(value)),
  /** False if the screen was still changing when the wait timed out. */
  settled: z.boolean(),
  window: Window,
});
export type Frame = z.infer<typeof Frame>;

/** Whether a window is named after a file of ~/work, as those of LibreOffice and the editor are. */
export function showsDocument({ title, app }: Window, path: string): boolean {
  return app !== "browser" && title.startsWith(`${path.split("/").at(-1)} `);
}
