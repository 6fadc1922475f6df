// The image of a target outside the browser. A routine holds it as a data URL, so that it needs no other file.

export const IMAGE_URL_PREFIX = "data:image/png;base64,";

/** Enough for a button or a label on the largest display, and small enough that a task can hold many. */
export const IMAGE_LIMITS = { width: 600, height: 300, bytes: 24_000 };

export const MAX_IMAGE_URL_LENGTH = IMAGE_URL_PREFIX.length + Math.ceil(IMAGE_LIMITS.bytes / 3) * 4;

export function isImageUrl(image: string): boolean {
  return image.startsWith(IMAGE_URL_PREFIX);
}

/** What an image is called in words: its file, or else a short hash, since its data would mean nothing to a reader. */
export function nameOfImage(image: string): string {
  if (!image.startsWith("data:")) return JSON.stringify(image);
  let hash = 0x81_1c_9d_c5;
  for (let at = 0; at < image.length; at++) hash = Math.imul(hash ^ image.charCodeAt(at), 0x01_00_01_93);
  return `#${(hash >>> 8).toString(16).padStart(6, "0")}`;
}
