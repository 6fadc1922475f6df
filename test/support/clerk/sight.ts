import sharp from "sharp";
import type { Point } from "../../../task/action.js";
import { BOXES, type Box, COLOURS, FIELDS, type Field, STRIPES, tagColour } from "../simple-app/look.js";

/** What a screenshot shows of the invoice app. */
export interface ShownScreen {
  /** A key of `STRIPES`. */
  page: string;
  dialog: boolean;
  save: "leftButton" | "rightButton";
  filled: Field[];
  /** Whether the page's notice is about the invoice with this number. */
  names(number: string): boolean;
  middleOf(box: Box): Point;
}

/** No browser's bars are taller. */
const LOWEST_TOP = 250;

/** Enough for a JPEG, and less than the step from an empty field to a filled one. */
const TOLERANCE = 12;

/** Reads a screenshot of the app, maximised at 1280x800, by its colours. Undefined where it shows no app. */
export async function see(screenshot: Buffer): Promise<ShownScreen | undefined> {
  const { data, info } = await sharp(screenshot).raw().toBuffer({ resolveWithObject: true });
  const shows = (colour: string, x: number, y: number) =>
    Buffer.from(colour.slice(1), "hex").every(
      (value, channel) =>
        Math.abs(value - (data[(y * info.width + x) * info.channels + channel] ?? 0)) <= TOLERANCE,
    );

  for (let top = 0; top < LOWEST_TOP; top++) {
    const stripe = Object.entries(STRIPES).find(([, colour]) =>
      [40, 640, 1240].every((x) => shows(colour, x, top) && shows(colour, x, top + 2)),
    );
    if (!stripe) continue;
    // Just inside a box's right edge, where no text reaches.
    const painted = ([x, y, width, height]: Box, colour: string) =>
      shows(colour, x + width - 7, top + y + height / 2);
    return {
      page: stripe[0],
      dialog: painted(BOXES.dismiss, COLOURS.dismiss),
      save: painted(BOXES.leftButton, COLOURS.primary) ? "leftButton" : "rightButton",
      filled: FIELDS.filter((field) => painted(BOXES[field], COLOURS.filled)),
      names: (number) => painted(BOXES.tag, tagColour(number)),
      middleOf: ([x, y, width, height]) => [x + width / 2, top + y + height / 2],
    };
  }
  return undefined;
}
