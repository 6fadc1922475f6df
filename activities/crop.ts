import sharp from "sharp";
import { greyOf } from "../sandbox-image/crops/grey.js";
import { describeMatches, findCrop, isBlank } from "../sandbox-image/crops/match.js";
import type { Region } from "../task/action.js";
import { InputError } from "../task/errors.js";
import { IMAGE_LIMITS, IMAGE_URL_PREFIX } from "../task/image.js";
import type { Pixels } from "../task/screen.js";

/**
 * The `image` of a target that is this region of the frame, in native pixels. Throws `InputError` where the
 * region could not be found again.
 */
export async function cropOf(frame: Pixels, [left, top, right, bottom]: Region): Promise<string> {
  const [width, height] = [right - left, bottom - top];
  if (width <= 0 || height <= 0 || right > frame.width || bottom > frame.height)
    throw new InputError("The region must lie on the screen, as [left, top, right, bottom].");
  const tooLarge = new InputError("The region is too large. Take only one control, or a field's label.");
  if (width > IMAGE_LIMITS.width || height > IMAGE_LIMITS.height) throw tooLarge;

  const screen = greyOf(frame);
  const crop = { width, height, levels: new Uint8Array(width * height) };
  for (let y = 0; y < height; y++) {
    const start = (top + y) * frame.width + left;
    crop.levels.set(screen.levels.subarray(start, start + width), y * width);
  }
  if (isBlank(crop))
    throw new InputError(
      'The region is blank. Take in some text or an icon. For a field, take its label and add "side".',
    );
  const matches = findCrop(screen, crop);
  if (matches.length > 1)
    throw new InputError(
      `The region looks the same in ${describeMatches(matches)} on the screen. Widen it to take in something that only this place has.`,
    );

  const png = await sharp(crop.levels, { raw: { width, height, channels: 1 } })
    .toColourspace("b-w")
    .png({ compressionLevel: 9 })
    .toBuffer();
  if (png.length > IMAGE_LIMITS.bytes) throw tooLarge;
  return IMAGE_URL_PREFIX + png.toString("base64");
}
