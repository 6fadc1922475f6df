import type { Action, Point, Region, Size } from "../task/action.js";
import type { SessionConfig } from "../task/session-config.js";
import type { Model } from "./models.js";

type Spaces = Pick<SessionConfig, "display" | "view">;

/** In a request with more than 20 images, the API rejects any image with a side longer than this. */
const MANY_IMAGES_EDGE = 2000;

/** A model sees an image as square patches with this many pixels on a side. Each patch is one token. */
const PATCH = 28;

export function imageTokens({ width, height }: Size): number {
  return Math.ceil(width / PATCH) * Math.ceil(height / PATCH);
}

/** The largest size with the display's aspect ratio that the model accepts. The API rejects a larger screenshot. */
export function fitView(display: Size, model: Pick<Model, "imageEdge" | "imageTokens">): Size {
  const long = Math.max(display.width, display.height);
  for (let edge = Math.min(long, model.imageEdge, MANY_IMAGES_EDGE); ; edge--) {
    const view = {
      width: Math.round((display.width * edge) / long),
      height: Math.round((display.height * edge) / long),
    };
    if (imageTokens(view) <= model.imageTokens) return view;
  }
}

/** The same action in the desktop's own pixels. */
export function toDisplay(action: Action, { display, view }: Spaces): Action {
  const scale = (point: Point) => scalePoint(point, view, display);
  if (action.action === "zoom") return { ...action, region: scaleRegion(action.region, view, display) };
  if (action.action === "left_click_drag") {
    return {
      ...action,
      start_coordinate: scale(action.start_coordinate),
      coordinate: scale(action.coordinate),
    };
  }
  return "coordinate" in action && action.coordinate
    ? { ...action, coordinate: scale(action.coordinate) }
    : action;
}

/** A point of the desktop in the pixels of the model's screenshots. */
export function toView(point: Point, { display, view }: Spaces): Point {
  return scalePoint(point, display, view);
}

/** Scales the pixel's centre, so that a point survives a round trip through the larger space. */
function scalePoint([x, y]: Point, from: Size, to: Size): Point {
  return [Math.floor(((x + 0.5) * to.width) / from.width), Math.floor(((y + 0.5) * to.height) / from.height)];
}

/** Rounds outwards, so that nothing of the region is lost. */
export function scaleRegion([left, top, right, bottom]: Region, from: Size, to: Size): Region {
  return [
    Math.floor((left * to.width) / from.width),
    Math.floor((top * to.height) / from.height),
    Math.ceil((right * to.width) / from.width),
    Math.ceil((bottom * to.height) / from.height),
  ];
}
