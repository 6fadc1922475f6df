import type { Region } from "../../../../task/action.js";

/** Converts a box in the top frame's viewport to screen pixels. The browser's toolbars are all above that viewport. */
export function onScreen({ x, y, width, height }: Record<"x" | "y" | "width" | "height", number>): Region {
  const {
    screenX,
    screenY,
    outerWidth,
    outerHeight,
    innerWidth,
    innerHeight,
    devicePixelRatio: zoom,
  } = top ?? window;
  const border = (outerWidth - innerWidth * zoom) / 2;
  const left = screenX + border + x * zoom;
  const upper = screenY + outerHeight - border - innerHeight * zoom + y * zoom;
  return [
    Math.round(left),
    Math.round(upper),
    Math.round(left + width * zoom),
    Math.round(upper + height * zoom),
  ];
}
