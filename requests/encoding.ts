import { isUtf8 } from "node:buffer";

/**
 * Decodes bytes as UTF-8 if they are valid, and otherwise as Latin-1, which older pages send and which loses no byte.
 */
export function decodeText(bytes: Buffer): string {
  return bytes.toString(isUtf8(bytes) ? "utf8" : "latin1");
}

/** Undoes one level of percent-encoding. Unlike `decodeURIComponent` it takes any input, as servers do. */
export function percentDecode(text: string): string {
  return text.replace(/(%[\da-f]{2})+/gi, (run) => decodeText(Buffer.from(run.replaceAll("%", ""), "hex")));
}
