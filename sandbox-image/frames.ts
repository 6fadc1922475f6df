import { z } from "zod";
import { Frame } from "../task/screen.js";

/**
 * A frame is 3 MB and more, and most of it is as in the last one. So it is sent in bands of this many rows,
 * without those that the receiver holds.
 */
export const BAND_ROWS = 32;

/** For each band from the top, a number that is new whenever its pixels are. */
export const Stamps = z.array(z.number()).max(1000);
export type Stamps = z.infer<typeof Stamps>;

/** A frame whose `pixels` are those of all its bands or, on the wire, of the ones that the receiver lacks. */
export const Stamped = Frame.extend({ stamps: Stamps });
export type Stamped = z.infer<typeof Stamped>;

/** What is to be sent of `frame` to someone who holds the bands with these stamps. */
export function omitBands(frame: Stamped, held: Stamps = []): Stamped {
  const size = frame.width * 3 * BAND_ROWS;
  const lacking = frame.stamps.flatMap((stamp, band) =>
    stamp === held[band] ? [] : [frame.pixels.subarray(band * size, (band + 1) * size)],
  );
  return { ...frame, stamps: [...frame.stamps], pixels: Buffer.concat(lacking) };
}

/** The whole frame, from what was sent to the holder of `held`. Throws where that does not add up. */
export function restoreBands(sent: Stamped, held?: Stamped): Stamped {
  const size = sent.width * 3 * BAND_ROWS;
  const fits = held?.width === sent.width && held.height === sent.height;
  let taken = 0;
  const bands = sent.stamps.map((stamp, band) => {
    const [from, at] = fits && stamp === held.stamps[band] ? [held, band] : [sent, taken++];
    return from.pixels.subarray(at * size, (at + 1) * size);
  });
  const length = bands.reduce((sum, band) => sum + band.length, 0);
  if (length !== sent.width * sent.height * 3) throw new Error("A frame is not of its stated size.");
  if (taken === bands.length) return { ...sent, pixels: sent.pixels.subarray(0, length) };
  return { ...sent, pixels: Buffer.concat(bands) };
}
