import { isUtf8 } from "node:buffer";
import { isJson } from "../../../task/text.js";

const BYTE_ORDER_MARKS = { efbbbf: "utf-8", fffe: "utf-16le", feff: "utf-16be" };

/** A browser looks this far for a charset before it parses, and further only while it is in the head. */
const HEAD_BYTES = 4096;
const DECLARED_IN_MARKUP = /<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*=\s*["']?([\w-]+)/i;

/** What windows-1252 has for the bytes 0x80 to 0x9f. Node 20 decodes them as Latin-1's control characters. */
const WINDOWS_1252 = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";

/** Decodes by the charset that is declared. Without one, bytes that are not UTF-8 are taken for windows-1252. */
export function decode(bytes: Buffer, contentType: string): string {
  const encoding = declaredEncoding(bytes, contentType) ?? (isUtf8(bytes) ? "utf-8" : "windows-1252");
  if (encoding !== "windows-1252") return new TextDecoder(encoding).decode(bytes);
  return bytes
    .toString("latin1")
    .replace(/[\x80-\x9f]/g, (control) => WINDOWS_1252.charAt(control.charCodeAt(0) - 0x80));
}

/** Many servers label everything as HTML, even JSON, and some send no content type. */
export function isHtml(body: string, contentType: string): boolean {
  if (contentType === "") return /^\s*<(?!\?xml)[a-z!]/i.test(body);
  return /html/i.test(contentType) && /<[a-z!]|&#?\w{1,32};/i.test(body) && !isJson(body);
}

function declaredEncoding(bytes: Buffer, contentType: string): string | undefined {
  const start = bytes.toString("hex", 0, 3);
  const marked = Object.entries(BYTE_ORDER_MARKS).find(([mark]) => start.startsWith(mark))?.[1];
  const inHeader = encodingNamed(/charset\s*=\s*["']?([\w-]+)/i.exec(contentType)?.[1]);
  const head = /^$|html|xml/i.test(contentType) ? bytes.toString("latin1", 0, HEAD_BYTES) : "";
  // Markup that could be read byte by byte is not UTF-16, whatever it says.
  const inMarkup = encodingNamed(DECLARED_IN_MARKUP.exec(head)?.[1])?.replace(/utf-16../, "utf-8");
  return marked ?? inHeader ?? inMarkup;
}

function encodingNamed(label: string | undefined): string | undefined {
  try {
    return label && new TextDecoder(label).encoding;
  } catch {
    return undefined;
  }
}
